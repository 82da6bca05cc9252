/* A data loader, without MPI:
 *     stowage-loader FILE...
 * A file holds n labels of one byte, and then n images of 8 x 8 bytes. A worker reads each file
 * into a pack. The parent merges the packs, and streams batches to a consumer, which totals them.
 */
#include <stdio.h>
#include <stdlib.h>
#include <stowage/stowage.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LABELS, IMAGES, KEYS };
enum { SIDE = 8, BATCH = 32, MOST_FILES = 64, PATIENCE = 60 /* seconds */ };

static const char *const keys[KEYS] = {"labels", "images"};

static void need(bool condition, const char *subject, const char *problem) {
    if (condition) return;
    fprintf(stderr, "stowage-loader: %s %s\n", subject, problem);
    exit(EXIT_FAILURE);
}

static stow_form form_of(int key, int64_t rows) {
    return (stow_form){
        .dtype = STOW_U8, .ndim = key == IMAGES ? 3 : 1, .shape = {rows, SIDE, SIDE}};
}

/* Reads straight into shared memory. Once it is sent, the pack outlives this process. */
static void work(const char *channel_name, const char *path) {
    struct stat about;
    FILE *file = fopen(path, "rb");
    need(file && fstat(fileno(file), &about) == 0, path, "cannot be opened");
    int64_t rows = about.st_size / (1 + SIDE * SIDE);
    stow_form forms[KEYS] = {form_of(LABELS, rows), form_of(IMAGES, rows)};
    stow_pack_entry entries[KEYS] = {{keys[LABELS], 1, .forms = &forms[LABELS]},
                                     {keys[IMAGES], 1, .forms = &forms[IMAGES]}};
    stow_pack *pack;
    STOW_CHECK(stow_pack_lay_out(NULL, KEYS, entries, NULL, &pack));
    for (int key = 0; key < KEYS && rows > 0; key++) {
        stow_view all;
        STOW_CHECK(stow_pack_view(pack, keys[key], 0, &all));
        need(fread(all.data, (size_t)stow_view_count(&all), 1, file) == 1, path, "cannot be read");
    }
    need(fgetc(file) == EOF, path, "has bytes left over");
    STOW_CHECK(stow_pack_ready(pack));

    stow_channel *to_parent;
    STOW_CHECK(stow_channel_attach(channel_name, STOW_SENDER, NULL, &to_parent));
    STOW_CHECK(stow_channel_send_pack(to_parent, pack, 0));
    stow_channel_close(to_parent);
    stow_pack_close(pack);
    fclose(file);
}

/* Borrows each batch where it lies, in the channel's slot. */
static void consume(void) {
    long long batches = 0, images[256] = {0}, sums[256] = {0};
    stow_channel *from[KEYS];
    stow_view labels, pixels;
    stow_status status;
    for (int key = 0; key < KEYS; key++) {
        stow_channel_spec spec = {.largest = form_of(key, BATCH)};
        STOW_CHECK(stow_channel_create(keys[key], STOW_RECEIVER, &spec, NULL, &from[key]));
    }
    while ((status = stow_channel_receive_begin(from[LABELS], PATIENCE, &labels)) == STOW_OK) {
        STOW_CHECK(stow_channel_receive_begin(from[IMAGES], PATIENCE, &pixels));
        for (int64_t row = 0; row < labels.shape[0]; row++) {
            uint8_t label = STOW_AT(uint8_t, labels, row);
            images[label]++;
            for (int i = 0; i < SIDE * SIDE; i++)
                sums[label] += STOW_AT(uint8_t, pixels, row, i / SIDE, i % SIDE);
        }
        for (int key = 0; key < KEYS; key++) STOW_CHECK(stow_channel_receive_end(from[key]));
        batches++;
    }
    if (status != STOW_ERR_CLOSED) STOW_CHECK(status);
    for (int key = 0; key < KEYS; key++) stow_channel_close(from[key]);
    for (int label = 0; label < 256; label++)
        if (images[label])
            printf("label=%d images=%lld sum=%lld\n", label, images[label], sums[label]);
    printf("batches=%lld\n", batches);
}

/* Runs this program again, in another role. */
static pid_t start(const char *role, const char *name, const char *path) {
    pid_t child = fork();
    if (child != 0) return child;
    execl("/proc/self/exe", "stowage-loader", role, name, path, (char *)NULL);
    _exit(EXIT_FAILURE);
}

static bool succeeds(pid_t child) {
    int status;
    return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

static stow_pack *gather(int count, char **paths) {
    stow_channel_spec spec = {.carries_packs = true, .slots = 1};
    stow_channel *from[MOST_FILES];
    pid_t workers[MOST_FILES];
    stow_pack *parts[MOST_FILES], *all;
    bool have_succeeded = true;
    for (int i = 0; i < count; i++) {
        STOW_CHECK(stow_channel_create(NULL, STOW_RECEIVER, &spec, NULL, &from[i]));
        workers[i] = start("--worker", stow_channel_name(from[i]), paths[i]);
    }
    for (int i = 0; i < count; i++) have_succeeded &= succeeds(workers[i]);
    need(have_succeeded, "a worker", "failed");
    for (int i = 0; i < count; i++) {
        STOW_CHECK(stow_channel_receive_pack(from[i], 0, &parts[i]));
        stow_channel_close(from[i]);
    }
    STOW_CHECK(stow_pack_merge("all", count, parts, true, NULL, &all));
    return all;
}

static void stream(const stow_pack *pack) {
    stow_channel *to[KEYS];
    stow_view all[KEYS], batch;
    pid_t consumer = start("--consumer", NULL, NULL);
    for (int key = 0; key < KEYS; key++) {
        STOW_CHECK(stow_channel_attach(keys[key], STOW_SENDER,
                                       &(stow_shm_options){.timeout = PATIENCE}, &to[key]));
        STOW_CHECK(stow_pack_view(pack, keys[key], 0, &all[key]));
    }
    for (int64_t row = 0; row < all[LABELS].shape[0]; row += BATCH) {
        stow_slice rows = stow_range(row, row + BATCH, 1);
        for (int key = 0; key < KEYS; key++) {
            STOW_CHECK(stow_view_slice(&all[key], 1, &rows, &batch));
            STOW_CHECK(stow_channel_send(to[key], &batch, PATIENCE));
        }
    }
    for (int key = 0; key < KEYS; key++) stow_channel_close(to[key]);
    need(succeeds(consumer), "the consumer", "failed");
}

int main(int argc, char **argv) {
    if (argc == 4 && strcmp(argv[1], "--worker") == 0) {
        work(argv[2], argv[3]);
    } else if (argc == 2 && strcmp(argv[1], "--consumer") == 0) {
        consume();
    } else {
        need(argc > 1 && argc - 1 <= MOST_FILES && argv[1][0] != '-', "needs", "1 to 64 files");
        /* The children inherit the namespace, which keeps these names from another loader's. */
        char space[32];
        snprintf(space, sizeof space, "loader-%d", (int)getpid());
        setenv("STOW_SHM_NAMESPACE", space, 1);
        stow_pack *all = gather(argc - 1, argv + 1);
        stream(all);
        stow_pack_close(all);
    }
    return EXIT_SUCCESS;
}
