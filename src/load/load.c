/*
 * load.c
 *	  Loads the library: the settings and the hooks.
 */
#include "postgres.h"

#include "accelerate/accelerate.h"
#include "api/api.h"

PG_MODULE_MAGIC;

extern PGDLLEXPORT void _PG_init(void); /* NOLINT: PostgreSQL chose the name */

void
_PG_init(void)
{
	define_settings();
	install_second_analysis();
	install_catalog_guard();
	install_scan();
	install_path_hook();
	install_planner_hook();
	install_executor_hook();
}
