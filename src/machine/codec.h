/*
 * codec.h
 *	  A Program as nodes, which a plan can hold and the plan cache can copy.
 */
#ifndef DSQUERY_MACHINE_CODEC_H
#define DSQUERY_MACHINE_CODEC_H

#include "machine/machine.h"

extern List *program_to_nodes(Program *program);

/* A new Program each time, but its expressions and its leaves' plans are shared. */
extern Program *program_from_nodes(const List *nodes);

#endif /* DSQUERY_MACHINE_CODEC_H */
