/*
 * partitions.h
 *	  Reduces one part of a shuffle, whatever its size.
 */
#ifndef DSQUERY_PARTITIONS_H
#define DSQUERY_PARTITIONS_H

#include "exec/reduce/reduce.h"

extern void reduce_part(Reduction *reduction, const Part *part, bool may_refuse);

#endif /* DSQUERY_PARTITIONS_H */
