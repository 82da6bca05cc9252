#include "support/crew.h"

#include "support/property.h"
#include "support/random.h"

#include <stdlib.h>

/* Forming a crew costs more than a case, and later cases get to reuse the memory of earlier ones.
 */
enum { CASES_PER_CREW = 8 };

crew world;

static crew current;
static void (*current_property)(const crew *c);

crew form_crew(int colour, stow_team_options options) {
    crew c = {.options = options};
    MPI_Comm_split(MPI_COMM_WORLD, colour, 0, &c.comm);
    if (c.comm == MPI_COMM_NULL) return c;
    MPI_Comm_rank(c.comm, &c.rank);
    MPI_Comm_size(c.comm, &c.size);
    assert_ok(stow_team_create(c.comm, &options, &c.team));
    return c;
}

void disband_crew(crew *c) {
    stow_team_destroy(c->team);
    if (c->size > 0) MPI_Comm_free(&c->comm);
    *c = (crew){0};
}

void start_mpi(void) {
    const int wanted = getenv("STOW_TEST_THREADS") ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE;
    int level = 0;
    MPI_Init_thread(NULL, NULL, wanted, &level);
    assert_true(level >= wanted);
}

int run_on_all_ranks(const struct CMUnitTest *tests, int count) {
    int failures = 0;
    setenv("CMOCKA_TEST_ABORT", "1", 1);
    start_mpi();
    world = form_crew(0, (stow_team_options){0});
    if (world.rank == 0) /* one progress report is enough */
        failures = _cmocka_run_group_tests("tests", tests, (size_t)count, NULL, NULL);
    else
        for (int i = 0; i < count; i++) tests[i].test_func(NULL);
    disband_crew(&world);
    MPI_Finalize();
    return failures;
}

stow_team_options random_team_options(void) {
    static const int64_t message_limits[] = {0, 0, 0, 0, 100, 1021, 4096};
    stow_team_options options = {.max_message_bytes = RANDOM_ITEM(message_limits)};
    if (one_in(2)) options.ranks_per_node = random_between(1, 4);
    return options;
}

bool shares_node(const crew *c, int rank) {
    return stow_team_node_of(c->team, rank) == stow_team_node_of(c->team, c->rank);
}

bool leads_node(const crew *c) {
    for (int rank = 0; rank < c->rank; rank++)
        if (shares_node(c, rank)) return false;
    return true;
}

static void run_crew_case(void) {
    if (current.size == 0 || case_seed() % CASES_PER_CREW == 0) {
        disband_crew(&current);
        random_seed(~(case_seed() / CASES_PER_CREW));
        int colour = world.rank < random_between(1, world.size) || getenv("STOW_TEST_ONE_CREW");
        current = form_crew(colour, random_team_options());
        random_seed(case_seed());
    }
    current_property(&current);
}

void check_crew_property(int cases, void (*property)(const crew *c)) {
    current_property = property;
    check_property(cases, run_crew_case);
    disband_crew(&current);
}
