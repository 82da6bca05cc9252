/* stowage topo: shows which rank gets which device, for a job or for ranks that flags describe. */
#include "commands/commands.h"
#include "hosts/hosts.h"
#include "output/say.h"

#include <stowage/on_devices.h>
#include <string.h>
#include <sys/utsname.h>

_Static_assert(STOW_MAX_NODE_RANKS == 1024, "the complaint about --ranks names it");

static int read_options(const arguments *given, stow_affinity_options *options) {
    *options = (stow_affinity_options){.devices = flag_text(&given->line, "devices"),
                                       .xml = flag_text(&given->line, "xml"),
                                       .ranks = (int)flag_whole(&given->line, "ranks", 0),
                                       .cpus = flag_text(&given->line, "cpus"),
                                       .bindings = flag_text(&given->line, "bindings"),
                                       .visible = flag_text(&given->line, "visible")};
    if (!flag_text(&given->line, "backend")) return 0;
    if (options->xml)
        return misuse(given, "--backend does not go with --xml, which asks no driver");
    options->backend = flag_whole(&given->line, "backend", 0) == 0 ? STOW_CUDA : STOW_OPENCL;
    return 0;
}

static char *pack_this_host(const stow_affinity *plan, size_t *size) {
    struct utsname system;
    return pack_host(uname(&system) == 0 && *system.nodename ? system.nodename : "localhost", plan,
                     size);
}

static void show(const arguments *given, const char *bytes, size_t size) {
    hosts all = unpack_hosts(bytes, size);
    if (given->json)
        json_hosts(&all);
    else
        draw_hosts(&all, flag_text(&given->line, "xml"));
    free_hosts(&all);
}

static int show_plan(const arguments *given, const stow_affinity_options *options) {
    stow_affinity *plan = NULL;
    stow_status status = stow_affinity_plan(options, &plan);
    if (status == STOW_ERR_ARGUMENT) return misuse(given, "%s", stow_error_message());
    if (!succeeded(status)) return EXIT_FAILURE;
    size_t size = 0;
    char *bytes = options->xml ? pack_host(NULL, plan, &size) : pack_this_host(plan, &size);
    show(given, bytes, size);
    free(bytes);
    /* The plan then has hwloc's devices, which a job here could not use. */
    if (!options->xml && stow_devices_find(options->backend, &(stow_device_list){0}) != STOW_OK)
        note("%s", stow_error_message());
    stow_affinity_destroy(plan);
    return EXIT_SUCCESS;
}

/* Each host's first rank sends its plan to rank 0. */
static void show_hosts(const arguments *given, const stow_team *team, const stow_affinity *plan) {
    const int rank = stow_team_rank(team), ranks = rank == 0 ? stow_team_size(team) : 0;
    size_t size = 0;
    char *own = stow_affinity_rank(plan, 0)->rank == rank ? pack_this_host(plan, &size) : NULL;
    int *sizes = zeroed(ranks, sizeof *sizes), *starts = zeroed(ranks + 1, sizeof *starts);
    MPI_Gather(&(int){(int)size}, 1, MPI_INT, sizes, 1, MPI_INT, 0, MPI_COMM_WORLD);
    for (int r = 0; r < ranks; r++) starts[r + 1] = starts[r] + sizes[r];
    char *all = zeroed(starts[ranks], 1);
    MPI_Gatherv(own, (int)size, MPI_BYTE, all, sizes, starts, MPI_BYTE, 0, MPI_COMM_WORLD);
    if (rank == 0) show(given, all, (size_t)starts[ranks]);
    free(all);
    free(starts);
    free(sizes);
    free(own);
}

/* Only rank 0 speaks or fails, since a launcher ends the job when any rank fails. */
static int show_job(const arguments *given, const stow_affinity_options *options) {
    int rank = 0;
    stow_team *team = NULL;
    stow_affinity *plan = NULL;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    stow_status status = stow_team_create(MPI_COMM_WORLD, NULL, &team);
    if (status == STOW_OK) status = stow_team_plan_devices(team, options, &plan);
    if (status == STOW_OK) show_hosts(given, team, plan);
    if (rank == 0) succeeded(status);
    stow_affinity_destroy(plan);
    stow_team_destroy(team);
    MPI_Finalize();
    if (rank != 0) exit(EXIT_SUCCESS);
    return status == STOW_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int run(const arguments *given) {
    stow_affinity_options options = {0};
    if (read_options(given, &options) != 0) return EXIT_USAGE;
    if (options.xml || options.ranks || options.cpus || options.bindings || options.visible)
        return show_plan(given, &options);
    if (getenv("OMPI_COMM_WORLD_RANK") || getenv("PMIX_RANK") || getenv("PMI_RANK"))
        return show_job(given, &options);
    const char *tasks = getenv("SLURM_STEP_NUM_TASKS");
    if (tasks && strcmp(tasks, "1") != 0)
        note("srun has not set up MPI, so each task plans alone; try srun --mpi=pmix");
    return show_plan(given, &options);
}

const command topo_command = {
    .name = "topo",
    .summary = "draw a node, and which rank gets which device",
    .usage = "[--devices LIST] [--backend NAME] [--json]\n"
             "[--xml FILE] [--ranks N] [--cpus CPUS] [--bindings LIST] [--visible LIST] ...\n",
    .description = "Draws packages, NUMA nodes, devices and ranks, and flags a rank that is far "
                   "from its device.\n"
                   "Under mpirun or srun the first form shows the job's ranks as they are bound, "
                   "on each host.\n"
                   "Otherwise it plans, and needs no MPI and no driver. CUDA_VISIBLE_DEVICES and "
                   "its kin count.\n"
                   "CPUS is such as 0-7,64-71. A device is a number, a PCI id, or GPU- and the "
                   "start of a UUID.\n",
    .examples = "  stowage topo\n"
                "  mpirun -n 4 --bind-to numa stowage topo\n"
                "  stowage topo --xml node.xml --ranks 8 --json\n"
                "  stowage topo --xml node.xml --bindings '0-7;8-15' --visible '0,1;2,3'\n",
    .flags = {{"xml", AS_TYPED, "FILE",
               .help = "plan for the machine that `lstopo FILE.xml` described"},
              {"ranks", AS_COUNT, "N",
               .help = "plan for N ranks on the node; by default one for each device",
               .needs = "a number from 1 to 1024", .least = 1, .most = STOW_MAX_NODE_RANKS},
              {"cpus", AS_LIST, "CPUS", .help = "the CPUs that the job may use"},
              {"bindings", AS_LIST, "LIST",
               .help = "each rank's CPUs, as '0-7;8-15'; by default none is bound"},
              {"visible", AS_LIST, "LIST",
               .help = "the devices that each rank can see, as '0;1' for --gpus-per-task=1"},
              {"devices", AS_LIST, "LIST",
               .help = "deal out only 0,2, or give ranks exactly '1;0;2,3'; as $STOW_DEVICES"},
              {"backend", AS_CHOICE, "NAME", .help = "cuda or opencl; as $STOW_BACKEND",
               .needs = "cuda or opencl", .choices = "cuda|opencl"},
              JSON_FLAG},
    .run = run,
};
