/*
 * natural.c
 *	  The columns that the sides of a natural join share.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "bind/natural.h"
#include "rel/equality.h"

typedef struct Sharing
{
	Binder *binder;
	JoinType type;
	Operand both; /* all columns of the two sides */
	Operand *join;
	bool loose;
} Sharing;

/* As in SQL, a shared column has the common type, and the value of the side present. */
static Expr *
shared_value(JoinType type, Var *left, Var *right, const Column *common)
{
	CoalesceExpr *either;

	if (type == JOIN_INNER && left->vartype != common->type)
		type = JOIN_RIGHT;
	if (type != JOIN_FULL)
		return convert_to((Expr *) (type == JOIN_RIGHT ? right : left), common);
	either = makeNode(CoalesceExpr);
	either->coalescetype = common->type;
	either->coalescecollid = common->collation;
	either->args = list_make2(convert_to((Expr *) left, common),
							  convert_to((Expr *) right, common));
	either->location = -1;
	return (Expr *) either;
}

static void
emit(const Sharing *sharing, const char *name, void *value, Field *field)
{
	Operand *join = sharing->join;

	if (field->hidden && sharing->loose)
	{
		field = make_field(field->qualifiers, false);
		field->hidden = field->loose = true;
	}
	as_join(join->rel)->targets = lappend(as_join(join->rel)->targets, value);
	join->rel->columns = lappend(join->rel->columns, column_of_expr(name, value));
	join->fields = lappend(join->fields, field);
}

static void
emit_as(const Sharing *sharing, int position, Field *field)
{
	const List *columns = sharing->both.rel->columns;

	emit(sharing, column_at(columns, position)->name, column_var(columns, position),
		 field);
}

/* The hidden columns that follow a column. */
static List *
guests_of(const Operand *operand, int position)
{
	List *guests = NIL;

	while (++position < list_length(operand->fields) &&
		   field_at(operand, position)->hidden)
		guests = lappend_int(guests, position);
	return guests;
}

static void
emit_guests(const Sharing *sharing, int position)
{
	ListCell *lc;

	foreach(lc, guests_of(&sharing->both, position))
		emit_as(sharing, lfirst_int(lc), field_at(&sharing->both, lfirst_int(lc)));
}

static bool
may_be_padded(JoinType type, int side)
{
	return type == JOIN_FULL || type == (side == 0 ? JOIN_RIGHT : JOIN_LEFT);
}

/* A qualifier that both sides bear names neither, and so means the shared column. */
static List *
shared_qualifiers(const Sharing *sharing, const Match *match)
{
	List *left = field_at(&sharing->both, match->positions[0])->qualifiers;
	List *right = field_at(&sharing->both, match->positions[1])->qualifiers;

	if (sharing->type == JOIN_INNER)
		return list_concat_copy(left, qualifiers_except(right, left));
	if (sharing->type == JOIN_FULL)
		return qualifiers_except(left, qualifiers_except(left, right));
	return sharing->type == JOIN_LEFT ? left : right;
}

/* The qualifiers that mean one side's column, and nothing else. */
static List *
own_qualifiers(const Sharing *sharing, const Match *match, int side)
{
	const Operand *both = &sharing->both;
	List *own =
		qualifiers_except(field_at(both, match->positions[side])->qualifiers,
						  field_at(both, match->positions[1 - side])->qualifiers);
	ListCell *lc;

	foreach(lc, guests_of(both, match->positions[side]))
		own = qualifiers_except(own, field_at(both, lfirst_int(lc))->qualifiers);
	return own;
}

static bool
may_differ(const Sharing *sharing, int position, int side, const Expr *shared)
{
	const Column *own = column_at(sharing->both.rel->columns, position);
	const Column *common = column_of_expr(own->name, shared);

	if (IsA(shared, Var) && var_position((Var *) shared) == position)
		return false;
	return may_be_padded(sharing->type, side) || own->type != common->type ||
		   own->typmod != common->typmod || own->collation != common->collation ||
		   !column_is_exact(own);
}

static void
emit_shared(const Sharing *sharing, const Match *match)
{
	const List *columns = sharing->both.rel->columns;
	Expr *value = shared_value(sharing->type, column_var(columns, match->positions[0]),
							   column_var(columns, match->positions[1]), match->common);

	emit(sharing, match->common->name, value,
		 make_field(shared_qualifiers(sharing, match), false));
	for (int side = 0; side < 2; side++)
	{
		int position = match->positions[side];
		Field *own = make_field(own_qualifiers(sharing, match, side), false);

		own->hidden = true;
		if (own->qualifiers != NIL && may_differ(sharing, position, side, value) &&
			may_be_qualified(sharing->binder, column_at(columns, position)->name))
			emit_as(sharing, position, own);
		emit_guests(sharing, position);
	}
}

/*
 * In a full join on two columns, (1, NULL) of the left and (1, NULL) of the right have
 * no partner, and differ in their hidden columns alone.
 */
void
share_columns(Binder *binder, Operand *join, const List *matches)
{
	Rel *rel = join->rel;
	Sharing sharing = {.binder = binder,
					   .type = as_join(rel)->type,
					   .both = {make_values(rel->columns, NIL), join->fields},
					   .join = join,
					   .loose =
						   as_join(rel)->type == JOIN_FULL && list_length(matches) > 1};
	int width = list_length(rel->columns);
	const Match **matched = palloc0(sizeof(Match *) * width);
	ListCell *lc;

	foreach(lc, matches)
		for (int side = 0; side < 2; side++)
			matched[((Match *) lfirst(lc))->positions[side]] = lfirst(lc);
	as_join(rel)->targets = rel->columns = join->fields = NIL;
	for (int i = 0; i < width; i++)
	{
		CHECK_FOR_INTERRUPTS();
		if (matched[host_of(&sharing.both, i)] == NULL)
			emit_as(&sharing, i, field_at(&sharing.both, i));
		else if (matched[i] && matched[i]->positions[0] == i)
			emit_shared(&sharing, matched[i]);
	}
}

/* ------------------------------------------------------ above the join */

int
host_of(const Operand *operand, int position)
{
	while (field_at(operand, position)->hidden)
		position--;
	return position;
}

List *
visible_positions(const Operand *operand)
{
	List *positions = NIL;

	for (int i = 0; i < list_length(operand->fields); i++)
		if (!field_at(operand, i)->hidden)
			positions = lappend_int(positions, i);
	return positions;
}

/* The shared column keeps the qualifiers of a side that is never padded. */
int
equal_column(const Operand *operand, int position)
{
	int host = host_of(operand, position);
	List *others = qualifiers_except(field_at(operand, position)->qualifiers,
									 field_at(operand, host)->qualifiers);

	return others == NIL ? host : position;
}

Field *
shown_field(const Operand *operand, int position)
{
	Field *field = field_at(operand, position);
	List *others = field_at(operand, equal_column(operand, position))->qualifiers;

	if (!field->hidden)
		return field;
	return make_field(list_concat_copy(field->qualifiers,
									   qualifiers_except(others, field->qualifiers)),
					  false);
}

void
refuse_hidden(Binder *binder, const Operand *operand, int position, int location)
{
	char *label = column_label(operand, position);

	ereport(
		ERROR, errcode(ERRCODE_INVALID_COLUMN_REFERENCE),
		errmsg("\"%s\" is not a column of the outer join's result", label),
		errdetail("The result has the shared column \"%s\", which is not NULL where "
				  "that side is absent.",
				  column_at(operand->rel->columns, position)->name),
		errhint("Leave out the qualifier, or put %s into a projection first.", label),
		binder_errposition(binder, location));
}

Operand
drop_hidden(Binder *binder, Operand operand, bool loose_only)
{
	Operand result = {NULL};
	List *kept = NIL;
	ListCell *lc;

	foreach(lc, operand.fields)
	{
		Field *field = lfirst(lc);

		if (loose_only ? field->loose : field->hidden)
			continue;
		kept = lappend_int(kept, foreach_current_index(lc));
		result.fields = lappend(result.fields, field);
	}
	foreach(lc, operand.order)
	{
		SortKey *key = memcpy(palloc(sizeof(SortKey)), lfirst(lc), sizeof(SortKey));

		if (!list_member_int(kept, key->column))
			refuse_hidden(binder, &operand, key->column, operand.rel->location);
		key->column = position_in(kept, key->column);
		result.order = lappend(result.order, key);
	}
	result.rel = keep_columns(operand.rel, kept);
	return result;
}
