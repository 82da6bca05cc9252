/* What a local commit costs a rank, in jobs of up to 10,000 hosts. The tier itself runs, as one
 * rank of a pretended team, and this file answers its calls of MPI. */
#include "local/tier.h"
#include "pretend.h"

#include <string.h>
#include <unistd.h>

enum { RANKS_PER_HOST = 4, MOST_PARTNERS = 64 };

#define SHARE (8 * STOW_MIB)
#define SLACK (32 * STOW_KIB) /* for heads, lists and malloc's caches */

typedef struct cost {
    int64_t partners, messages, sent, received, reductions, gathers, heap;
} cost;

static struct {
    const stow_team *team;
    cost cost;
    int partners[MOST_PARTNERS];
    int64_t heap_before;
    void *inbox;
    int inbox_bytes;
} seen;

static void note_heap(void) {
    seen.cost.heap = stow_max64(seen.cost.heap, heap_bytes() - seen.heap_before);
}

static void note_partner(int rank) {
    for (int i = 0; i < seen.cost.partners; i++)
        if (seen.partners[i] == rank) return;
    assert_true(seen.cost.partners < MOST_PARTNERS);
    seen.partners[seen.cost.partners++] = rank;
}

/* The other ranks say what this one says, but for which host they are on. */
/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name, misc-unused-parameters) */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-parameter"
int MPI_Allreduce(const void *in, void *out, int count, MPI_Datatype type, MPI_Op op,
                  MPI_Comm comm) {
    seen.cost.reductions++;
    note_heap();
    return MPI_SUCCESS;
}

int MPI_Allgather(const void *in, int in_count, MPI_Datatype in_type, void *out, int bytes,
                  MPI_Datatype type, MPI_Comm comm) {
    assert_int_equal(bytes, sizeof(int));
    for (int rank = 0; rank < seen.team->size; rank++)
        ((int *)out)[rank] = rank - rank % RANKS_PER_HOST;
    seen.cost.gathers++;
    note_heap();
    return MPI_SUCCESS;
}

int MPI_Irecv(void *data, int bytes, MPI_Datatype type, int from, int tag, MPI_Comm comm,
              MPI_Request *request) {
    note_partner(from);
    seen.cost.received += bytes;
    seen.inbox = memset(data, 0, (size_t)bytes);
    seen.inbox_bytes = bytes;
    return MPI_SUCCESS;
}

int MPI_Isend(const void *data, int bytes, MPI_Datatype type, int to, int tag, MPI_Comm comm,
              MPI_Request *request) {
    note_partner(to);
    note_heap();
    seen.cost.messages++;
    seen.cost.sent += bytes;
    if (seen.inbox_bytes == bytes) memcpy(seen.inbox, data, (size_t)bytes);
    return MPI_SUCCESS;
}

int MPI_Wait(MPI_Request *request, MPI_Status *status) {
    seen.inbox_bytes = 0;
    return MPI_SUCCESS;
}
#pragma GCC diagnostic pop
/* NOLINTEND(readability-inconsistent-declaration-parameter-name, misc-unused-parameters) */

static void keep_larger(cost *most, cost c) {
    *most = (cost){stow_max64(most->partners, c.partners),
                   stow_max64(most->messages, c.messages),
                   stow_max64(most->sent, c.sent),
                   stow_max64(most->received, c.received),
                   stow_max64(most->reductions, c.reductions),
                   stow_max64(most->gathers, c.gathers),
                   stow_max64(most->heap, c.heap)};
}

static cost commit(stow_tier *tier, stow_array *array) {
    memset(&seen, 0, sizeof seen);
    seen.team = tier->team;
    seen.heap_before = heap_bytes();
    assert_ok(stow_tier_store(tier, (stow_local_id){1, 0, tier->team->size}, &array, 1));
    return seen.cost;
}

typedef struct costs {
    cost first, later;
} costs;

static void run_on(stow_team *team, int host, stow_array *array, costs *most) {
    char root[] = "local-XXXXXX";
    int ranks[RANKS_PER_HOST];
    for (int i = 0; i < RANKS_PER_HOST; i++) ranks[i] = host * RANKS_PER_HOST + i;
    team->rank = ranks[0];
    team->host_ranks = ranks;
    team->host_size = RANKS_PER_HOST;
    stow_tier tier = {.team = team};
    assert_non_null(mkdtemp(root));
    assert_ok(stow_folder_init(&tier.folder, root, 0));
    keep_larger(&most->first, commit(&tier, array));
    keep_larger(&most->later, commit(&tier, array));
    stow_tier_delete(&tier);
    stow_tier_free(&tier);
    team->host_ranks = NULL;
    assert_int_equal(rmdir(root), 0);
}

/* Hosts differ only in the size of their set and their place in it, so one of each kind is run. */
static costs run_job(int hosts, stow_array *array) {
    stow_team team = pretend(hosts * RANKS_PER_HOST, RANKS_PER_HOST);
    team.tag_limit = 32767;
    bool has_run[STOW_SET_HOSTS + 1][STOW_SET_HOSTS] = {0};
    costs most = {0};
    for (int host = 0; host < hosts; host++) {
        const stow_host_span set = stow_set_of(host, hosts);
        assert_in_range(set.end - set.first, 2, STOW_SET_HOSTS);
        bool *is_known = &has_run[set.end - set.first][host - set.first];
        if (!*is_known) run_on(&team, host, array, &most);
        *is_known = true;
    }
    free(team.nodes.node_of);
    return most;
}

static void only_the_first_commit_grows_with_the_job(void **state) {
    (void)state;
    stow_array *array = NULL;
    assert_ok(stow_array_create(NULL, &(stow_spec){STOW_U8, 1, .shape = {SHARE}}, &array));
    int64_t reductions = 0;
    for (int hosts = 10; hosts <= 10000; hosts *= 10) {
        const costs most = run_job(hosts, array);
        const cost c = most.later;
        printf("%5d hosts: %" PRId64 " partners, %" PRId64 " messages, %" PRId64
               " bytes sent, %" PRId64 " received, %" PRId64 " reductions, %" PRId64
               " KiB of heap\n",
               hosts, c.partners, c.messages, c.sent, c.received, c.reductions, c.heap / STOW_KIB);
        assert_in_range(c.partners, 1, STOW_SET_HOSTS - 1);
        /* Each partner gets the piece's size, and a last slice that is short. */
        assert_in_range(c.messages, 1, SHARE / STOW_SLICE_BYTES + 2 * c.partners);
        assert_in_range(c.sent, SHARE, SHARE + SLACK);
        assert_in_range(c.received, SHARE, SHARE + SLACK);
        assert_true(c.heap <= 3 * STOW_SLICE_BYTES + SLACK);
        if (!reductions) reductions = c.reductions;
        assert_int_equal(c.reductions, reductions);
        assert_int_equal(c.gathers, 0);
        assert_int_equal(most.first.gathers, 1); /* of an int from each rank */
    }
    stow_array_destroy(array);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(only_the_first_commit_grows_with_the_job)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
