/*
 * settings.h
 *	  Settings that hold while a text is read or written, or a leaf is planned.
 */
#ifndef DSQUERY_MACHINE_SETTINGS_H
#define DSQUERY_MACHINE_SETTINGS_H

/* Until the AtEOXact_GUC() that ends the latest NewGUCNestLevel(). */
extern void fix_setting(const char *name, const char *value);

/*
 * Constants are printed so that they read back the same in any session, until
 * the caller hands the result to AtEOXact_GUC().
 */
extern int fix_output_settings(void);

/* The same, and names are qualified and quoted so that they always mean the same. */
extern int fix_stored_settings(void);

#endif /* DSQUERY_MACHINE_SETTINGS_H */
