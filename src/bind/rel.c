/*
 * rel.c
 *	  Nodes of the typed tree.
 */
#include "postgres.h"

#include "bind/rel.h"

Rel *
make_rel(RelKind kind, Rel *left, Rel *right, List *columns)
{
	Rel *rel = palloc0(sizeof(Rel));

	rel->kind = kind;
	rel->columns = columns;
	rel->location = -1;
	rel->left = left;
	rel->right = right;
	return rel;
}
