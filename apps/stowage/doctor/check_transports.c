/* Whether ghosts and kernels work on the devices, and which ways the ghosts take. */
#include "exam.h"
#include "trial.h"

#include <stdlib.h>
#include <stowage/settings.h>

#define DRIVER_CURE                                                                                \
    "see that the devices have free memory and that other programs work on them; "                 \
    "STOW_TRANSPORTS=pinned does without the direct ways between them"
#define SETTING_CURE                                                                               \
    "unset STOW_TRANSPORTS, or have it list ipc and peer; if that is not enough, " DIRECT_CURE
#define DIRECT_CURE                                                                                \
    "let the ranks of a node see all its GPUs (srun --gpus-per-node, not --gpus-per-task) and "    \
    "share its namespaces (docker run --ipc=host --pid=host); `nvidia-smi topo -p2p r` shows "     \
    "which GPUs can reach each other"

/* As OpenCL declares them. */
enum { CL_TYPE = 0x1000, CL_TYPE_CPU = 2 };
typedef int opencl_query(void *device, unsigned what, size_t bytes, void *answer, size_t *used);

static bool is_set(const char *variable) {
    size_t length = 0;
    stow_setting_trim(getenv(variable), &length);
    return length > 0;
}

static bool runs_on_cpus(const stow_device *device) {
    const stow_device_info *info = stow_device_info_of(device);
    if (info->backend != STOW_OPENCL) return false;
    opencl_query *ask = (opencl_query *)stow_device_function(device, "clGetDeviceInfo");
    uint64_t type = 0;
    return ask && ask(info->native, CL_TYPE, sizeof type, &type, NULL) == 0 && type & CL_TYPE_CPU;
}

/* Collective. Why there is nothing to try, or NULL. */
static const char *obstacle(const exam *e, const stow_device_list *seen) {
    if (reduced(e, MPI_MIN, seen->count) == 0) return "it takes a device for each rank";
    if (reduced(e, MPI_MIN, runs_on_cpus(seen->devices[0]) && !is_set("STOW_BACKEND")))
        return "OpenCL has only CPUs, and is slow to compile for them; STOW_BACKEND=opencl tries "
               "it";
    return NULL;
}

/* The job's traffic does not say which of it stayed on a node, so each has a trial of its own. */
static trial try_own_node(const exam *e, const stow_team *job) {
    MPI_Comm node;
    MPI_Comm_split(MPI_COMM_WORLD, stow_team_node_of(job, e->rank), e->rank, &node);
    stow_team *team = NULL;
    trial t = {0};
    if (stow_team_create(node, NULL, &team) == STOW_OK)
        t = try_devices(team);
    else
        extend(&t.trouble, "%s", stow_error_message());
    stow_team_destroy(team);
    MPI_Comm_free(&node);
    return t;
}

/* Collective. */
static stow_traffic of_all_ranks(const exam *e, stow_traffic own) {
    for (int way = 0; way < STOW_MAX_TRANSPORTS; way++)
        own.bytes[way] = reduced(e, MPI_SUM, own.bytes[way]);
    return own;
}

static phrase ways_text(stow_traffic traffic) {
    phrase ways = {""};
    for (stow_transport way = 0; stow_transport_name(way); way++)
        if (traffic.bytes[way] > 0)
            extend(&ways, "%s%s", *ways.text ? ", " : "", stow_transport_name(way));
    return ways;
}

/* Collective. OpenCL has no direct way, so there pinned memory is no fault. */
static finding judge(const exam *e, const trial *job, const trial *node, const char *ways) {
    const char *host = e->host.text;
    const bool is_limited = reduced(e, MPI_MAX, is_set("STOW_TRANSPORTS"));
    const char *trouble = *job->trouble.text ? job->trouble.text : node->trouble.text;
    if (*trouble) return failure(DRIVER_CURE, "on %s, rank %d: %s", host, e->rank, trouble);
    if (node->is_cuda && node->traffic.bytes[STOW_BY_PINNED_MEMORY] > 0)
        return warning(is_limited ? SETTING_CURE : DIRECT_CURE,
                       "%s; the devices of %s reach each other through pinned memory", ways, host);
    return fine("%s", ways);
}

static finding try_team(const exam *e, stow_team *team) {
    const bool has_nodes = team && stow_team_node_count(team) > 1;
    const trial job = try_devices(team);
    const bool has_failed = reduced(e, MPI_MAX, *job.trouble.text != '\0');
    const trial node = has_nodes && !has_failed ? try_own_node(e, team) : job;
    const stow_traffic traffic = of_all_ranks(e, job.traffic);
    phrase ways = {""};
    extend(&ways, "ghosts and a sum are right on %s; transports: %s",
           job.is_cuda ? "CUDA" : "OpenCL", ways_text(traffic).text);
    if (has_nodes)
        extend(&ways, " (within nodes: %s)", ways_text(of_all_ranks(e, node.traffic)).text);
    const finding f = worst_of(e, judge(e, &job, &node, ways.text));
    e->chart->traffic = traffic;
    e->chart->has_traffic = f.verdict != FAILED;
    return f;
}

finding check_transports(exam *e) {
    stow_device_list seen = {0};
    if (e->chart->findings[DEVICES].verdict == FAILED ||
        stow_devices_find(STOW_ANY_BACKEND, &seen) != STOW_OK)
        seen.count = 0;
    const char *why_not = obstacle(e, &seen);
    if (why_not) return skipped("%s", why_not);
    stow_team *team = NULL;
    if (make_working_team(e, &team) != STOW_OK) return skipped("%s", stow_error_message());
    const finding f = try_team(e, team);
    stow_team_destroy(team);
    return f;
}
