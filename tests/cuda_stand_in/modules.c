/* Modules of PTX, and launches. A function's handle is its kernel. */
#include "ptx.h"

#include <stdlib.h>
#include <string.h>

typedef struct module {
    struct module *next;
    gpu *owner;
    int64_t queued_launches;
    program code;
} module;

static module *modules;

static bool has_function(const module *m, const void *handle) {
    const kernel *k = m->code.kernels;
    while (k && k != handle) k = k->next;
    return k;
}

static module **link_to(const void *handle, bool is_function) {
    module **link = &modules;
    while (*link && !(is_function ? has_function(*link, handle) : *link == handle))
        link = &(*link)->next;
    if (!*link) die("%p is not a %s", handle, is_function ? "function" : "module");
    return link;
}

static module **current_link_to(const void *handle, bool is_function) {
    module **link = link_to(handle, is_function);
    if ((*link)->owner != current_gpu()) die("the module is another context's");
    return link;
}

int cuModuleLoadData(void **handle, const void *image) {
    BEGIN_CALL(NEEDS_CONTEXT);
    module *m = allocate_or_die(sizeof *m);
    *m = (module){.next = modules, .owner = current_gpu(), .code = parse_ptx(image)};
    *handle = modules = m;
    return SUCCESS;
}

int cuModuleGetFunction(void **function, void *handle, const char *name) {
    BEGIN_CALL(NEEDS_CONTEXT);
    kernel *k = (*current_link_to(handle, false))->code.kernels;
    while (k && strcmp(k->name, name) != 0) k = k->next;
    if (!k) return NOT_FOUND;
    *function = k;
    return SUCCESS;
}

int cuModuleUnload(void *handle) {
    BEGIN_CALL(NEEDS_CONTEXT);
    module **link = current_link_to(handle, false), *m = *link;
    if (m->queued_launches > 0) die("queued work still uses the module");
    *link = m->next;
    free_ptx(m->code);
    free(m);
    return SUCCESS;
}

static void run_launch(void *payload) {
    const launch *l = payload;
    run_ptx(l);
    (*link_to(l->code, true))->queued_launches--;
}

/* The arguments are copied at once, as the driver does. Any of 64 bits may be a pointer; one inside
 * a struct or a table is checked only when the kernel follows it. */
static void take_arguments(launch *l, void **arguments, task *what) {
    char *to = l->arguments;
    for (int i = 0, used = 0; i < l->code->parameter_count; i++) {
        const variable *v = l->code->variables[i];
        stow_cu_address address = 0;
        to = mempcpy(to, arguments[i], v->bytes);
        if (v->bytes == sizeof address && !v->is_array) memcpy(&address, arguments[i], v->bytes);
        block *b = address ? block_at(address) : NULL;
        if (!b) continue;
        if (used == MOST_USES) die("a kernel may have %d buffers at most", MOST_USES);
        what->uses[used++] = b;
    }
}

int cuLaunchKernel(void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                   unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                   void *stream, void **arguments, void **extra) {
    BEGIN_CALL(NEEDS_CONTEXT);
    module *m = *current_link_to(function, true);
    const kernel *k = function;
    if (grid_y != 1 || grid_z != 1 || block_y != 1 || block_z != 1 || shared_bytes > 0 || extra)
        die("only a line of blocks and of threads is imitated, with no dynamic memory or extras");
    if (grid_x < 1 || grid_x > INT32_MAX || block_x < 1 || block_x > MOST_BLOCK_THREADS ||
        block_x > k->most_threads)
        return refuse(INVALID_VALUE, "%u blocks of %u threads are out of range", grid_x, block_x);
    size_t bytes = sizeof(launch);
    for (int i = 0; i < k->parameter_count; i++) bytes += k->variables[i]->bytes;
    launch *l = allocate_or_die(bytes);
    *l = (launch){.code = k, .device = *current_gpu(), .blocks = grid_x, .block_threads = block_x};
    task what = {.run = run_launch, .payload = l, .payload_bytes = bytes};
    take_arguments(l, arguments, &what);
    m->queued_launches++;
    counts.launches++;
    int result = enqueue(stream, what);
    free(l);
    return result;
}
