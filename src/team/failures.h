/* Failures on devices that a team has yet to hear of. */
#ifndef STOW_TEAM_FAILURES_H
#define STOW_TEAM_FAILURES_H

#include "core/base/error.h"

#include <stowage/team.h>

/* Something enqueued whose failure shows only once it has run. */
typedef struct stow_pending_check {
    bool (*is_ready)(void *context);
    stow_status (*conclude)(void *context); /* waits if need be, and frees the context */
    void *context;
} stow_pending_check;

/* Local. Takes it over, and concludes those before it that are ready. */
void stow_add_pending_check(stow_team *team, stow_pending_check check);
void stow_drop_pending_checks(stow_team *team);

/* Local, but the ranks must then agree on the result. Concludes every check, and gives the first
 * failure that the process keeps and the team has not cleared. */
stow_status stow_team_tell_failure(stow_team *team);

#endif
