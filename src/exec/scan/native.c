/*
 * native.c
 *	  The input of a native stream, as PostgreSQL's executor reads it.
 *
 * A plan looks up its tuplestore when it starts, long before the rounds have made the
 * rows.  So the store is registered empty, and filled when the stream's turn comes.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/queryenvironment.h"
#include "utils/tuplestore.h"

#include "exec/scan/leaf.h"

typedef struct Filler
{
	Sink sink;
	EphemeralNamedRelation input;
	Datum *values;
	bool *nulls;
} Filler;

static EphemeralNamedRelation
make_input(const Stream *input)
{
	EphemeralNamedRelation relation = palloc0(sizeof(EphemeralNamedRelationData));

	relation->md.name = NATIVE_INPUT;
	relation->md.tupdesc = columns_tupdesc(input->columns);
	relation->md.enrtype = ENR_NAMED_TUPLESTORE;
	relation->md.enrtuples = input->rows;
	relation->reldata = tuplestore_begin_heap(false, false, work_mem);
	return relation;
}

/* NULL for a plan that reads no tuplestore. */
QueryEnvironment *
make_native_environment(const Program *program, const Stream *stream)
{
	QueryEnvironment *environment =
		stream->input || program->stand_ins ? create_queryEnv() : NULL;
	ListCell *lc;

	if (stream->input)
		register_ENR(environment, make_input(stream->input));
	foreach(lc, program->stand_ins)
		register_ENR(environment, lfirst(lc));
	return environment;
}

void
end_native_environment(QueryEnvironment *environment)
{
	EphemeralNamedRelation input = get_ENR(environment, NATIVE_INPUT);

	if (input)
		tuplestore_end(input->reldata);
}

static void
filler_put(Sink *sink, const Batch *batch)
{
	Filler *filler = (Filler *) sink;

	for (int row = 0; row < batch->nrows; row++)
	{
		batch_get_row(batch, row, filler->values, filler->nulls);
		tuplestore_putvalues(filler->input->reldata, filler->input->md.tupdesc,
							 filler->values, filler->nulls);
	}
}

static EphemeralNamedRelation
native_input(const Stream *stream)
{
	return get_ENR(stream->leaf->started->queryEnv, NATIVE_INPUT);
}

Sink *
open_native_input(const Stream *stream)
{
	Filler *filler = palloc(sizeof(Filler));
	int width = list_length(stream->input->columns);

	*filler = (Filler){{filler_put},
					   native_input(stream),
					   palloc(sizeof(Datum) * width),
					   palloc(sizeof(bool) * width)};
	return &filler->sink;
}

void
clear_native_input(const Stream *stream)
{
	tuplestore_clear(native_input(stream)->reldata);
}
