/*
 * join.c
 *	  Compiles a join of any type to the reducer that optimize/equijoin.c chooses.
 *
 * All three kinds of reducer emit the columns of the two sides that are needed
 * later.  The join's own targets are a projection of those.
 */
#include "postgres.h"

#include "optimizer/optimizer.h"

#include "plan/compile.h"
#include "plan/machines.h"
#include "rel/equality.h"
#include "rel/keys.h"

#define COMPUTED (-1)

typedef struct Joining
{
	Compiler *compiler;
	Rel *rel;
	Equijoin equijoin;
	JoinMethod method;
	Reducer *reducer;

	/* These list positions among the input_columns(). */
	List *emitted;
	List *keys[2]; /* or COMPUTED */
	List *values[2];
} Joining;

/*
 * An automaton has only one copy of the key, which may not be how this side wrote
 * it.  A joiner's conditions insist on a column's very type, such as a domain.
 */
static bool
can_stand_for(const Joining *join, const Column *key, const Var *expr)
{
	if (!IsA(expr, Var))
		return false;
	if (join->method == JOIN_BY_REGISTERS)
		return column_is_exact(key);
	return join->method != JOIN_BY_JOINER || join->equijoin.residue == NIL ||
		   key->type == expr->vartype;
}

/* What the key holds need not be in the value too. */
static void
choose_pair_columns(Joining *join, int side, const Bitmapset *needed)
{
	int first = input_offset(join->rel, side);
	int count = list_length(rel_input(join->rel, side)->columns);
	ListCell *expr, *key;

	forboth(expr, join->equijoin.sides[side], key, join->equijoin.key)
	{
		bool usable = can_stand_for(join, lfirst(key), lfirst(expr));

		join->keys[side] = lappend_int(
			join->keys[side], usable ? first + var_position(lfirst(expr)) : COMPUTED);
	}
	for (int i = first; i < first + count; i++)
		if (bms_is_member(i, needed) && !list_member_int(join->keys[side], i))
			join->values[side] = lappend_int(join->values[side], i);
}

static void
add_side(Joining *join, int side)
{
	Rel *input = rel_input(join->rel, side);
	List *both = input_columns(join->rel);
	int first = input_offset(join->rel, side);
	int nkeys = list_length(join->equijoin.key);
	List *columns = columns_at(both, join->values[side]);
	List *exprs =
		list_concat_copy(join->equijoin.sides[side],
						 shift_columns(vars_at(both, join->values[side]), 0, -first));
	bool as_set = !demand_on(join->compiler->demands, input)->multiplicities &&
				  join->method != JOIN_BY_JOINER;
	Flow whole;
	ListCell *lc;

	if (!as_set)
		whole = compile(join->compiler, input);
	reducer_add_label(join->reducer, label_name(input, side == 0 ? "l" : "r"), columns);
	foreach(lc,
			as_set ? compile_alternatives(join->compiler, input) : list_make1(&whole))
	{
		Flow pairs =
			flow_through(*(Flow *) lfirst(lc), exprs, pair_columns(join->reducer, side),
						 all_positions(exprs));
		Mapper *mapper = reducer_add_mapper(
			join->reducer, side, pairs.stream, flow_positions(pairs, 0, nkeys),
			flow_positions(pairs, nkeys, list_length(columns)));

		mapper->skip_null_keys = nkeys > 0 && !join->equijoin.nulls_match &&
								 !keeps_unmatched(join->rel, side);
	}
}

/* An emitted column, as a machine that has seen those labels can find it. */
static Term *
emitted_term(const Joining *join, int position, Seen seen)
{
	int side = position >= input_offset(join->rel, 1);
	Term *term;

	if (!(seen & (side == 0 ? SEEN_LEFT : SEEN_RIGHT)))
		return make_term(TERM_EMPTY, 0);
	if (list_member_int(join->keys[side], position))
		return make_term(TERM_KEY, position_in(join->keys[side], position));
	term = make_term(TERM_VALUE, position_in(join->values[side], position));
	if (join->method == JOIN_BY_REGISTERS)
	{
		term->kind = TERM_FAMILY;
		term->family = side == 1 && join->values[0] != NIL;
	}
	return term;
}

static List *
emitted_terms(const Joining *join, Seen seen)
{
	List *terms = NIL;
	ListCell *lc;

	foreach(lc, join->emitted)
		terms = lappend(terms, emitted_term(join, lfirst_int(lc), seen));
	return terms;
}

static Test *
test_key_part(TestKind kind, int index)
{
	Test *test = palloc(sizeof(Test));

	*test =
		(Test){kind, *make_term(TERM_KEY, index), *make_term(TERM_EMPTY, 0), NO_FAMILY};
	return test;
}

static void
add_final(const Joining *join, Seen state, List *tests, Seen emitted)
{
	List **finals = &join->reducer->automaton.finals;
	Final *final = make_final(state, 0, emitted_terms(join, emitted));

	final->tests = tests;
	*finals = lappend(*finals, final);
}

/* In a full join both labels meet at keys with a NULL, where they are no partners. */
static void
add_full_join_finals(const Joining *join)
{
	List *not_null = NIL;

	for (int i = 0; i < list_length(join->equijoin.key); i++)
	{
		List *first_null = lappend(list_copy(not_null), test_key_part(TEST_EQUAL, i));

		add_final(join, SEEN_BOTH, first_null, SEEN_LEFT);
		add_final(join, SEEN_BOTH, first_null, SEEN_RIGHT);
		not_null = lappend(not_null, test_key_part(TEST_DIFFER, i));
	}
	add_final(join, SEEN_BOTH, not_null, SEEN_BOTH);
}

static void
define_automaton(const Joining *join)
{
	Rel *rel = join->rel;
	int bound = join->compiler->planner->settings.max_degree;
	int capacities[2] = {degree_bound(left_input(rel), bound),
						 degree_bound(right_input(rel), bound)};

	track_two_labels(join->reducer, capacities);
	for (int side = 0; side < 2; side++)
	{
		Seen alone = side == 0 ? SEEN_LEFT : SEEN_RIGHT;

		if (keeps_unmatched(rel, side))
			add_final(join, alone, NIL, alone);
	}
	if (as_join(rel)->type == JOIN_FULL && !join->equijoin.nulls_match)
		add_full_join_finals(join);
	else if (as_join(rel)->type != JOIN_ANTI)
		add_final(join, SEEN_BOTH, NIL, SEEN_BOTH);
}

/* Can the side's pairs repeat, where it does not matter how often a row occurs? */
static bool
has_needless_repeats(const Joining *join, int side)
{
	Rel *input = rel_input(join->rel, side);
	int first = input_offset(join->rel, side);
	Bitmapset *used = key_positions(&join->equijoin, side);
	ListCell *lc;

	foreach(lc, join->values[side])
		used = bms_add_member(used, lfirst_int(lc) - first);
	return !demand_on(join->compiler->demands, input)->multiplicities &&
		   !rel_is_unique_on(input, used);
}

static void
define_joiner(const Joining *join)
{
	Joiner *joiner = &join->reducer->joiner;
	List *row = list_concat(list_concat_copy(join->keys[0], join->values[0]),
							list_concat_copy(join->keys[1], join->values[1]));
	ListCell *lc;

	joiner->conditions = prepare_expr(renumber_columns(join->equijoin.residue, row));
	joiner->nulls_match = join->equijoin.nulls_match;
	joiner->emit_pairs = emits_pairs(join->rel);
	for (int side = 0; side < 2; side++)
	{
		if (keeps_unmatched(join->rel, side))
			joiner->keep[side] = KEEP_UNMATCHED;
		joiner->drops_repeats[side] = has_needless_repeats(join, side);
	}
	if (as_join(join->rel)->type == JOIN_SEMI)
		joiner->keep[0] = KEEP_MATCHED;
	foreach(lc, join->emitted)
		joiner->output = lappend_int(joiner->output, position_in(row, lfirst_int(lc)));
}

static void
make_join_reducer(Joining *join)
{
	static const ReducerKind kinds[] = {REDUCER_AUTOMATON, REDUCER_AUTOMATON,
										REDUCER_TRANSDUCER, REDUCER_JOINER};
	static char *const purposes[] = {[JOIN_INNER] = "join",
									 [JOIN_LEFT] = "left outer join",
									 [JOIN_RIGHT] = "right outer join",
									 [JOIN_FULL] = "full outer join",
									 [JOIN_SEMI] = "semijoin",
									 [JOIN_ANTI] = "antijoin"};
	const Rel *rel = join->rel;
	const char *name = emits_pairs(rel) ? "joined" : "kept";
	ListCell *lc;

	require_model(join->compiler, rel, method_model(join->method),
				  reducer_traits(kinds[join->method]).name);
	join->reducer =
		make_reducer(kinds[join->method], stream_name(rel, name), join->equijoin.key);
	join->reducer->purpose =
		as_join(rel)->type == JOIN_INNER && !as_join(rel)->condition
			? "product"
			: purposes[as_join(rel)->type];
	if (!emits_pairs(rel) || rel_varies(rel))
		join->reducer->nkeys = estimate_join_keys(join->rel);
	foreach(lc, join->equijoin.tests)
		join->reducer->key_operators = lappend_oid(
			join->reducer->key_operators, key_comparison(rel, lfirst(lc))->opno);
}

Flow
compile_join(Compiler *compiler, Rel *rel)
{
	const Demand *demand = demand_on(compiler->demands, rel);
	Joining join = {compiler, rel, split_condition(rel)};
	Bitmapset *needed =
		bms_add_members(expr_positions(join.equijoin.residue), demand->carried);
	List *both = input_columns(rel);
	Flow flow;

	join.method = choose_join_method(compiler->planner, rel, &join.equijoin, demand);
	join.emitted =
		position_list(join.method == JOIN_BY_JOINER ? demand->carried : needed);
	make_join_reducer(&join);
	for (int side = 0; side < 2; side++)
	{
		choose_pair_columns(&join, side, needed);
		add_side(&join, side);
	}
	if (join.method == JOIN_BY_JOINER)
		define_joiner(&join);
	else if (join.method == JOIN_BY_TRANSDUCER)
		pass_left_values(join.reducer, as_join(rel)->type == JOIN_SEMI,
						 emitted_terms(&join, SEEN_LEFT));
	else
		define_automaton(&join);
	flow = make_flow(reducer_add_output(join.reducer, join.reducer->name,
										columns_at(both, join.emitted),
										estimate_rows(rel)),
					 both, join.emitted);
	if (join.method != JOIN_BY_JOINER)
		flow.stream = filter_stream(flow, join.equijoin.residue, flow.stream->rows);
	return flow_through(flow, as_join(rel)->targets, rel->columns, demand->columns);
}
