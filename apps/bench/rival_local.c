/* Checkpoints in each host's own directory, as SCR takes them: every rank writes a new file, and
 * deletes its old one once all have done so. A partner on the next host may keep a copy. */
#include "contender.h"
#include "pattern.h"
#include "scratch.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { WRITING, RESERVING, MAPPING };
enum { PIECE_BYTES = 1 << 20 };

/* The file for one rank's slab. */
typedef struct copy {
    int owner, file;
    size_t bytes;
    char *mapping; /* or NULL */
    char *inbox;   /* for a piece from another rank */
} copy;

typedef struct checkpoint {
    work work; /* a copy, whose edition numbers the files */
    path directory;
    stow_view slab;
    int partner, count;
    copy *copies;          /* this rank's own, then those that it keeps for others */
    MPI_Request *requests; /* for each: the first sends, and the others receive */
    size_t longest;
} checkpoint;

/* The rank at the same position on the next node, counting round if that has fewer. */
static int partner_of(const work *w, int rank) {
    const int node = stow_team_node_of(w->team, rank);
    const int next = (node + 1) % stow_team_node_count(w->team);
    int position = 0;
    for (int r = 0; r < rank; r++) position += stow_team_node_of(w->team, r) == node;
    for (int r = 0;; r = (r + 1) % w->ranks)
        if (stow_team_node_of(w->team, r) == next && position-- == 0) return r;
}

static stow_view slab_of(work w, int rank) {
    w.rank = rank;
    return slab_view(&w, w.cut_axis);
}

static void keep(checkpoint *s, int owner) {
    const size_t bytes = slab_bytes(slab_of(s->work, owner));
    s->copies[s->count++] = (copy){owner, .bytes = bytes, .inbox = allocate(PIECE_BYTES)};
    if (bytes > s->longest) s->longest = bytes;
}

static void *setup_alone(const work *w) {
    checkpoint *s = allocate(sizeof *s);
    *s = (checkpoint){*w,
                      scratch_local(w),
                      slab_allocate(w, w->cut_axis),
                      MPI_PROC_NULL,
                      .copies = allocate((size_t)w->ranks * sizeof(copy)),
                      .requests = allocate((size_t)w->ranks * sizeof(MPI_Request))};
    keep(s, w->rank);
    return s;
}

static void *setup_with_partner(const work *w) {
    checkpoint *s = setup_alone(w);
    s->partner = partner_of(w, w->rank);
    for (int rank = 0; rank < w->ranks; rank++)
        if (partner_of(w, rank) == w->rank) keep(s, rank);
    return s;
}

static void prepare(void *state) {
    checkpoint *s = state;
    s->work.edition++;
    pattern_fill(&s->work, s->slab);
}

static path path_of(const checkpoint *s, const copy *c, int edition) {
    path p;
    REQUIRE(snprintf(p.text, PATH_MAX, "%s/%d-at-%d.%d", s->directory.text, c->owner, s->work.rank,
                     edition) < PATH_MAX);
    return p;
}

static void create(const checkpoint *s, copy *c, int variant) {
    c->file = open(path_of(s, c, s->work.edition).text, O_RDWR | O_CREAT | O_EXCL, 0600);
    REQUIRE(c->file >= 0);
    if (variant != WRITING) REQUIRE(posix_fallocate(c->file, 0, (off_t)c->bytes) == 0);
    c->mapping = variant == MAPPING ? mmap(NULL, c->bytes, PROT_READ | PROT_WRITE,
                                           MAP_SHARED | MAP_POPULATE, c->file, 0)
                                    : NULL;
    REQUIRE(c->mapping != MAP_FAILED);
}

static void put(const copy *c, size_t at, const char *data, size_t bytes) {
    if (c->mapping) {
        memcpy(c->mapping + at, data, bytes);
        return;
    }
    for (size_t done = 0; done < bytes;) {
        const ssize_t more = pwrite(c->file, data + done, bytes - done, (off_t)(at + done));
        REQUIRE(more > 0);
        done += (size_t)more;
    }
}

static size_t piece_bytes(const copy *c, size_t at) {
    return at >= c->bytes ? 0 : c->bytes - at < PIECE_BYTES ? c->bytes - at : PIECE_BYTES;
}

/* It writes its own piece while the others travel. A mapped file receives in place. */
static void trade_piece(const checkpoint *s, size_t at) {
    const size_t own = piece_bytes(s->copies, at);
    const char *cells = (char *)s->slab.data + (own ? at : 0);
    for (int i = 1; i < s->count; i++) {
        const copy *c = &s->copies[i];
        const size_t bytes = piece_bytes(c, at);
        MPI_Irecv(c->mapping && bytes ? c->mapping + at : c->inbox, (int)bytes, MPI_BYTE,
                  bytes ? c->owner : MPI_PROC_NULL, 0, s->work.comm, &s->requests[i]);
    }
    MPI_Isend(cells, (int)own, MPI_BYTE, own ? s->partner : MPI_PROC_NULL, 0, s->work.comm,
              s->requests);
    if (own) put(s->copies, at, cells, own);
    MPI_Waitall(s->count, s->requests, MPI_STATUSES_IGNORE);
    for (const copy *c = s->copies + 1; c < s->copies + s->count; c++)
        if (!c->mapping) put(c, at, c->inbox, piece_bytes(c, at));
}

static void run(void *state, int variant) {
    checkpoint *s = state;
    copy *const end = s->copies + s->count;
    for (copy *c = s->copies; c < end; c++) create(s, c, variant);
    if (s->partner == MPI_PROC_NULL)
        put(s->copies, 0, s->slab.data, s->copies->bytes);
    else
        for (size_t at = 0; at < s->longest; at += PIECE_BYTES) trade_piece(s, at);
    for (const copy *c = s->copies; c < end; c++) {
        if (c->mapping) REQUIRE(munmap(c->mapping, c->bytes) == 0);
        REQUIRE(close(c->file) == 0);
    }
    MPI_Barrier(s->work.comm);
    for (const copy *c = s->copies; c < end && s->work.edition > 1; c++)
        REQUIRE(unlink(path_of(s, c, s->work.edition - 1).text) == 0);
}

static bool is_intact(const checkpoint *s, const copy *c) {
    const int file = open(path_of(s, c, s->work.edition).text, O_RDONLY);
    REQUIRE(file >= 0);
    const bool is_whole = lseek(file, 0, SEEK_END) == (off_t)c->bytes;
    stow_view slab = slab_of(s->work, c->owner);
    slab.data = mmap(NULL, c->bytes, PROT_READ, MAP_SHARED | MAP_POPULATE, file, 0);
    REQUIRE(slab.data != MAP_FAILED);
    const bool matches = is_whole && pattern_matches(&s->work, slab);
    munmap(slab.data, c->bytes);
    close(file);
    return matches;
}

static bool check(void *state) {
    const checkpoint *s = state;
    for (int i = 0; i < s->count; i++)
        if (!is_intact(s, &s->copies[i])) return false;
    return true;
}

/* The files go with the directory. */
static void teardown(void *state) {
    checkpoint *s = state;
    for (int i = 0; i < s->count; i++) free(s->copies[i].inbox);
    free(s->copies);
    free(s->requests);
    free(s->slab.data);
    free(s);
}

#define VARIANTS                                                                                   \
    { "pwrite", "fallocate and pwrite", "fallocate and mmap" }

const contender local_files = {
    .library = &kernel_library,
    .variants = VARIANTS,
    .setup = setup_alone,
    .prepare = prepare,
    .run = run,
    .check = check,
    .teardown = teardown,
};

const contender local_files_with_partner = {
    .library = &kernel_library,
    .variants = VARIANTS,
    .setup = setup_with_partner,
    .prepare = prepare,
    .run = run,
    .check = check,
    .teardown = teardown,
};
