/* Dealing a host's devices to a team's ranks there. All of them work out the same plan. */
#include "core/base/settings.h"
#include "core/os/system.h"
#include "device/affinity/plan.h"
#include "team/agree.h"
#include "team/call.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <stowage/on_devices.h>
#include <strings.h>

enum { MOST_CPUS = 8192, CPU_WORDS = MOST_CPUS / (8 * sizeof(unsigned long)) };

/* What a rank tells the others of its host. */
typedef struct report {
    unsigned long cpus[CPU_WORDS];
    int device_count;
    stow_device_id ids[STOW_MAX_DEVICES];
} report;

typedef struct request {
    stow_selection allowed, held;
    bool takes_all, has_list;
    stow_launch_info launch_info;
} request;

typedef struct assignment {
    stow_team *team;
    int position; /* on the host */
    MPI_Comm host;
    stow_backend backend;
    stow_device_list devices;
    char why_none[STOW_MESSAGE_BYTES];
    report *reports;
    request *requests;
    bool has_lists; /* some rank of the host has one */
    stow_affinity *plan;
} assignment;

/* The first of this process's teams that chose without lists. While it lasts, later ones stay on
 * its devices, since a context on another would cost memory and crowd that device's rank. */
static const stow_team *holder;
static pthread_mutex_t holder_mutex = PTHREAD_MUTEX_INITIALIZER;

static void hold_devices(const stow_team *team) {
    pthread_mutex_lock(&holder_mutex);
    if (!holder) holder = team;
    pthread_mutex_unlock(&holder_mutex);
}

void stow_team_leave_devices(const stow_team *team) {
    pthread_mutex_lock(&holder_mutex);
    if (holder == team) holder = NULL;
    pthread_mutex_unlock(&holder_mutex);
}

/* None if the holder has another back end's. */
static stow_selection held_devices(const assignment *m) {
    const stow_selection *visible = &m->plan->ranks[m->position].visible;
    stow_selection held = {0};
    pthread_mutex_lock(&holder_mutex);
    for (int h = 0; holder && h < holder->devices.count; h++)
        for (int i = 0; i < m->devices.count; i++)
            if (m->devices.devices[i] == holder->devices.devices[h])
                held.members[held.count++] = visible->members[i];
    pthread_mutex_unlock(&holder_mutex);
    return held;
}

static stow_status check_options(const stow_affinity_options *o) {
    if (o->xml || o->ranks || o->cpus || o->bindings || o->visible)
        return STOW_FAIL(STOW_ERR_ARGUMENT,
                         "a team takes only the options backend, devices and bind");
    return STOW_CHECK_RESERVED(o, "the options");
}

/* Collective. Where nobody names a back end, CUDA on one rank means CUDA on all. Otherwise a rank
 * whose mask hides its GPUs would go on with OpenCL, and hand its buffers to CUDA kernels. */
static stow_status settle_backend(assignment *m, stow_backend asked) {
    m->backend = asked;
    if (m->team->size == 1) return STOW_OK;
    bool is_open = asked == STOW_ANY_BACKEND && !stow_setting("STOW_BACKEND");
    int has_cuda = is_open && stow_devices_find(STOW_CUDA, &m->devices) == STOW_OK;
    STOW_TRY(STOW_MPI(MPI_Allreduce, MPI_IN_PLACE, &has_cuda, 1, MPI_INT, MPI_MAX, m->team->comm));
    if (is_open && has_cuda) m->backend = STOW_CUDA;
    return STOW_OK;
}

static stow_status look_around(assignment *m, const stow_affinity_options *options) {
    STOW_TRY(check_options(options));
    m->reports = calloc((size_t)m->team->host_size, sizeof *m->reports);
    m->requests = calloc((size_t)m->team->host_size, sizeof *m->requests);
    if (!m->reports || !m->requests) return STOW_NO_MEMORY();
    report *own = &m->reports[m->position];
    STOW_TRY(stow_identify_devices(m->backend, &m->devices, own->ids));
    own->device_count = m->devices.count;
    snprintf(m->why_none, sizeof m->why_none, "%s",
             m->devices.count ? "the list of devices gives it none" : stow_error_message());
    STOW_TRY(stow_affinity_begin(NULL, &m->plan));
    stow_own_cpus(m->plan->machine, m->plan->job_cpus);
    hwloc_bitmap_to_ulongs(m->plan->job_cpus, CPU_WORDS, own->cpus);
    return stow_affinity_add_ranks(m->plan, m->team->host_size);
}

/* Collective; first agrees on `status`. */
static stow_status tell_host(const assignment *m, stow_status status, void *items,
                             size_t item_bytes) {
    STOW_TRY(stow_agree(m->team, status));
    if (m->team->size == 1) return STOW_OK;
    return stow_agree(m->team, STOW_MPI(MPI_Allgather, MPI_IN_PLACE, 0, MPI_BYTE, items,
                                        (int)item_bytes, MPI_BYTE, m->host));
}

/* A rank that may run wherever any of them may is not bound. */
static void note_bindings(const assignment *m) {
    stow_affinity *plan = m->plan;
    for (int r = 0; r < plan->rank_count; r++) {
        plan->ranks[r].info.rank = m->team->host_ranks[r];
        hwloc_bitmap_from_ulongs(plan->ranks[r].cpus, CPU_WORDS, m->reports[r].cpus);
        hwloc_bitmap_or(plan->job_cpus, plan->job_cpus, plan->ranks[r].cpus);
    }
    for (int r = 0; r < plan->rank_count; r++)
        if (hwloc_bitmap_isequal(plan->ranks[r].cpus, plan->job_cpus))
            hwloc_bitmap_zero(plan->ranks[r].cpus);
}

static stow_status note_devices(const assignment *m) {
    stow_affinity *plan = m->plan;
    for (int is_sorted = 0; is_sorted < 2; is_sorted++) {
        for (int r = 0; r < plan->rank_count; r++) {
            stow_selection *visible = &plan->ranks[r].visible;
            visible->count = m->reports[r].device_count;
            for (int i = 0; i < visible->count; i++)
                if ((visible->members[i] = stow_affinity_enter(plan, &m->reports[r].ids[i])) < 0)
                    return STOW_FAIL(STOW_ERR_UNSUPPORTED, "a host has more than %d devices",
                                     STOW_MAX_DEVICES);
        }
        stow_affinity_sort(plan);
    }
    return STOW_OK;
}

/* Each reads its own list, since a wrapper script may have set one for each. */
static stow_status make_request(const assignment *m, const char *devices) {
    note_bindings(m);
    STOW_TRY(note_devices(m));
    const stow_claimant *own = &m->plan->ranks[m->position];
    if (m->devices.count > 0) STOW_TRY(stow_affinity_restrict(m->plan, m->position, devices));
    m->requests[m->position] = (request){.allowed = own->allowed,
                                         .held = held_devices(m),
                                         .takes_all = own->takes_all,
                                         .has_list = *stow_wanted_devices(devices) != '\0',
                                         .launch_info = stow_own_launch_info()};
    return STOW_OK;
}

static void note_requests(assignment *m) {
    for (int r = 0; r < m->plan->rank_count; r++) {
        stow_claimant *c = &m->plan->ranks[r];
        c->allowed = m->requests[r].allowed;
        c->held = m->requests[r].held;
        c->takes_all = m->requests[r].takes_all;
        c->launch_info = m->requests[r].launch_info;
        m->has_lists |= m->requests[r].has_list;
    }
}

static stow_status meet(assignment *m, const stow_affinity_options *options, stow_status status) {
    stow_team *team = m->team;
    while (team->host_ranks[m->position] != team->rank) m->position++;
    stow_status split = team->size == 1
                            ? STOW_OK
                            : STOW_MPI(MPI_Comm_split_type, team->comm, MPI_COMM_TYPE_SHARED,
                                       team->rank, MPI_INFO_NULL, &m->host);
    STOW_TRY(stow_agree(team, status == STOW_OK ? split : status));
    status = settle_backend(m, options->backend);
    if (status == STOW_OK) status = look_around(m, options);
    STOW_TRY(tell_host(m, status, m->reports, sizeof *m->reports));
    STOW_TRY(tell_host(m, make_request(m, options->devices), m->requests, sizeof *m->requests));
    note_requests(m);
    if (!m->has_lists) stow_affinity_share(m->plan);
    return stow_agree(team, stow_affinity_finish(m->plan));
}

static void adjourn(assignment *m) {
    if (m->host != MPI_COMM_NULL) MPI_Comm_free(&m->host);
    free(m->reports);
    free(m->requests);
    stow_affinity_destroy(m->plan);
}

static const stow_affinity_options defaults;

stow_status stow_team_plan_devices(stow_team *team, const stow_affinity_options *options,
                                   stow_affinity **out) {
    if (out) *out = NULL;
    STOW_COLLECTIVE(team, __func__, .meets = true);
    assignment m = {.team = stow_team_or_solo(team), .host = MPI_COMM_NULL};
    stow_status status = meet(&m, options ? options : &defaults, STOW_CHECK_OUT(out));
    if (status == STOW_OK && out) {
        *out = m.plan;
        m.plan = NULL;
    }
    adjourn(&m);
    return stow_explain(status, "cannot plan the team's devices");
}

/* OpenMP then binds every rank's first thread to the same CPU before the program starts, so that
 * one seems to be all there is. */
static stow_status check_openmp(const stow_claimant *own) {
    const char *policy = getenv("OMP_PROC_BIND"), *places = getenv("OMP_PLACES");
    bool binds = policy && *policy ? strcasecmp(policy, "false") != 0 : places && *places;
    if (!binds || !own->info.is_crowded) return STOW_OK;
    return STOW_FAIL(
        STOW_ERR_STATE,
        "OMP_PROC_BIND or OMP_PLACES is set, and `bind` would crowd several ranks onto "
        "the CPUs %s; let the launcher bind the ranks, or unset those",
        own->info.cpus);
}

/* Binding comes first, so that the threads which a driver starts are bound too. */
static stow_status take_devices(const assignment *m, bool binds, stow_device_list *taken) {
    const stow_claimant *own = &m->plan->ranks[m->position];
    if (own->given.count == 0) return STOW_FAIL(STOW_ERR_NOT_FOUND, "%s", m->why_none);
    if (binds) STOW_TRY(check_openmp(own));
    if (binds && own->info.is_proposed &&
        hwloc_set_cpubind(m->plan->machine, own->cpus, HWLOC_CPUBIND_PROCESS) != 0)
        return stow_io_error("bind to the CPUs", own->info.cpus);
    for (; taken->count < own->given.count; taken->count++) {
        int ordinal = 0;
        while (own->visible.members[ordinal] != own->given.members[taken->count]) ordinal++;
        taken->devices[taken->count] = m->devices.devices[ordinal];
        STOW_TRY(stow_device_queue(m->devices.devices[ordinal], &(stow_queue *){NULL}));
    }
    return STOW_OK;
}

stow_status stow_team_choose_devices(stow_team *team, const stow_affinity_options *options) {
    STOW_COLLECTIVE(team, __func__, .meets = true);
    if (!options) options = &defaults;
    assignment m = {.team = stow_team_or_solo(team), .host = MPI_COMM_NULL};
    stow_device_list taken = {0};
    STOW_TAKE_TURN(m.team);
    stow_status status = meet(
        &m, options,
        m.team->devices.count ? STOW_FAIL(STOW_ERR_STATE, "they are chosen already") : STOW_OK);
    if (status == STOW_OK) status = stow_agree(m.team, take_devices(&m, options->bind, &taken));
    if (status == STOW_OK) m.team->devices = taken;
    if (status == STOW_OK && !m.has_lists) hold_devices(m.team);
    adjourn(&m);
    return stow_explain(status, "cannot choose the team's devices");
}

const stow_device_list *stow_team_devices(const stow_team *team) {
    return &stow_team_or_solo((stow_team *)team)->devices;
}
