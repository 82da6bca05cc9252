/* The inside of the stand-in. To add functions, put a file in this folder that declares them with
 * EXPORT, starts each with BEGIN_CALL, and gives its work to enqueue(). */
#ifndef TESTS_CUDA_STAND_IN_DRIVER_H
#define TESTS_CUDA_STAND_IN_DRIVER_H

#include "device/backend/cuda_driver.h"
#include "stand_in.h"

#include <stdbool.h>

#define EXPORT(name, ...) __attribute__((visibility("default"))) int name(__VA_ARGS__);

STOW_CU_FUNCTIONS(EXPORT)
EXPORT(cuCtxGetCurrent, void **)
EXPORT(cuCtxSetCurrent, void *)
EXPORT(cuCtxSynchronize, void)
EXPORT(cuMemAllocManaged, stow_cu_address *, size_t, unsigned)
EXPORT(cuMemcpyDtoDAsync_v2, stow_cu_address, stow_cu_address, size_t, void *)
EXPORT(cuModuleUnload, void *)

enum {
    SUCCESS = 0,
    INVALID_VALUE = 1,
    OUT_OF_MEMORY = 2,
    NOT_INITIALIZED = 3,
    NO_DEVICE = 100,
    INVALID_DEVICE = 101,
    INVALID_CONTEXT = 201,
    PEER_ACCESS_UNSUPPORTED = 217,
    INVALID_HANDLE = 400,
    NOT_FOUND = 500,
    NOT_READY = 600,
    PEER_ACCESS_ALREADY_ENABLED = 704,
    NOT_SUPPORTED = 801,
    UNKNOWN = 999
};

/* Calls. One lock is held from BEGIN_CALL until the function returns, and so while work runs.
 * Only a question to another process lets go of it. */
typedef enum need { NEEDS_NOTHING, NEEDS_INIT, NEEDS_CONTEXT } need;

void lock_driver(void);
void unlock_driver(void);
int begin_call(const char *function, need needed);
void end_call(const int *result);

#define HOLD_CALL(needed)                                                                          \
    __attribute__((cleanup(end_call), unused)) const int begun = begin_call(__func__, needed)
#define BEGIN_CALL(needed)                                                                         \
    HOLD_CALL(needed);                                                                             \
    if (begun != SUCCESS) return begun

/* Both name the call and the rule on the standard error. The first returns `error`. */
__attribute__((format(printf, 2, 3))) int refuse(int error, const char *format, ...);
__attribute__((format(printf, 1, 2))) _Noreturn void die(const char *format, ...);

void *allocate_or_die(size_t bytes); /* zeroed */

extern stand_in_counts counts;

/* Devices. A CUcontext is the address of one. */
enum { MOST_DEVICES = 64 };

typedef struct gpu {
    int ordinal;
    char pci[24], uuid[40];
    size_t memory, used;
    bool is_retained;
    uint64_t peers; /* a bit for each ordinal whose buffers it was given access to */
    struct stream *legacy_stream;
    int64_t pending;
} gpu;

extern gpu gpus[MOST_DEVICES];
extern int gpu_count; /* 0 before cuInit() */
extern size_t largest_pitch;
extern bool has_peer_access, has_ipc;
extern uint64_t this_process; /* random, since process ids repeat between containers */

gpu *current_gpu(void); /* or NULL */

/* A buffer or an event that a process has exported. All zero is none. */
typedef struct share {
    uint64_t process;
    int64_t number;
} share;

/* Memory: a buffer, or pinned memory of the host. */
typedef struct block {
    struct block *next;
    gpu *owner; /* NULL if it is pinned */
    int ordinal;
    stow_cu_address address;
    char *contents;
    size_t bytes;
    size_t piece, mapped; /* see stand_in_split(); 0 unless it is split */
    bool are_apart, is_managed;
    share shared;
    int openings;  /* above 0 if it is another process's; the owner is then who opened it */
    int64_t users; /* queued work */
} block;

enum { DIRT = 0xa5 }; /* what new memory holds */

extern block *blocks;

/* A buffer without contents gets some, and one that is not managed gets an address. NULL if the
 * host has no room. */
block *add_block(block model);
void remove_block(block *b);

/* The one that holds the address, or NULL. */
block *block_at(stow_cu_address address);

bool can_reach(const gpu *g, const block *b);

/* Where the host finds these bytes, which must lie in one buffer that the current context can
 * reach. */
int resolve(stow_cu_address address, size_t bytes, block **buffer, char **contents);

/* Work. When its turn comes, `run` gets a copy of the payload. Until then the blocks may not be
 * freed. */
enum { MOST_USES = 16 };

typedef struct task {
    void (*run)(void *payload);
    const void *payload;
    size_t payload_bytes;
    block *uses[MOST_USES]; /* any may be NULL */
} task;

/* The stream must be of the current context; NULL is its legacy default stream. */
int enqueue(void *handle, task what);

/* A place in a stream of any process. It outlives the event that was recorded there, and the
 * stream. All zero is one that has been reached. */
typedef struct mark {
    uint64_t process;
    int64_t stream, serial;
} mark;

static inline bool is_same_mark(mark a, mark b) {
    return a.process == b.process && a.serial == b.serial;
}

gpu *owner_of_stream(const void *handle);

/* Adds a place to a stream, which is not reached before `awaited` is. */
mark enqueue_mark(void *handle, mark awaited);

/* Both may let go of the lock. The second runs all that comes before the mark, and no more. */
bool is_reached(mark m);
void reach(mark m);

#endif
