/*
 * settings.c
 *	  Our settings.
 */
#include "postgres.h"

#include <limits.h>

#include "optimizer/cost.h"
#include "utils/guc.h"
#include "utils/plancache.h"

#include "api/api.h"
#include "exec/cache/cache.h"

static const struct config_enum_entry models[] = {{"dsa", MODEL_DSA, false},
												  {"dst", MODEL_DST, false},
												  {"dstj", MODEL_DSTJ, false},
												  {"fcm", MODEL_FCM, false},
												  {NULL, 0, false}};

static const struct config_enum_entry goals[] = {{"fast", PLAN_FAST, false},
												 {"rounds", PLAN_ROUNDS, false},
												 {"literal", PLAN_LITERAL, false},
												 {NULL, 0, false}};

static const struct config_enum_entry accelerations[] = {
	{"off", ACCELERATE_OFF, false},
	{"auto", ACCELERATE_AUTO, false},
	{"always", ACCELERATE_ALWAYS, false},
	{NULL, 0, false}};

static int accelerate = ACCELERATE_OFF;
static int model = MODEL_DSTJ;
static int max_degree = 0;
static int goal = PLAN_FAST;
static int progress_interval = 0;

/* A bit for each Acceleration under which a cached plan might have been another. */
static int unfit_for = ~0;

typedef struct ShortcutSetting
{
	const char *name;
	const char *description;
	int shortcuts; /* of Shortcut */
	bool enabled;
} ShortcutSetting;

static ShortcutSetting shortcuts[] = {
	{"dsquery.enable_bloom_filter",
	 "Enables the sieving of one input by the keys of another.",
	 SHORTCUT_BLOOM_FILTER | SHORTCUT_TRANSFERRED, true},
	{"dsquery.enable_column_cache",
	 "Enables the use of the column cache, if there is one.", SHORTCUT_CACHED, true},
	{"dsquery.enable_combiner", "Enables combiners.", SHORTCUT_COMBINED, true},
	{"dsquery.enable_early_stop",
	 "Enables the end of a round's work once its answer is known.",
	 SHORTCUT_STOPPED_EARLY | SHORTCUT_EMPTY_SIDE, true},
	{"dsquery.enable_hot_key_split", "Enables the sharing of a large partition.",
	 SHORTCUT_HOT_KEYS_SPLIT, true},
	{"dsquery.enable_predicate_transfer",
	 "Enables the use of keys and conditions ahead of their turn.",
	 SHORTCUT_TRANSFERRED | SHORTCUT_PRETESTED, true},
	{"dsquery.enable_replication", "Enables the replication of a small input.",
	 SHORTCUT_REPLICATED, true},
};

Acceleration
current_acceleration(void)
{
	return accelerate;
}

void
note_plan_unfit_for(Acceleration other)
{
	if (other != accelerate)
		unfit_for |= 1 << other;
}

/*
 * The plan cache does not watch settings.  A function's SET clause comes here twice for
 * each call, so plans are kept where they can be.
 */
static void
assign_accelerate(int value, void *extra)
{
	if (value == accelerate || !(unfit_for & 1 << value))
		return;
	ResetPlanCache();
	unfit_for = 0;
}

PlanSettings
current_plan_settings(void)
{
	return (PlanSettings){.model = model, .max_degree = max_degree, .goal = goal};
}

/* Other plans are there to show what the paper makes of the query as it was written. */
bool
aims_at_speed(void)
{
	return goal == PLAN_FAST && model == MODEL_DSTJ;
}

RunOptions
current_run_options(void)
{
	RunOptions options = {.progress_interval = progress_interval};

	for (size_t i = 0; i < lengthof(shortcuts); i++)
		if (!shortcuts[i].enabled)
			options.disabled |= shortcuts[i].shortcuts;
	if (!enable_indexscan)
		options.disabled |= SHORTCUT_INDEX_PROBED | SHORTCUT_INDEX_ORDER;
	if (!enable_partition_pruning)
		options.disabled |= SHORTCUT_PARTITIONS_PRUNED;
	return options;
}

void
define_settings(void)
{
	DefineCustomEnumVariable(
		"dsquery.accelerate", "Sets which plain SQL queries run on the rounds.",
		"off leaves all to PostgreSQL, auto takes over where that should be sooner, "
		"always wherever it can.",
		&accelerate, ACCELERATE_OFF, accelerations, PGC_USERSET, GUC_EXPLAIN, NULL,
		assign_accelerate, NULL);
	DefineCustomEnumVariable(
		"dsquery.model", "Sets the strongest reducers that a query may use.",
		"dsa allows automata, dst also transducers, dstj also joiners and folds.",
		&model, MODEL_DSTJ, models, PGC_USERSET, GUC_EXPLAIN, NULL, NULL, NULL);
	DefineCustomIntVariable(
		"dsquery.max_degree", "Sets the degree bound that lets automata join.",
		"No value may be in more distinct input facts than this. 0 means no bound.",
		&max_degree, 0, 0, INT_MAX, PGC_USERSET, GUC_EXPLAIN, NULL, NULL, NULL);
	DefineCustomEnumVariable(
		"dsquery.plan", "Sets what a plan aims for.",
		"fast is least time, rounds is fewest rounds, literal is a round for each "
		"operator.",
		&goal, PLAN_FAST, goals, PGC_USERSET, GUC_EXPLAIN, NULL, NULL, NULL);
	DefineCustomIntVariable("dsquery.progress_interval",
							"Sets the time between notices of a query's progress.",
							"0 turns them off.", &progress_interval, 0, 0, INT_MAX,
							PGC_USERSET, GUC_UNIT_MS, NULL, NULL, NULL);
	define_cache_size();
	for (size_t i = 0; i < lengthof(shortcuts); i++)
		DefineCustomBoolVariable(shortcuts[i].name, shortcuts[i].description, NULL,
								 &shortcuts[i].enabled, true, PGC_USERSET, GUC_EXPLAIN,
								 NULL, NULL, NULL);
	MarkGUCPrefixReserved("dsquery");
}
