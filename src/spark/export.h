/*
 * export.h
 *	  A Program as a script for Spark SQL.
 */
#ifndef DSQUERY_SPARK_EXPORT_H
#define DSQUERY_SPARK_EXPORT_H

#include "machine/counters.h"

/* It leaves the counters out. */
extern char *spark_script(const Program *program, const RunCounters *counters);

#endif /* DSQUERY_SPARK_EXPORT_H */
