/*
 * kernels.h
 *	  Which of the loops that can do a job have run.
 *
 * A fast loop gives the same rows as the general one, so no answer shows whether it was
 * chosen.  Each notes that it ran, and sql/kernels.sql demands that it does.
 */
#ifndef DSQUERY_EXEC_VECTOR_KERNELS_H
#define DSQUERY_EXEC_VECTOR_KERNELS_H

typedef enum Kernel
{
	/* leaves */
	KERNEL_HEAP_SCAN,
	KERNEL_EXECUTOR_SCAN, /* the general one */
	KERNEL_BUFFER_GUESS,
	KERNEL_FIXED_OFFSETS,
	KERNEL_SCAN_SIEVE,
	KERNEL_BITMAP_SCAN,

	/* the column cache; sql/cache.sql demands these */
	KERNEL_CACHED_SCAN,
	KERNEL_CACHED_RANGE,
	KERNEL_CACHED_VERDICTS,
	KERNEL_CACHED_DECIMALS,
	KERNEL_CACHED_KEYS,

	/* conditions and values */
	KERNEL_COMPARE_WORDS,
	KERNEL_COMPARE_FLOATS,
	KERNEL_COMPARE_STRINGS,
	KERNEL_WORD_LIST,
	KERNEL_STRING_LIST,
	KERNEL_LIKE,
	KERNEL_SUBSTRING,
	KERNEL_LOGIC,
	KERNEL_CHOICE,
	KERNEL_INTEGERS,
	KERNEL_FLOATS,
	KERNEL_DECIMALS,
	KERNEL_DIRECT_CALL, /* the general ones */
	KERNEL_INTERPRET,

	/* keys */
	KERNEL_PACK_KEY,
	KERNEL_KEY_RUNS,
	KERNEL_HASH_WORDS,
	KERNEL_HASH_BYTES,
	KERNEL_HASH_BY_CALL, /* the general ones */
	KERNEL_KEY_TREE,

	/* shuffles */
	KERNEL_RESHUFFLE,
	KERNEL_PRESORT,
	KERNEL_KEY_BITMAP,
	KERNEL_KEY_RANGE,

	/* machines */
	KERNEL_FINITE_AUTOMATON,
	KERNEL_FINITE_TRANSDUCER,
	KERNEL_REGISTERS, /* the general one */
	KERNEL_FAMILY_TABLE,

	/* joiners */
	KERNEL_JOIN_UNIQUE,
	KERNEL_JOIN_CHAINS, /* the general one */
	KERNEL_JOIN_FIRST_PARTNER,
	KERNEL_JOIN_SCOUTS,
	KERNEL_JOIN_RANGES,
	KERNEL_REPEAT_FILTER,

	/* aggregates */
	KERNEL_AGG_WORDS,
	KERNEL_AGG_DECIMALS,
	KERNEL_AGG_SETS,
	KERNEL_AGG_GENERIC, /* the general ones */
	KERNEL_AGG_ORDERED,

	/* loops */
	KERNEL_LOOP_HOLD,
	KERNEL_LOOP_LOOKUP,
	KERNEL_LOOP_SCREEN,
	KERNEL_SHELF_SEARCH,

	NUMBER_OF_KERNELS
} Kernel;

/* In this process, since somebody last cleared them. */
extern bool kernels_run[NUMBER_OF_KERNELS];

static inline void
note_kernel(Kernel kernel)
{
	kernels_run[kernel] = true;
}

#endif /* DSQUERY_EXEC_VECTOR_KERNELS_H */
