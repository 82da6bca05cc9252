/* Settings from the environment. Each call leaves its result alone if the variable is unset or
 * empty, and fails with STOW_ERR_ARGUMENT and the variable's name if it cannot be read. */
#ifndef STOW_CORE_BASE_SETTINGS_H
#define STOW_CORE_BASE_SETTINGS_H

#include "core/base/error.h"

#include <stowage/settings.h>

stow_status stow_read_switch(const char *variable, bool *value);
stow_status stow_read_duration(const char *variable, double *seconds);

/* `choices` is as for stow_choice_parse(). */
stow_status stow_read_choice(const char *variable, const char *choices, int *index);

/* The start of `text`, without the blanks and the pair of quotes around it. NULL gives "". */
stow_text stow_trimmed(const char *text);

/* The variable's value, or NULL if it is unset or nothing is left of it when it is trimmed. */
const char *stow_setting(const char *variable);

#endif
