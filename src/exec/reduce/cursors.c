/*
 * cursors.c
 *	  Runs cursor machines.
 *
 * The rows under the cursors and the registers lie side by side in one slot, over which
 * PostgreSQL evaluates the moves' expressions.  A cursor holds one batch of its list.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "optimizer/optimizer.h"
#include "utils/datum.h"
#include "utils/memutils.h"

#include "exec/reduce/reduce.h"
#include "exec/vector/eval.h"

/*
 * Registers can take new values for ever, so a machine that is stuck need never repeat
 * itself.  This is well above the number of states that one can have.
 */
#define MAX_IDLE_MOVES 100000

typedef struct Head
{
	Reader *reader;
	bool backward;
	int offset;			/* of its columns in the slot */
	const Batch *batch; /* NULL once it has left its list */
	int npassed;		/* of the batch's rows */
	int64 nadvances;
} Head;

/* A move with its expressions ready. */
typedef struct ReadyMove
{
	const Move *move;
	ExprState *conditions;
	List *values; /* of ExprState */
	List *row;
} ReadyMove;

typedef struct CursorRun
{
	Reduction base;
	const CursorMachine *fcm;
	List **moves; /* by state */
	Head *heads;
	Bitmapset *past; /* the heads that have left their lists */
	ExprContext *econtext;
	TupleTableSlot *slot;
	int first_register;
	Storage *storage; /* of the registers */
	RowBuffer *output;

	/* The last moves that advanced no cursor, and those that also set no register. */
	int nidle;
	int nunchanged;
	bool is_volatile;

	/* For the values of a row, or those that the registers are to have. */
	Datum *values;
	bool *nulls;
} CursorRun;

/* ------------------------------------------------------------------- heads */

static void
load_row(CursorRun *run, int cursor)
{
	Head *head = &run->heads[cursor];

	if (head->batch == NULL || head->npassed == head->batch->nrows)
	{
		head->batch = reader_next(head->reader);
		head->npassed = 0;
		report_progress(run->base.process);
	}
	if (head->batch)
		batch_get_row(
			head->batch,
			head->backward ? head->batch->nrows - 1 - head->npassed : head->npassed,
			run->slot->tts_values + head->offset, run->slot->tts_isnull + head->offset);
	else
	{
		memset(run->slot->tts_isnull + head->offset, true,
			   list_length(cursor_label_columns(run->base.reducer, cursor)));
		run->past = bms_add_member(run->past, cursor);
	}
}

static void
place_heads(CursorRun *run, Shuffle **lists)
{
	ListCell *lc;

	foreach(lc, run->fcm->cursors)
	{
		const Cursor *cursor = lfirst(lc);
		int number = foreach_current_index(lc);
		Part whole = shuffle_whole(lists[cursor->label]);

		run->heads[number] =
			(Head){.reader = open_own_reader(&whole, 0, cursor->backward),
				   .backward = cursor->backward,
				   .offset = cursor_offset(run->base.reducer, number)};
		load_row(run, number);
	}
}

static bool
are_all(const CursorRun *run, const List *cursors, bool past)
{
	ListCell *lc;

	foreach(lc, cursors)
		if ((run->heads[lfirst_int(lc)].batch == NULL) != past)
			return false;
	return true;
}

/* ------------------------------------------------------------------- moves */

static void
evaluate(CursorRun *run, const List *states)
{
	ListCell *lc;

	foreach(lc, states)
		run->values[foreach_current_index(lc)] = ExecEvalExprSwitchContext(
			lfirst(lc), run->econtext, &run->nulls[foreach_current_index(lc)]);
}

/* A value may be another register's, so all are copied before any is freed. */
static void
set_registers(CursorRun *run, const List *targets, const List *states)
{
	Datum *values = run->slot->tts_values + run->first_register;
	bool *nulls = run->slot->tts_isnull + run->first_register;

	evaluate(run, states);
	for (int i = 0; i < list_length(targets); i++)
	{
		Storage storage = run->storage[list_nth_int(targets, i)];

		if (!run->nulls[i])
			run->values[i] =
				datumCopy(run->values[i], storage.by_value, storage.length);
	}
	for (int i = 0; i < list_length(targets); i++)
	{
		int target = list_nth_int(targets, i);

		if (!nulls[target] && !run->storage[target].by_value)
			pfree(DatumGetPointer(values[target]));
		values[target] = run->values[i];
		nulls[target] = run->nulls[i];
	}
}

static const ReadyMove *
first_that_fits(const CursorRun *run, int state)
{
	ListCell *lc;

	ResetExprContext(run->econtext);
	foreach(lc, run->moves[state])
	{
		const ReadyMove *ready = lfirst(lc);

		if (are_all(run, ready->move->on, false) &&
			are_all(run, ready->move->past, true) &&
			ExecQual(ready->conditions, run->econtext))
			return ready;
	}
	return NULL;
}

static void
make_move(CursorRun *run, const ReadyMove *ready)
{
	const Move *move = ready->move;
	Tracer *tracer = run->base.process->options.tracer;
	ListCell *lc;

	if (tracer)
		tracer->move(tracer, run->base.reducer, move, run->slot->tts_values,
					 run->slot->tts_isnull, run->past);
	if (move->emits)
	{
		evaluate(run, ready->row);
		row_buffer_add(run->output, run->values, run->nulls);
	}
	set_registers(run, move->targets, ready->values);
	foreach(lc, move->advances)
	{
		run->heads[lfirst_int(lc)].npassed++;
		run->heads[lfirst_int(lc)].nadvances++;
		load_row(run, lfirst_int(lc));
	}
	run->base.counters->moves++;
}

/* -------------------------------------------------------------------- runs */

static void
report_standstill(const CursorRun *run, const char *detail, const char *hint)
{
	ereport(
		ERROR, errcode(ERRCODE_INVALID_OBJECT_DEFINITION),
		errmsg("cursor machine \"%s\" has stopped advancing", run->base.reducer->name),
		errdetail("%s", detail), errhint("%s", hint));
}

/* A machine that has no move would stay as it is for ever. */
static void
require_end(const CursorRun *run, int state)
{
	ListCell *lc;

	foreach(lc, run->fcm->cursors)
		if (!bms_is_member(foreach_current_index(lc), run->past))
			report_standstill(
				run,
				psprintf("No rule fits in state \"%s\", and cursor \"%s\" is on a row.",
						 (char *) list_nth(run->fcm->states, state),
						 ((Cursor *) lfirst(lc))->name),
				"Add rules for the rows that no condition accepts, NULLs included, and "
				"for the end of each input, as in: in q past c -> halt;");
}

/* With the same rows and registers, a state that comes again will come for ever. */
static void
require_progress(CursorRun *run, const Move *move)
{
	bool is_idle = move->advances == NIL && move->to != HALT;

	run->nidle = is_idle ? run->nidle + 1 : 0;
	run->nunchanged = is_idle && move->targets == NIL ? run->nunchanged + 1 : 0;
	if (run->nidle > MAX_IDLE_MOVES ||
		(run->nunchanged > list_length(run->fcm->states) && !run->is_volatile))
		report_standstill(
			run,
			psprintf("It is in state \"%s\" after %d moves that advanced no cursor.",
					 (char *) list_nth(run->fcm->states, move->from), run->nidle),
			"Every cycle of rules must advance a cursor.");
}

static void
run_machine(CursorRun *run)
{
	int state = 0;

	while (state != HALT && !quota_is_met(run->base.quota))
	{
		const ReadyMove *ready = first_that_fits(run, state);

		CHECK_FOR_INTERRUPTS();
		if (ready == NULL)
		{
			require_end(run, state);
			return;
		}
		make_move(run, ready);
		require_progress(run, ready->move);
		state = ready->move->to;
	}
}

static void
count_passes(const CursorRun *run, Shuffle **lists)
{
	ReducerCounters *counters = run->base.counters;
	ListCell *lc;

	counters->lists = MemoryContextAllocZero(
		GetMemoryChunkContext(run->base.process),
		sizeof(ListCounters) * list_length(run->base.reducer->labels));
	foreach(lc, run->fcm->cursors)
	{
		int label = ((Cursor *) lfirst(lc))->label;
		int64 nadvances = run->heads[foreach_current_index(lc)].nadvances;
		Part whole = shuffle_whole(lists[label]);
		ListCounters *list = &counters->lists[label];

		list->rows = part_total(&whole).rows;
		list->passes += (double) nadvances / (double) Max(list->rows, 1);
		counters->reduced += nadvances;
	}
}

static void
read_lists(Reduction *reduction, Shuffle **lists)
{
	CursorRun *run = (CursorRun *) reduction;

	place_heads(run, lists);
	set_registers(run, position_range(0, list_length(run->fcm->registers)),
				  ready_exprs(run->fcm->initial));
	run_machine(run);
	row_buffer_flush(run->output);
	count_passes(run, lists);
	note_memory(reduction->process);
}

static List **
ready_moves(const CursorMachine *fcm)
{
	List **moves = palloc0(sizeof(List *) * list_length(fcm->states));
	ListCell *lc;

	foreach(lc, fcm->moves)
	{
		const Move *move = lfirst(lc);
		ReadyMove *ready = palloc(sizeof(ReadyMove));

		CHECK_FOR_INTERRUPTS();
		*ready = (ReadyMove){move, ready_qual(move->conditions),
							 ready_exprs(move->values), ready_exprs(move->row)};
		moves[move->from] = lappend(moves[move->from], ready);
	}
	return moves;
}

Reduction *
make_cursor_run(const Reduction *base)
{
	const Reducer *reducer = base->reducer;
	const CursorMachine *fcm = &reducer->fcm;
	const List *emitted = ((Stream *) linitial(reducer->outputs))->columns;
	int width = Max(list_length(emitted), list_length(fcm->registers));
	ExprContext *econtext = make_row_context(cursor_columns(reducer), NULL)->econtext;
	CursorRun *run = palloc(sizeof(CursorRun));

	*run = (CursorRun){
		.base = *base,
		.fcm = fcm,
		.moves = ready_moves(fcm),
		.heads = palloc(sizeof(Head) * list_length(fcm->cursors)),
		.econtext = econtext,
		.slot = econtext->ecxt_scantuple,
		.first_register = cursor_offset(reducer, list_length(fcm->cursors)),
		.storage = columns_storage(fcm->registers),
		.output = make_row_buffer(emitted, base->outputs[0]),
		.is_volatile = contain_volatile_functions((Node *) cursor_expressions(fcm)),
		.values = palloc(sizeof(Datum) * width),
		.nulls = palloc(sizeof(bool) * width)};
	run->base.read_lists = read_lists;
	return &run->base;
}
