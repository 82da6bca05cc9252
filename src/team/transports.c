#include "team/transports.h"

#include "core/base/settings.h"
#include "core/base/text.h"
#include "team/agree.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define SEPARATORS ", \t\r\n"

static const char *const names[STOW_TRANSPORTS] = {"device", "peer", "ipc", "mpi", "pinned"};

const char *stow_transport_name(stow_transport transport) {
    return (unsigned)transport < STOW_TRANSPORTS ? names[transport] : NULL;
}

static stow_status read_setting(int64_t *allowed) {
    const stow_text list = stow_trimmed(getenv("STOW_TRANSPORTS"));
    const char *at = list.text + strspn(list.text, SEPARATORS);
    for (int t = 0; t < STOW_TRANSPORTS; t++) allowed[t] = !*at;
    for (size_t length; (length = strcspn(at, SEPARATORS)) > 0;) {
        int t = 0;
        while (t < STOW_TRANSPORTS && (strncasecmp(at, names[t], length) != 0 || names[t][length]))
            t++;
        if (t == STOW_TRANSPORTS)
            return STOW_FAIL(STOW_ERR_ARGUMENT,
                             "STOW_TRANSPORTS is \"%s\", and may list peer, ipc, mpi and pinned",
                             stow_printable(list.text).text);
        allowed[t] = true;
        at += length + strspn(at + length, SEPARATORS);
    }
    return STOW_OK;
}

/* A launcher may pass the variable to only some hosts, so what any rank forbids is forbidden. */
stow_status stow_transports_choose(stow_team *team, stow_device *device) {
    STOW_TAKE_TURN(team);
    stow_transports *chosen = &team->transports;
    if (chosen->are_chosen) return STOW_OK;
    int64_t allowed[STOW_TRANSPORTS];
    STOW_TRY(stow_agree(team, read_setting(allowed)));
    STOW_TRY(stow_team_reduce(team, allowed, STOW_TRANSPORTS, MPI_MIN));
    for (int t = 0; t < STOW_TRANSPORTS; t++) chosen->allows[t] = allowed[t];
    bool *mpi = &chosen->allows[STOW_BY_GPU_AWARE_MPI];
    if (*mpi && team->size > 1) STOW_TRY(stow_test_gpu_aware_mpi(team, device, mpi));
    if (*mpi && device && device->info.backend == STOW_CUDA) chosen->mpi_device = device;
    chosen->are_chosen = true;
    return STOW_OK;
}

void stow_exports_free(stow_exports *exports) {
    stow_scratch_give_back(exports->buffer, NULL);
    for (int i = 0; i < 2; i++) stow_event_destroy(&exports->events[i]);
}

/* With no memory to note them in, they last as long as the process. */
void stow_exports_retire(stow_team *team, stow_exports exports) {
    (void)STOW_APPEND(&team->transports.retired, exports);
}

void stow_exports_free_retired(stow_team *team) {
    while (team->transports.retired.count > 0)
        stow_exports_free(&team->transports.retired.items[--team->transports.retired.count]);
}

/* After MPI_Finalize nobody can say that the others are done. */
void stow_transports_close(stow_team *team) {
    if (team->transports.are_chosen && stow_team_can_talk(team) &&
        stow_node_barrier(team) == STOW_OK)
        stow_exports_free_retired(team);
    free(team->transports.retired.items);
}
