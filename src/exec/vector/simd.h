/*
 * simd.h
 *	  Loops in the widest vector instructions that the processor has.
 *
 * They are plain C.  The compiler makes a version of a function for each level of the
 * architecture, and the loader picks one.
 *
 * A test that is to be vectorised cannot also pack the numbers of the rows that pass.
 * So it sets a flag for each row, and select_flagged() follows.
 */
#ifndef DSQUERY_EXEC_VECTOR_SIMD_H
#define DSQUERY_EXEC_VECTOR_SIMD_H

/* For static functions only. */
#if defined(__x86_64__) && defined(__GLIBC__) && __GNUC__ >= 12
#define VECTORISED \
	__attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define VECTORISED
#endif

/* Are the rows, which are in ascending order, consecutive?  There must be one. */
static inline bool
rows_are_dense(const int *rows, int count)
{
	return rows[count - 1] - rows[0] == count - 1;
}

/* Lists first + i for each i whose flag is 1, not 0.  rows must have room for all. */
extern int select_flagged(const uint8 *flags, int first, int count, int *rows);

/* Narrows rows to each rows[i] for which flags[i] is 1. */
extern int keep_flagged(const uint8 *flags, int *rows, int count);

#endif /* DSQUERY_EXEC_VECTOR_SIMD_H */
