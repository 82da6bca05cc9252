#include "kernel.h"

enum { BLOCK_THREADS = 256, MOST_BLOCKS = INT32_MAX };

static const char ptx[] = {
#include "diffuse.ptx.inc"
};

/* As in cuda.h. These only lend their types to DRIVER(). */
int cuGetErrorString(int error, const char **text);
int cuCtxPushCurrent_v2(void *context);
int cuCtxPopCurrent_v2(void **context);
int cuModuleLoadData(void **module, const void *image);
int cuModuleGetFunction(void **function, void *module, const char *name);
int cuModuleUnload(void *module);
int cuLaunchKernel(void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                   unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                   void *stream, void **arguments, void **extra);

#define CALL(k, why, name, ...) succeeded(k, why, #name, DRIVER(k, name)(__VA_ARGS__))

static bool succeeded(const kernel *k, trouble *why, const char *name, int result) {
    if (result == 0) return true;
    const char *text = NULL;
    DRIVER(k, cuGetErrorString)(result, &text);
    return explain(why, "%s failed: %s (error %d)", name, text ? text : "unknown error", result);
}

static void leave_context(const kernel *k) { DRIVER(k, cuCtxPopCurrent_v2)(&(void *){NULL}); }

static bool build(kernel *k, trouble *why) {
    if (!CALL(k, why, cuCtxPushCurrent_v2, k->context)) return false;
    bool built = CALL(k, why, cuModuleLoadData, &k->program, ptx) &&
                 CALL(k, why, cuModuleGetFunction, &k->function, k->program, "diffuse");
    leave_context(k);
    return built;
}

static bool launch(const kernel *k, sweep *s, trouble *why) {
    int64_t blocks = (cells_of(s) + BLOCK_THREADS - 1) / BLOCK_THREADS;
    if (blocks > MOST_BLOCKS) return explain(why, "the tile has more cells than a grid");
    void *arguments[2 + SWEEP_NUMBERS] = {&s->u, &s->next};
    for (int i = 0; i < SWEEP_NUMBERS; i++) arguments[2 + i] = &s->numbers[i];
    if (!CALL(k, why, cuCtxPushCurrent_v2, k->context)) return false;
    bool launched = CALL(k, why, cuLaunchKernel, k->function, (unsigned)blocks, 1, 1, BLOCK_THREADS,
                         1, 1, 0, k->queue, arguments, NULL);
    leave_context(k);
    return launched;
}

static void release(kernel *k) {
    if (!k->program || DRIVER(k, cuCtxPushCurrent_v2)(k->context) != 0) return;
    DRIVER(k, cuModuleUnload)(k->program);
    leave_context(k);
}

const kernel_backend cuda_kernels = {build, launch, release};
