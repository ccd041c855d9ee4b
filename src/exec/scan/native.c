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

/* NULL for a plan that reads no stream. */
QueryEnvironment *
make_native_environment(const Stream *stream)
{
	QueryEnvironment *environment;
	EphemeralNamedRelation input;

	if (stream->input == NULL)
		return NULL;
	input = palloc0(sizeof(EphemeralNamedRelationData));
	input->md.name = NATIVE_INPUT;
	input->md.tupdesc = columns_tupdesc(stream->input->columns);
	input->md.enrtype = ENR_NAMED_TUPLESTORE;
	input->md.enrtuples = stream->input->rows;
	input->reldata = tuplestore_begin_heap(false, false, work_mem);
	environment = create_queryEnv();
	register_ENR(environment, input);
	return environment;
}

void
end_native_environment(QueryEnvironment *environment)
{
	if (environment)
		tuplestore_end(get_ENR(environment, NATIVE_INPUT)->reldata);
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
