#include "device/failure.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

typedef struct failure {
    stow_status status;
    char message[STOW_MESSAGE_BYTES / 2];
} failure;

/* The first failure is the cause of the rest, so a later one is kept only once somebody has asked.
 */
static failure kept;
static bool was_given = true;
static _Atomic int64_t failures;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

stow_status stow_keep_failure(stow_status status) {
    if (status == STOW_OK) return status;
    pthread_mutex_lock(&mutex);
    if (was_given) {
        kept.status = status;
        snprintf(kept.message, sizeof kept.message, "%s", stow_error_message());
    }
    was_given = false;
    failures++;
    pthread_mutex_unlock(&mutex);
    return status;
}

int64_t stow_failure_count(void) { return failures; }

stow_status stow_failure_after(int64_t count) {
    if (failures == count) return STOW_OK;
    pthread_mutex_lock(&mutex);
    stow_status status = STOW_FAIL(kept.status, "%s", kept.message);
    was_given = true;
    pthread_mutex_unlock(&mutex);
    return status;
}
