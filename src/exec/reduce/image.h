/*
 * image.h
 *	  What a reduction holds, as flat bytes that other reductions can use in place.
 *
 * As with a Codec, one function describes a structure for all three directions.  One
 * that has been read points into the bytes, and may only be searched.
 */
#ifndef DSQUERY_EXEC_REDUCE_IMAGE_H
#define DSQUERY_EXEC_REDUCE_IMAGE_H

#include "exec/vector/table.h"

typedef enum ImageMode
{
	IMAGE_MEASURE,
	IMAGE_WRITE,
	IMAGE_READ
} ImageMode;

typedef struct Image
{
	ImageMode mode;
	char *bytes;
	Size size; /* so far */
} Image;

#define image_field(image, field) image_copy(image, &(field), sizeof(field))

extern void image_copy(Image *image, void *data, Size size);
extern void image_array(Image *image, Array *array, Size size);
extern void image_store(Image *image, Store *store);

/* All but its slots.  It must have no tree. */
extern void image_table(Image *image, KeyTable *table);

#endif /* DSQUERY_EXEC_REDUCE_IMAGE_H */
