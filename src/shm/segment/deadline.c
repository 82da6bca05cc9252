#include "shm/segment/deadline.h"

#include <math.h>
#include <time.h>

#define SHORTEST_NAP 0.0001
#define LONGEST_NAP 0.05
#define NAP_PER_SECOND_WAITED 0.1

stow_status stow_check_timeout(double timeout) {
    return isnan(timeout) ? STOW_FAIL(STOW_ERR_ARGUMENT, "the timeout is NaN") : STOW_OK;
}

stow_deadline stow_deadline_after(double timeout) {
    double now = stow_seconds();
    return (stow_deadline){now, now + timeout};
}

bool stow_nap(const stow_deadline *deadline) {
    double now = stow_seconds();
    if (now >= deadline->ends) return false;
    double nap = fmin(SHORTEST_NAP + NAP_PER_SECOND_WAITED * (now - deadline->began), LONGEST_NAP);
    nanosleep(&(struct timespec){.tv_nsec = (long)(1e9 * fmin(nap, deadline->ends - now))}, NULL);
    return true;
}
