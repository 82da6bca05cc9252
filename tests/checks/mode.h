/* For tests that break a rule on purpose, to which checked mode answers by ending the job. */
#ifndef TESTS_CHECKS_MODE_H
#define TESTS_CHECKS_MODE_H

#include <stdlib.h>
#include <stowage/settings.h>

static inline bool is_checked_mode(void) {
    const char *text = getenv("STOW_CHECKS");
    bool is_on = false;
    return text && stow_switch_parse("STOW_CHECKS", text, &is_on) == STOW_OK && is_on;
}

#endif
