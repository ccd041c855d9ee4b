/*
 * mapreduce.c
 *	  Runs one reducer of a round: map, shuffle, reduce.
 *
 * With two labels, the one that should be smaller is mapped first.  Its real
 * size, which all processes see after a barrier, decides how to go on.  If it
 * is small, each process holds all of it and the other is never shuffled.  If
 * it is much the smaller, its keys sieve the other.  A machine that deals with each
 * value on its own needs no shuffle at all.
 */
#include "postgres.h"

#include "optimizer/cost.h"
#include "utils/memutils.h"

#include "exec/driver.h"
#include "machine/cost.h"

/* So few pairs stay in the cache. */
#define FEW_PAIRS (16 * 1024)

/* Below this, a sieve cannot save a scan as much as it costs to make. */
#define FEW_TUPLES 2048

typedef struct Job
{
	Process *process;
	const Reducer *reducer;
	ReducerTraits traits;
	Reduction *reduction;
	List *sieves; /* over the reducer's output */
	Shuffle *shuffle;

	/* With two labels: their order, and their pairs as far as we know. */
	int first;
	int second;
	double npairs[2];
	KeySet *keys[2]; /* that sieve each, or NULL */
	StreamSource *spanned;
} Job;

static double
estimate_all_pairs(const Job *job)
{
	double npairs = 0;

	for (int label = 0; label < list_length(job->reducer->labels); label++)
		npairs += estimate_pairs(job->reducer, label, NIL);
	return npairs;
}

static Shuffle *
begin_shuffle(Job *job, ShuffleRole role, int partition_bits)
{
	Process *process = job->process;
	List *lanes = job->reduction->lanes;
	ShuffleSpec spec = {.id = reducer_shuffle_id(process->program, job->reducer, role),
						.nwriters = process->team.size,
						.nlanes = list_length(lanes),
						.partition_bits = partition_bits};
	Shuffle *shuffle = open_shuffle(process, spec, lanes, process->pool);

	/* A reducer may tell in what order its values come, and SQL's is the scan's. */
	shuffle->in_order = job->traits.minds_order && process->team.size == 1;
	job->reduction->counters->partitions = shuffle->npartitions;
	return shuffle;
}

static List *
label_sieves(const Job *job, int label)
{
	List *sieves = sieves_before_reducer(job->reducer, label, job->sieves);
	Sieve *own;

	if (label > 1 || job->keys[label] == NULL)
		return sieves;
	own = make_sieve(job->keys[label], pair_key(job->reducer));
	own->wants_witness = label_only_witnesses(job->reducer, label);
	return lappend(sieves, own);
}

static void
shuffle_pairs(Job *job, int label)
{
	shuffle_label(job->reduction, label, label_sieves(job, label), job->shuffle);
}

static void
reduce_pairs(Job *job)
{
	await_shuffle(job->process, job->shuffle, PHASE_MAP);
	reduce_partitions(job->reduction, job->shuffle);
}

static void
run_in_one_phase(Job *job)
{
	int nlabels = list_length(job->reducer->labels);
	double npairs = estimate_all_pairs(job);

	/* A fold holds a state for each row that it emits, if we may trust the estimate. */
	if (job->traits.summarizes)
		npairs = Min(npairs, 4 * ((Stream *) linitial(job->reducer->outputs))->rows);
	job->shuffle = begin_shuffle(job, SHUFFLE_PAIRS,
								 choose_partition_bits(job->reduction, npairs));
	for (int label = 0; label < nlabels && job->reduction->enough > 0; label++)
		shuffle_pairs(job, label);
	reduce_pairs(job);
}

static bool
replication_pays(const Job *job)
{
	return may_take(job->process, SHORTCUT_REPLICATED) &&
		   label_can_stream(job->reducer, job->second) &&
		   (job->reducer->key == NIL ||
			is_worth_replicating(job->npairs[job->first], job->npairs[job->second],
								 job->process->team.size));
}

/* A replicated label has no open chunks to pay for, and so takes their quarter. */
static bool
replica_fits(const Job *job)
{
	Part whole = shuffle_whole(job->shuffle);

	return bytes_to_hold(job->reduction, &whole, job->first) <=
		   2 * job->process->allowance.table_limit;
}

static bool
reads_earlier_round(const Reducer *reducer, int label)
{
	ListCell *lc;

	foreach(lc, reducer->mappers)
	{
		const Mapper *mapper = lfirst(lc);

		if (mapper->label == label && stream_origin(mapper->input)->reducer)
			return true;
	}
	return false;
}

/* Right before a table that is in the cache, a sieve only saves taking tuples apart. */
static bool
sieve_pays(const Job *job, bool replicated)
{
	double npairs = job->npairs[job->first];

	if (!may_take(job->process, SHORTCUT_BLOOM_FILTER) || job->reducer->key == NIL ||
		!label_needs_company(job->reducer, job->second))
		return false;
	if (!enable_seqscan || tuples_reached(job->process, job->reducer, job->second) >
							   Max(npairs * 8, FEW_TUPLES))
		return true;
	if (replicated && npairs <= FEW_PAIRS)
		return reads_earlier_round(job->reducer, job->second) ||
			   job->npairs[job->second] > Max(npairs * 16, FEW_PAIRS);
	return npairs * 2 <= job->npairs[job->second];
}

/*
 * The partitions that would do for what the reducer must hold.  After a sieve, the
 * second label has few keys that the first has not.
 */
static int
partition_bits_needed(const Job *job)
{
	int streamed = transducer_streamed_label(job->reducer);
	double nkeys[2] = {job->npairs[0], job->npairs[1]};

	if (job->traits.pairs_labels)
		return choose_partition_bits(job->reduction, Min(nkeys[0], nkeys[1]));
	if (sieve_pays(job, false))
		nkeys[job->second] = Min(nkeys[job->second], 2 * nkeys[job->first]);
	return choose_partition_bits(job->reduction, streamed >= 0 ? nkeys[1 - streamed]
															   : nkeys[0] + nkeys[1]);
}

/* The estimate was far too low, so the first label moves to more partitions. */
static void
reshuffle(Job *job, int partition_bits)
{
	Shuffle *old = job->shuffle;
	Sink *writer;

	note_kernel(KERNEL_RESHUFFLE);
	job->shuffle = begin_shuffle(job, SHUFFLE_PAIRS_AGAIN, partition_bits);
	writer = open_writer(job->shuffle, job->first, job->reduction->table->shape);
	read_together(job->process, old, job->first, writer);
	close_writer(writer);
	end_shuffle(job->process, old);
}

/* This process holds all of the first label, and probe takes the second's pairs. */
static void
stream_second_label(Job *job, Sink *probe)
{
	Reduction *reduction = job->reduction;
	ReducerCounters *counters = reduction->counters;
	int64 mapped = counters->mapped;
	Combiner *dropper = make_repeat_dropper(reduction, job->second, probe);

	map_label(reduction, job->second, label_sieves(job, job->second), false,
			  dropper ? &dropper->sink : probe);
	if (dropper)
	{
		dropper->drain(dropper);
		counters->reduced -= dropper->dropped;
	}
	counters->shortcuts |= SHORTCUT_REPLICATED;
	counters->reduced += (int64) job->npairs[job->first] + counters->mapped - mapped;
}

static void
replicate(Job *job)
{
	Part whole = shuffle_whole(job->shuffle);

	stream_second_label(job, job->reduction->hold(job->reduction, &whole, job->second));
}

/* Does nothing unless a label has been hashed before the run. */
static bool
run_on_holding(Job *job)
{
	for (int label = 0; label < list_length(job->reducer->labels); label++)
	{
		if (!label_is_held(job->process, job->reducer, label))
			continue;
		job->first = label;
		job->second = 1 - label;
		stream_second_label(job, use_holding(job->reduction, label));
		return true;
	}
	return false;
}

static void
shuffle_first_label(Job *job)
{
	Part whole;
	double npairs;

	for (int label = 0; label < 2; label++)
		job->npairs[label] = estimate_pairs(job->reducer, label, NIL);
	job->first = choose_first_label(job->process, job->reducer, job->sieves);
	job->second = 1 - job->first;
	job->reduction->counters->first_label = job->first;
	job->shuffle = begin_shuffle(
		job, SHUFFLE_PAIRS, replication_pays(job) ? 0 : partition_bits_needed(job));
	job->keys[job->first] =
		foresee_keys(job->process, job->reducer, job->second, job->sieves);
	shuffle_pairs(job, job->first);
	await_shuffle(job->process, job->shuffle, PHASE_MAP_FIRST);
	whole = shuffle_whole(job->shuffle);
	npairs = (double) part_volume(&whole, job->first).rows;
	if (npairs > FEW_PAIRS)
		note_surprise(job->process, npairs / Max(job->npairs[job->first], 1));
	job->npairs[job->first] = npairs;
}

/*
 * The estimates say what share of the second label has partners, for the first's
 * estimate.
 */
static void
collect_keys(Job *job)
{
	const Reducer *reducer = job->reducer;
	KeySet *keys = make_key_set(job->process, reducer, job->second);
	double expected =
		estimate_pairs(reducer, job->first, NIL) * job->npairs[job->second];

	fill_key_set(keys, job->shuffle, job->first,
				 Max(job->npairs[job->second],
					 tuples_reached(job->process, reducer, job->second)));
	if (keys->words == NULL)
		return;
	keys->share = Min(((Stream *) linitial(reducer->outputs))->rows *
						  job->npairs[job->first] / Max(expected, 1),
					  1);
	job->keys[job->second] = keys;
	job->reduction->counters->shortcuts |= SHORTCUT_BLOOM_FILTER;
}

static bool
is_over_early(Job *job)
{
	if (job->npairs[job->first] > 0 || !may_take(job->process, SHORTCUT_EMPTY_SIDE) ||
		!label_needs_company(job->reducer, job->second))
		return false;
	job->reduction->counters->shortcuts |= SHORTCUT_EMPTY_SIDE;
	return true;
}

static void
run_in_two_phases(Job *job)
{
	bool replicated;
	int bits;

	shuffle_first_label(job);
	if (is_over_early(job))
		return;
	replicated = replication_pays(job) && replica_fits(job);
	bits = job->shuffle->spec.partition_bits;
	if (!replicated && partition_bits_needed(job) > (bits > 0 ? bits + 2 : 0))
		reshuffle(job, partition_bits_needed(job));
	if (sieve_pays(job, replicated))
		collect_keys(job);
	job->spanned = set_spans(job->reduction, job->shuffle, job->first);
	if (replicated)
		replicate(job);
	else
	{
		shuffle_pairs(job, job->second);
		reduce_pairs(job);
	}
}

static void
run_without_shuffle(Job *job)
{
	Reduction *reduction = job->reduction;

	map_label(reduction, 0, label_sieves(job, 0), false,
			  reduction->hold(reduction, NULL, 0));
	reduction->counters->reduced = reduction->counters->mapped;
}

static void
map_and_reduce(Job *job)
{
	if (run_on_holding(job))
		return;
	if (job->reduction->read_lists)
		run_on_lists(job->reduction);
	else if (takes_shortcuts(job->process) && reducer_only_forwards(job->reducer) &&
			 label_can_stream(job->reducer, 0))
		run_without_shuffle(job);
	else if (takes_shortcuts(job->process) && job->traits.smaller_first &&
			 list_length(job->reducer->labels) == 2)
		run_in_two_phases(job);
	else
		run_in_one_phase(job);
}

static void
run_job(Job *job)
{
	List *topped = set_tops(job->process, job->reducer);
	ListCell *lc;

	if (job->process->options.measure)
		begin_census(job->process, job->reducer, estimate_all_pairs(job));
	map_and_reduce(job);
	note_memory(job->process);
	if (job->shuffle)
		end_shuffle(job->process, job->shuffle);
	if (job->keys[job->second])
		free_key_set(job->keys[job->second]);
	if (job->spanned)
		job->spanned->spans = NULL;
	foreach(lc, topped)
		((StreamSource *) lfirst(lc))->top = NULL;
	if (job->process->options.measure)
		finish_census(job->process, job->reducer);
}

/* outputs has a sink for each of the reducer's. */
void
run_reducer(Process *process, const Reducer *reducer, Sink **outputs, List *sieves)
{
	MemoryContext context = AllocSetContextCreate(CurrentMemoryContext, "dsquery round",
												  ALLOCSET_DEFAULT_SIZES);
	MemoryContext old = MemoryContextSwitchTo(context);
	Job job = {.process = process,
			   .reducer = reducer,
			   .traits = reducer_traits(reducer->kind),
			   .reduction = make_reduction(process, reducer, outputs),
			   .sieves = sieves};
	double start = clock_ms() - process->ms_in_rounds;

	run_job(&job);
	process->progress.steps++;
	process->progress.tasks.current = 0;
	job.reduction->counters->ms = clock_ms() - process->ms_in_rounds - start;
	process->ms_in_rounds += job.reduction->counters->ms;
	MemoryContextSwitchTo(old);
	MemoryContextDelete(context);
}
