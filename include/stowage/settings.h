/* Reading what people type into flags and environment variables, as the library and its programs
 * do. docs/settings.md has the forms.
 *
 * All these calls are local and thread-safe, and go by no locale. They ignore case, and blanks or a
 * pair of quotes around `text`. What they cannot read is STOW_ERR_ARGUMENT and leaves the result
 * alone. The message gives the cause, and calls the setting `name`, such as "--time-limit". */
#ifndef STOWAGE_SETTINGS_H
#define STOWAGE_SETTINGS_H

#include <stdbool.h>
#include <stdint.h>
#include <stowage/status.h>

/* on, yes, true or 1; off, no, false or 0. */
STOW_CHECKED stow_status stow_switch_parse(const char *name, const char *text, bool *value);

/* Seconds (90), numbers with units (90s, 1.5h, 1h30m), MM:SS, HH:MM:SS, or Slurm's D-HH[:MM[:SS]].
 * The result is finite and not negative. */
STOW_CHECKED stow_status stow_duration_parse(const char *name, const char *text, double *seconds);

/* Bytes (4096), or a number with a unit that is a power of 1024 (512k, 1.5G, 4GiB). 4GB is refused,
 * since it has two meanings. */
STOW_CHECKED stow_status stow_size_parse(const char *name, const char *text, int64_t *bytes);

/* A whole number from 0 up, in decimal digits. */
STOW_CHECKED stow_status stow_count_parse(const char *name, const char *text, int64_t *count);

/* One of the words in `choices`, which are in lower case and parted by bars, as in "rank|node".
 * `index` counts from 0. */
STOW_CHECKED stow_status stow_choice_parse(const char *name, const char *text, const char *choices,
                                           int *index);

/* Where `text` begins once the blanks and a pair of quotes around it are taken off, and its length
 * from there. NULL counts as "". */
STOW_API const char *stow_setting_trim(const char *text, size_t *length);

/* Checks $STOW_ISA, which is read where nothing can fail. Creating a team, and any call that names
 * a segment of shared memory, checks it too. Until then a bad value counts as none. */
STOW_CHECKED stow_status stow_settings_check(void);

#endif
