/*
 * labels.c
 *	  Chooses which of a reducer's two labels is mapped first.
 *
 * That is the one that should have fewer pairs, once the sieves of later rounds have
 * thinned it.  In a trial that cuts inputs short, it is the one that is to be cut.
 */
#include "postgres.h"

#include "exec/driver.h"
#include "exec/scan/leaf.h"

/* What a sieve lets pass is a rough guess, and the other order is known to be sound. */
#define SIEVE_DOUBT 4

double
estimate_pairs(const Reducer *reducer, int label, const List *sieves)
{
	double npairs = 0;
	double share = SIEVE_DOUBT;
	ListCell *lc;

	foreach(lc, reducer->mappers)
	{
		const Mapper *mapper = lfirst(lc);

		if (mapper->label == label)
			npairs += mapper->input->rows;
	}
	foreach(lc, sieves_before_reducer(reducer, label, sieves))
		share *= ((Sieve *) lfirst(lc))->keys->share;
	return npairs * Min(share, 1);
}

/* In the tables that a sieve on the label's key would thin. */
double
tuples_reached(const Process *process, const Reducer *reducer, int label)
{
	double tuples = 0;
	ListCell *reach;
	ListCell *scan;

	foreach(reach, leaves_reached(reducer, label, pair_key(reducer)))
		foreach(scan, process->sources[((Reach *) lfirst(reach))->leaf->id].scans)
			tuples += ((HeapScan *) lfirst(scan))->tuples;
	return tuples;
}

bool
key_is_indexed(const Process *process, const Reducer *reducer, int label)
{
	ListCell *lc;

	foreach(lc, leaves_reached(reducer, label, pair_key(reducer)))
	{
		const Reach *reach = lfirst(lc);
		const List *scans = process->sources[reach->leaf->id].scans;

		if (scans != NIL && scan_has_index(linitial(scans), reach->positions))
			return true;
	}
	return false;
}

/*
 * Is a leaf whose first rows a trial may read under that label, or under any if it is
 * -1?
 */
bool
holds_index_end(const Process *process, const Reducer *reducer, int label)
{
	ListCell *lc;

	check_stack_depth();
	foreach(lc, reducer->mappers)
	{
		const Mapper *mapper = lfirst(lc);
		const Stream *origin = stream_origin(mapper->input);

		if ((label < 0 || mapper->label == label) && stream_has_one_reader(origin) &&
			(has_prefix(process, origin) ||
			 (origin->reducer && holds_index_end(process, origin->reducer, -1))))
			return true;
	}
	return false;
}

/* Do the reducer's pairs come from the rows at an end of an index alone? */
bool
reads_index_end(const Process *process, const Reducer *reducer)
{
	const Mapper *mapper = sole_mapper(reducer, 0);

	if (reducer->key != NIL || list_length(reducer->labels) > 1 || mapper == NULL)
		return false;
	return process->sources[stream_origin(mapper->input)->id].reads_ends ||
		   (process->appetite.in_order && process->appetite.cut > 0 &&
			holds_index_end(process, reducer, -1));
}

static bool
is_thinned(const Reducer *reducer, int label, const List *sieves)
{
	ListCell *lc;

	foreach(lc, sieves_before_reducer(reducer, label, sieves))
		if (!((Sieve *) lfirst(lc))->keys->is_promised)
			return true;
	return false;
}

/*
 * Two inputs that are cut on their own would seldom have partners in each other.  So
 * the cut follows the keys of earlier ones.  Without an index, a few rows of the
 * smaller label would each cost a scan of the larger, so it is the larger that is cut.
 */
static int
choose_cut_label(const Process *process, const Reducer *reducer, const List *sieves,
				 int smaller)
{
	int larger = 1 - smaller;

	if (!label_is_monotone(reducer, larger) || !label_needs_company(reducer, smaller) ||
		reducer->key == NIL)
		return smaller;
	if (!label_is_monotone(reducer, smaller))
		return larger;
	if (is_thinned(reducer, 0, sieves) != is_thinned(reducer, 1, sieves))
		return is_thinned(reducer, 1, sieves);
	if (estimate_pairs(reducer, smaller, sieves) <= (double) process->appetite.cut ||
		key_is_indexed(process, reducer, larger))
		return smaller;
	return larger;
}

int
choose_first_label(const Process *process, const Reducer *reducer, const List *sieves)
{
	int smaller =
		estimate_pairs(reducer, 1, sieves) <= estimate_pairs(reducer, 0, sieves);

	if (process->appetite.cut == 0)
		return smaller;
	if (!process->appetite.in_order)
		return choose_cut_label(process, reducer, sieves, smaller);
	return holds_index_end(process, reducer, 1 - smaller) ? 1 - smaller : smaller;
}
