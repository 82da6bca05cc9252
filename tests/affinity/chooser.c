/* usage: affinity_chooser [bind] [twice] [devices=LIST] [xml=FILE]
 *
 * Chooses the team's devices. Each rank writes what came of it to rank-N.txt, a line for each of:
 * the status, its CPUs afterwards, its devices as ORDINAL@PCI, and the message. */
#include <sched.h>
#include <stdio.h>
#include <stowage/on_devices.h>
#include <string.h>

static void report(FILE *to, const stow_team *team, stow_status status) {
    fprintf(to, "%d\n", (int)status);
    cpu_set_t cpus;
    sched_getaffinity(0, sizeof cpus, &cpus);
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &cpus)) fprintf(to, "%d ", cpu);
    fputc('\n', to);
    const stow_device_list *own = stow_team_devices(team);
    for (int i = 0; i < own->count; i++) {
        const stow_device_info *info = stow_device_info_of(own->devices[i]);
        fprintf(to, "%d@%s ", info->ordinal, info->pci);
    }
    fprintf(to, "\n%s\n", status == STOW_OK ? "" : stow_error_message());
}

int main(int argc, char **argv) {
    stow_affinity_options options = {0};
    bool twice = false;
    for (int i = 1; i < argc; i++) {
        options.bind |= strcmp(argv[i], "bind") == 0;
        twice |= strcmp(argv[i], "twice") == 0;
        if (strncmp(argv[i], "devices=", 8) == 0) options.devices = argv[i] + 8;
        if (strncmp(argv[i], "xml=", 4) == 0) options.xml = argv[i] + 4;
    }
    MPI_Init(&argc, &argv);
    stow_team *team = NULL;
    if (stow_team_create(MPI_COMM_WORLD, NULL, &team) != STOW_OK) MPI_Abort(MPI_COMM_WORLD, 1);
    stow_status status = stow_team_choose_devices(team, &options);
    if (twice && status == STOW_OK) status = stow_team_choose_devices(team, NULL);
    char name[32];
    snprintf(name, sizeof name, "rank-%d.txt", stow_team_rank(team));
    FILE *file = fopen(name, "w");
    if (!file) return MPI_Abort(MPI_COMM_WORLD, 1);
    report(file, team, status);
    fclose(file);
    stow_team_destroy(team);
    MPI_Finalize();
    return 0;
}
