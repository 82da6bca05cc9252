#include "team/failures.h"

#include "core/base/text.h"
#include "device/device.h"
#include "device/failure.h"
#include "team/agree.h"
#include "team/profile.h"

#include <stdlib.h>
#include <stowage/on_devices.h>

/* A host that is so far ahead of its device may as well wait. */
enum { MOST_PENDING_CHECKS = 1024 };

static void conclude_first(stow_team *team) {
    const stow_pending_check check = team->pending_checks.items[0];
    STOW_DELETE(&team->pending_checks, 0);
    stow_keep_failure(check.conclude(check.context));
}

void stow_add_pending_check(stow_team *team, stow_pending_check check) {
    STOW_TAKE_TURN(team);
    for (const stow_pending_check *first = team->pending_checks.items;
         team->pending_checks.count > 0 &&
         (team->pending_checks.count >= MOST_PENDING_CHECKS || first->is_ready(first->context));)
        conclude_first(team);
    if (STOW_APPEND(&team->pending_checks, check) != STOW_OK)
        stow_keep_failure(check.conclude(check.context));
}

static void conclude_all(stow_team *team) {
    while (team->pending_checks.count > 0) conclude_first(team);
}

void stow_drop_pending_checks(stow_team *team) {
    conclude_all(team);
    free(team->pending_checks.items);
}

static stow_status first_failure(stow_team *team, bool clears) {
    STOW_TAKE_TURN(team);
    conclude_all(team);
    const int64_t count = stow_failure_count();
    const stow_status status = stow_failure_after(team->failures_cleared);
    if (clears) team->failures_cleared = count;
    return status;
}

stow_status stow_team_tell_failure(stow_team *team) { return first_failure(team, false); }

stow_status stow_team_finish(stow_team *team) {
    team = stow_team_or_solo(team);
    STOW_COLLECTIVE(team, __func__);
    STOW_TIME_AS(team, STOW_SYNCING, 1);
    stow_keep_failure(stow_devices_settle());
    const stow_status status = first_failure(team, true);
    return stow_agree(team, status);
}

void stow_report_device_failure(const char *message) {
    stow_keep_failure(STOW_FAIL(STOW_ERR_DEVICE, "%s",
                                stow_printable(message ? message : "a device failed").text));
}
