/*
 * chunk.h
 *	  Rows packed for another process or a file.
 *
 * Rows of one width grow from a chunk's front, without alignment or headers.
 * Values that are passed by reference grow from its back, and their fields say
 * how far behind the row they lie.  So a chunk means the same at any address,
 * and can be packed and unpacked a column at a time.
 */
#ifndef DSQUERY_EXEC_SHUFFLE_CHUNK_H
#define DSQUERY_EXEC_SHUFFLE_CHUNK_H

#include "exec/vector/batch.h"

/* Where a chunk is, in memory or in a file.  A size of 0 ends a list. */
typedef struct ChunkLink
{
	uint64 position;
	uint64 size;
} ChunkLink;

typedef struct Chunk
{
	ChunkLink next;
	int32 nrows;
	int32 has_nulls; /* does each row end in a bitmap of NULLs? */
	char rows[FLEXIBLE_ARRAY_MEMBER];
} Chunk;

typedef struct Layout
{
	int ncolumns;
	Storage *storage;
	int *offsets;
	int width; /* of a row without its bitmap */
	bool has_references;
} Layout;

static inline int
layout_stride(const Layout *layout, bool has_nulls)
{
	return layout->width + (has_nulls ? (layout->ncolumns + 7) / 8 : 0);
}

extern Layout *make_layout(const List *columns);
extern void measure_references(const Layout *layout, const Batch *batch, Size *sizes);
extern void pack_rows(const Layout *layout, bool has_nulls, const Batch *batch,
					  int first, int end, char *const *rows, char **spaces);
extern void unpack_rows(const Layout *layout, const Chunk *chunk, int first, int count,
						Batch *batch);

#endif /* DSQUERY_EXEC_SHUFFLE_CHUNK_H */
