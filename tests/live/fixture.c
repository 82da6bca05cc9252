#include "live/fixture.h"

#include <stdio.h>
#include <stdlib.h>

simulation start_simulation(stow_team *team) {
    stow_spec spec = {.dtype = STOW_I64, .ndim = 1, .shape = {MARKED_WORDS}};
    simulation s = {.array = create_array(team, spec)};
    assert_ok(stow_publisher_create(s.array, "u", NULL, &s.publisher));
    return s;
}

void advance(simulation *s, int64_t steps) {
    for (; steps > 0; steps--) {
        stow_view mine = stow_array_local(s->array);
        s->step++;
        for (int64_t i = 0; i < mine.shape[0]; i++) STOW_AT(int64_t, mine, i) = s->step;
        assert_ok(stow_publisher_offer(s->publisher, s->step));
    }
}

void end_simulation(simulation *s) {
    stow_publisher_destroy(s->publisher);
    stow_array_destroy(s->array);
    *s = (simulation){0};
}

stow_viewer *attach_viewer(const char *name) {
    stow_viewer *viewer = NULL;
    assert_ok(stow_viewer_attach(name, NULL, &viewer));
    return viewer;
}

stow_status try_viewing(const char *name) {
    stow_viewer *viewer = (stow_viewer *)&viewer;
    stow_status status = stow_viewer_attach(name, NULL, &viewer);
    assert_true((status == STOW_OK) == (viewer != NULL));
    stow_viewer_close(viewer);
    return status;
}

stow_status look(stow_viewer *viewer, double timeout, int64_t *step) {
    int64_t words[MARKED_WORDS] = {0}, got = 0;
    stow_view row = {words, STOW_I64, 1, 8, .shape = {MARKED_WORDS}, .strides = {8}};
    stow_status status = stow_viewer_snapshot(viewer, timeout, &got);
    if (status != STOW_OK) return status;
    assert_ok(stow_viewer_read(viewer, NULL, &row));
    assert_int_equal(mark_of(words), got);
    if (step) *step = got;
    return status;
}

static int64_t obey(const char *verb, int64_t number) {
    static simulation s;
    static stow_viewer *viewer;
    if (strcmp(verb, "attach") == 0) return stow_viewer_attach("u", NULL, &viewer);
    if (strcmp(verb, "look") == 0) {
        stow_status status = look(viewer, (double)number, &number);
        return status == STOW_OK ? number : -(int64_t)status;
    }
    if (strcmp(verb, "publish") == 0) {
        s = start_simulation(NULL);
    } else if (strcmp(verb, "advance") == 0) {
        advance(&s, number);
    } else if (strcmp(verb, "withdraw") == 0) {
        end_simulation(&s);
    } else {
        assert_string_equal(verb, "close");
        stow_viewer_close(viewer);
        viewer = NULL;
    }
    return 0;
}

void player(char **words) {
    (void)words;
    tell(&parent, "here");
    while (hear(&parent)) {
        char *rest = parent.line, *verb = strsep(&rest, " ");
        int64_t answer = obey(verb, rest ? strtoll(rest, NULL, 10) : 0);
        tell(&parent, "%" PRId64 " (the last error: %.900s)", answer, stow_error_message());
    }
}

peer start_player(void) {
    peer p = start_peer("player");
    assert_heard(&p, "here");
    return p;
}

int64_t ask(peer *p, const char *order) {
    tell(p, "%s", order);
    return hear_number(p);
}

peer player_after(const char *order) {
    peer p = start_player();
    assert_asked(&p, order, 0);
    return p;
}

MPI_Comm host_of(MPI_Comm comm, int *rank) {
    MPI_Comm host;
    MPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
    MPI_Comm_rank(host, rank);
    return host;
}

void make_host_directories(void) {
    int rank = 0;
    MPI_Comm host = host_of(world.comm, &rank);
    char directory[256] = "";
    if (rank == 0) {
        assert_int_equal(make_shm_directory(NULL), 0);
        snprintf(directory, sizeof directory, "%s", shm_directory());
    }
    MPI_Bcast(directory, sizeof directory, MPI_CHAR, 0, host);
    assert_system(setenv("STOW_SHM_DIR", directory, 1) == 0 && unsetenv("STOW_SHM_NAMESPACE") == 0);
    MPI_Comm_free(&host);
}

void end_host_directories(void) {
    int rank = 0;
    MPI_Comm host = host_of(world.comm, &rank);
    MPI_Barrier(host);
    if (rank == 0) assert_int_equal(end_shm_directory(NULL), 0);
    MPI_Comm_free(&host);
}
