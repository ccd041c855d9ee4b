/*
 * settings.c
 *	  Settings that hold while a text is read or written, or a leaf is planned.
 */
#include "postgres.h"

#include "utils/guc.h"

#include "machine/settings.h"

void
fix_setting(const char *name, const char *value)
{
	set_config_option(name, value, PGC_USERSET, PGC_S_SESSION, GUC_ACTION_SAVE, true, 0,
					  false);
}

int
fix_output_settings(void)
{
	int level = NewGUCNestLevel();

	fix_setting("DateStyle", "ISO");
	fix_setting("IntervalStyle", "postgres");
	fix_setting("extra_float_digits", "3");
	return level;
}

int
fix_stored_settings(void)
{
	int level = fix_output_settings();

	fix_setting("search_path", "pg_catalog, pg_temp");
	fix_setting("standard_conforming_strings", "on");
	fix_setting("quote_all_identifiers", "on");
	return level;
}
