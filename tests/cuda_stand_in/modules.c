/* Modules of PTX, and launches. A module has one function, whose handle is its program. */
#include "ptx.h"

#include <stdlib.h>
#include <string.h>

EXPORT(cuModuleLoadData, void **, const void *)
EXPORT(cuModuleGetFunction, void **, void *, const char *)
EXPORT(cuModuleUnload, void *)
EXPORT(cuLaunchKernel, void *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
       void *, void **, void **)

enum { MOST_BLOCK_THREADS = 1024 };

typedef struct module {
    struct module *next;
    gpu *owner;
    int64_t queued_launches;
    program code;
} module;

static module *modules;

static module **link_to(const void *handle, bool is_function) {
    module **link = &modules;
    while (*link && handle != (is_function ? (void *)&(*link)->code : *link)) link = &(*link)->next;
    if (!*link) die("%p is not a %s", handle, is_function ? "function" : "module");
    if ((*link)->owner != current_gpu()) die("the module is another context's");
    return link;
}

int cuModuleLoadData(void **handle, const void *image) {
    BEGIN_CALL(NEEDS_CONTEXT);
    module *m = allocate_or_die(sizeof *m);
    parse_ptx(image, &m->code);
    m->owner = current_gpu();
    m->next = modules;
    *handle = modules = m;
    return SUCCESS;
}

int cuModuleGetFunction(void **function, void *handle, const char *name) {
    BEGIN_CALL(NEEDS_CONTEXT);
    module *m = *link_to(handle, false);
    if (strcmp(m->code.entry, name) != 0) return NOT_FOUND;
    *function = &m->code;
    return SUCCESS;
}

int cuModuleUnload(void *handle) {
    BEGIN_CALL(NEEDS_CONTEXT);
    module **link = link_to(handle, false), *m = *link;
    if (m->queued_launches > 0) die("queued work still uses the module");
    *link = m->next;
    free(m);
    return SUCCESS;
}

typedef struct job {
    module *home;
    launch what;
} job;

static void run_job(void *payload) {
    job *j = payload;
    run_ptx(&j->what);
    j->home->queued_launches--;
}

/* The arguments are copied at once, as the driver does. */
static void take_arguments(launch *l, void **arguments) {
    for (int i = 0, used = 0; i < l->code->parameter_count; i++) {
        memcpy(&l->arguments[i], arguments[i], sizeof l->arguments[i]);
        block *b = block_at(l->arguments[i]);
        if (!b || b->owner != current_gpu()) continue;
        if (used == MOST_USES) die("a kernel may have %d buffers at most", MOST_USES);
        l->buffers[used++] = b;
    }
}

int cuLaunchKernel(void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                   unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                   void *stream, void **arguments, void **extra) {
    BEGIN_CALL(NEEDS_CONTEXT);
    module *m = *link_to(function, true);
    if (grid_y != 1 || grid_z != 1 || block_y != 1 || block_z != 1 || shared_bytes > 0 || extra)
        die("only a line of blocks and of threads is imitated, with no shared memory or extras");
    if (grid_x < 1 || grid_x > INT32_MAX || block_x < 1 || block_x > MOST_BLOCK_THREADS)
        return refuse(INVALID_VALUE, "%u blocks of %u threads are out of range", grid_x, block_x);
    job j = {m, {.code = &m->code, .blocks = grid_x, .block_threads = block_x}};
    take_arguments(&j.what, arguments);
    task what = {.run = run_job, .payload = &j, .payload_bytes = sizeof j};
    memcpy(what.uses, j.what.buffers, sizeof what.uses);
    m->queued_launches++;
    return enqueue(stream, what);
}
