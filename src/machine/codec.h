/*
 * codec.h
 *	  A Program as bytes, for the workers, or as nodes, which a plan can hold and copy.
 */
#ifndef DSQUERY_MACHINE_CODEC_H
#define DSQUERY_MACHINE_CODEC_H

#include "lib/stringinfo.h"

#include "machine/machine.h"

typedef struct Codec
{
	StringInfo bytes;
	bool reading;
	Program *program;

	/* For a plan: nodes stay as they are, in a list beside the bytes. */
	bool for_plan;
	List *nodes;
	int nodes_read;
} Codec;

/* Returns its argument when writing, and the copy when reading. */
typedef void *(*Coder)(Codec *codec, void *object);

/* Each writes, or reads.  All but the first return what they wrote or read. */
extern void code_bytes(Codec *codec, void *data, int size);
extern void *code_struct(Codec *codec, void *object, int size);
extern void *code_node(Codec *codec, void *node);
extern List *code_list(Codec *codec, List *list, Coder coder);

/* Unless it is for a plan, the leaves stay behind. */
extern void write_program(Codec *codec, Program *program);
extern Program *read_program(Codec *codec);

extern List *program_to_nodes(Program *program);

/* A new Program each time, but its expressions and its leaves' plans are shared. */
extern Program *program_from_nodes(const List *nodes);

#endif /* DSQUERY_MACHINE_CODEC_H */
