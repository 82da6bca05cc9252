/* Makes shelves for the tests of the command, as shelves.py tells it to:
 *     command_shelver SHELF KEEP GENERATION [VERB ARGUMENT...]... */
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <stowage/stowage.h>
#include <string.h>

enum { MOST_ARRAYS = 64 };

static stow_shelf *shelf;
static stow_array *arrays[MOST_ARRAYS];
static int array_count;
static int64_t step;
static double moment;
static stow_commit_options options;

static void need(bool condition, const char *what) {
    if (condition) return;
    fprintf(stderr, "command_shelver: bad %s\n", what);
    exit(EXIT_FAILURE);
}

static int64_t integer(const char *word) { return strtoll(word, NULL, 10); }

static stow_dtype dtype_named(const char *name) {
    stow_dtype dtype = STOW_BOOL;
    while (dtype < STOW_OPAQUE && strcmp(stow_dtype_name(dtype), name) != 0) dtype++;
    return dtype;
}

/* Numbers with spaces between them. Returns how many there were. */
static int read_list(char *word, double *numbers) {
    int count = 0;
    while (*word && count < STOW_MAX_DIMS) numbers[count++] = strtod(word, &word);
    return count;
}

/* Returns the bytes read. */
static int64_t read_file(const char *path, void *data, int64_t most) {
    FILE *file = fopen(path, "rb");
    need(file, path);
    int64_t bytes = most > 0 ? (int64_t)fread(data, 1, (size_t)most, file) : 0;
    fclose(file);
    return bytes;
}

/* NAME DTYPE ITEMSIZE C|F SHAPE FILE */
static void add_array(char **words) {
    double shape[STOW_MAX_DIMS];
    stow_spec spec = {.dtype = dtype_named(words[1]),
                      .itemsize = integer(words[2]),
                      .order = *words[3] == 'F' ? STOW_COLUMN_MAJOR : STOW_ROW_MAJOR,
                      .ndim = read_list(words[4], shape),
                      .memory = STOW_MEMORY_PRIVATE};
    for (int a = 0; a < spec.ndim; a++) spec.shape[a] = (int64_t)shape[a];
    need(array_count < MOST_ARRAYS, "number of arrays");
    if (stow_shelf_has(shelf, words[0])) STOW_CHECK(stow_shelf_remove(shelf, words[0]));
    STOW_CHECK(stow_shelf_array(shelf, words[0], &spec, &arrays[array_count]));
    stow_view cells = stow_array_local(arrays[array_count++]);
    int64_t bytes = stow_view_count(&cells) * cells.itemsize;
    need(read_file(words[5], cells.data, bytes) == bytes, words[5]);
}

/* NAME KEY DTYPE FILE */
static void set_attr(char **words) {
    static double data[STOW_MAX_ATTR_BYTES / sizeof(double)];
    stow_dtype dtype = dtype_named(words[2]);
    int64_t count = read_file(words[3], data, sizeof data) / stow_dtype_size(dtype);
    STOW_CHECK(stow_shelf_set_attr(shelf, words[0], words[1], dtype, count, data));
}

/* NAME ORIGIN SPACING COMPONENT_AXIS|-1 */
static void set_geometry(char **words) {
    stow_geometry geometry = {.has_components = integer(words[3]) >= 0};
    if (geometry.has_components) geometry.component_axis = (int)integer(words[3]);
    read_list(words[1], geometry.origin);
    read_list(words[2], geometry.spacing);
    STOW_CHECK(stow_shelf_set_geometry(shelf, words[0], &geometry));
}

static void set_text(char **words) {
    STOW_CHECK(stow_shelf_set_text(shelf, words[0], words[1], words[2]));
}

static void set_kind(char **words) { STOW_CHECK(stow_shelf_set_kind(shelf, words[0], words[1])); }

static void mark_steady(char **words) { STOW_CHECK(stow_shelf_set_steady(shelf, words[0])); }

/* STEP|- TIME|- PINNED */
static void commit(char **words) {
    step = integer(words[0]);
    moment = strtod(words[1], NULL);
    options = (stow_commit_options){.step = strcmp(words[0], "-") != 0 ? &step : NULL,
                                    .time = strcmp(words[1], "-") != 0 ? &moment : NULL,
                                    .pinned = integer(words[2]) != 0};
    STOW_CHECK(stow_shelf_commit_with(shelf, &options));
}

/* MILLISECONDS|-1: says that it runs, and commits again at that interval until its stdin ends. */
static void keep_running(char **words) {
    puts("running");
    fflush(stdout);
    while (poll(&(struct pollfd){.events = POLLIN}, 1, (int)integer(words[0])) == 0) {
        step++;
        STOW_CHECK(stow_shelf_commit_with(shelf, &options));
    }
}

static const struct verb {
    const char *name;
    int arguments;
    void (*act)(char **words);
} verbs[] = {{"array", 6, add_array},       {"attr", 4, set_attr},    {"text", 3, set_text},
             {"geometry", 4, set_geometry}, {"kind", 2, set_kind},    {"steady", 1, mark_steady},
             {"commit", 3, commit},         {"run", 1, keep_running}, {NULL, 0, NULL}};

int main(int argc, char **argv) {
    need(argc >= 4, "usage");
    stow_shelf_options opening = {.keep = integer(argv[2]), .generation = integer(argv[3])};
    if (opening.generation < 0)
        opening = (stow_shelf_options){.keep = opening.keep, .afresh = true};
    STOW_CHECK(stow_shelf_open(NULL, argv[1], &opening, &shelf));
    for (int at = 4; at < argc;) {
        const struct verb *verb = verbs;
        while (verb->name && strcmp(verb->name, argv[at]) != 0) verb++;
        need(verb->name && at + verb->arguments < argc, argv[at]);
        verb->act(argv + at + 1);
        at += 1 + verb->arguments;
    }
    STOW_CHECK(stow_shelf_close(shelf));
    while (array_count > 0) stow_array_destroy(arrays[--array_count]);
    return EXIT_SUCCESS;
}
