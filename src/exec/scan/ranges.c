/*
 * ranges.c
 *	  Cuts a leaf's heaps into the ranges of blocks that processes claim.
 *
 * Every process makes the same list, also of a sample, which has a seed for that.
 */
#include "postgres.h"

#include "common/pg_prng.h"

#include "exec/cache/cache.h"
#include "exec/scan/leaf.h"
#include "exec/scan/sample.h"

#define RANGES_PER_PROCESS 64
#define CACHED_RANGES_PER_PROCESS 16
#define USUAL_RANGE 64
#define MAX_RANGES (16 * 1024)

/* Units are so many times their fringe, if the table has room for enough of them. */
#define UNIT_PER_FRINGE 8
#define ENOUGH_UNITS 1024

/* Loading may leave 64 empty pages, which are the first that updates fill. */
#define TAIL_PAGES 80

static int
count_ranges(BlockNumber nblocks, BlockNumber size)
{
	return (int) Max(((uint64) nblocks + size - 1) / size, 1);
}

/* Even an empty heap has one, for the sake of its predicate lock. */
static Range *
cut_heaps(const List *scans, BlockNumber size, int *count)
{
	Range *ranges;
	int total = 0;
	ListCell *lc;

	foreach(lc, scans)
		total += count_ranges(((HeapScan *) lfirst(lc))->nblocks, size);
	ranges = palloc(sizeof(Range) * total);
	*count = 0;
	foreach(lc, scans)
	{
		uint64 nblocks = ((HeapScan *) lfirst(lc))->nblocks;

		for (uint64 first = 0; first == 0 || first < nblocks; first += size)
			ranges[(*count)++] =
				(Range){.scan = foreach_current_index(lc),
						.first = (BlockNumber) first,
						.end = (BlockNumber) Min(first + size, nblocks),
						.number = (int) (first / size),
						.count = count_ranges((BlockNumber) nblocks, size)};
	}
	return ranges;
}

double
sample_pages(const Sample *sample)
{
	double nblocks = 0;
	ListCell *lc;

	foreach(lc, sample->nblocks)
		nblocks += lfirst_oid(lc);
	return nblocks;
}

static BlockNumber
unit_size(const Sample *sample)
{
	double pages = sample_pages(sample);
	double for_fringe = Min(pages / ENOUGH_UNITS, UNIT_PER_FRINGE * sample->fringe);

	return (BlockNumber) Max(pages / MAX_RANGES + 1,
							 Max(for_fringe, sample->fringe / 2.0));
}

/* Those that are drawn at random: all, or all but the last of each heap. */
int
sample_units(const Sample *sample)
{
	BlockNumber size = unit_size(sample);
	int count = 0;
	ListCell *lc;

	foreach(lc, sample->nblocks)
		count += count_ranges(lfirst_oid(lc), size) - !sample->uniform;
	return count;
}

static int
units_before(const Sample *sample, int part)
{
	return (int) (((int64) sample_units(sample) * part + sample->nparts - 1) /
				  sample->nparts);
}

int
sample_units_read(const Sample *sample)
{
	return units_before(sample, sample->end_part);
}

/* The positions 0 to count - 1, shuffled. */
static int *
random_order(int count, int seed)
{
	int *order = palloc(sizeof(int) * count);
	pg_prng_state random;

	pg_prng_seed(&random, (uint64) seed);
	for (int i = 0; i < count; i++)
	{
		int other = (int) pg_prng_uint64_range(&random, 0, i);

		order[i] = other == i ? i : order[other];
		order[other] = i;
	}
	return order;
}

static bool
is_in_tail(const Sample *sample, const Range *unit)
{
	BlockNumber nblocks = list_nth_oid(sample->nblocks, unit->scan);

	if (sample->fringe == 0)
		return !sample->uniform && unit->end == nblocks;
	return nblocks - unit->end <= TAIL_PAGES / list_length(sample->nblocks);
}

static int
unit_mark(const Sample *sample, int place, bool in_tail, bool is_drawn)
{
	if (sample->fringe == 0)
		return is_drawn ? place % NSUBSAMPLES : CERTAIN;
	return place * (1 << ZONE_BITS) | (in_tail ? ZONE_TAIL : 0) |
		   (is_drawn ? 0 : ZONE_UNDRAWN);
}

/* Keeps the units of the sample's parts, and gives each its mark. */
static int
keep_part(const Sample *sample, Range *units, int count)
{
	int *order = random_order(sample_units(sample), sample->seed);
	int first = units_before(sample, sample->first_part);
	int end = sample_units_read(sample);
	int drawn = 0;
	int kept = 0;

	for (int i = 0; i < count; i++)
	{
		bool in_tail = is_in_tail(sample, &units[i]);
		int place = in_tail && !sample->uniform ? -1 : order[drawn++];
		bool is_drawn = place >= first && place < end;

		units[i].mark = unit_mark(sample, place, in_tail, is_drawn);
		if (is_drawn || (in_tail && sample->first_part == 0))
			units[kept++] = units[i];
	}
	pfree(order);
	return kept;
}

static bool
uses_cache(const List *scans)
{
	ListCell *lc;

	foreach(lc, scans)
		if (((HeapScan *) lfirst(lc))->uses_cache)
			return true;
	return false;
}

/* With the column cache, a range is some stripes or an even part of one. */
static BlockNumber
range_size(const List *scans, int nprocesses)
{
	double pages = scans_pages(scans);
	double least = pages / MAX_RANGES + 1;
	double share = pages / nprocesses;

	if (uses_cache(scans))
		return pg_nextpower2_32((BlockNumber) Max(
			least, Min(share / CACHED_RANGES_PER_PROCESS, STRIPE_PAGES)));
	return (BlockNumber) Max(least, Min(share / RANGES_PER_PROCESS + 1, USUAL_RANGE));
}

Range *
list_ranges(const StreamSource *source, int nprocesses, int *count)
{
	Range *units;

	if (source->sample.nparts == 0)
		return cut_heaps(source->scans, range_size(source->scans, nprocesses), count);
	units = cut_heaps(source->scans, unit_size(&source->sample), count);
	*count = keep_part(&source->sample, units, *count);
	return units;
}

/* The mark of the rows on a page of the unit, or of its fringe. */
int
page_mark(const Range *unit, int fringe, int64 block)
{
	int64 distance = Max((int64) unit->first - block, block + 1 - unit->end);

	if (fringe == 0)
		return unit->mark;
	return unit->mark | (block < unit->first ? ZONE_BEFORE : 0) |
		   (distance <= 0 ? ZONE_UNIT : 0) | (distance == fringe ? ZONE_EDGE : 0);
}
