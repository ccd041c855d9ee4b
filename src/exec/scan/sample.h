/*
 * sample.h
 *	  How much of a table a Sample has read.
 */
#ifndef DSQUERY_EXEC_SCAN_SAMPLE_H
#define DSQUERY_EXEC_SCAN_SAMPLE_H

#include "machine/sample.h"

/* Of a Sample that has been run: its pages, its units, and those up to end_part. */
extern double sample_pages(const Sample *sample);
extern int sample_units(const Sample *sample);
extern int sample_units_read(const Sample *sample);

#endif /* DSQUERY_EXEC_SCAN_SAMPLE_H */
