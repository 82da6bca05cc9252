/* What the host passes to the kernels. These structs have one layout in all three languages. */
#ifndef STOW_DEVICE_KERNELS_ARGUMENTS_H
#define STOW_DEVICE_KERNELS_ARGUMENTS_H

#include "core/base/portable.h"

enum {
    STOW_GPU_GROUP = 256,   /* threads in a group; on a CPU there is one */
    STOW_WALK_LOOPS = 9,    /* the axes, and the words of an element */
    STOW_TABLE_BUFFERS = 8, /* that the walks of one launch may use */
    STOW_SQUARE_SIDE = 32,  /* of a patch that is transposed in a group's shared memory */
    STOW_FIND_WORDS = 3     /* what each group of a search leaves: a key, its place, its element */
};

typedef enum stow_number_kind {
    STOW_BOOLEAN,
    STOW_SIGNED,
    STOW_UNSIGNED,
    STOW_HALF,
    STOW_BFLOAT,
    STOW_FLOAT
} stow_number_kind;

typedef struct stow_number_type {
    uint32_t kind, bytes, parts; /* a complex number has two parts, each of so many bytes */
} stow_number_type;

typedef enum stow_operation {
    /* The kernel `move`. */
    STOW_COPY_WORDS,
    STOW_TRANSPOSE_WORDS,
    STOW_FILL_WORDS, /* `from` counts in the first 16 bytes of the operands, round and round */
    /* The kernel `combine`. */
    STOW_ADD_NUMBERS,
    STOW_SCALE_NUMBERS,
    STOW_AXPBY_NUMBERS,
    /* The kernel `sum`, whose terms are made of x on the `to` side and y on the `from` side. */
    STOW_SUM_VALUES,
    STOW_SUM_ABSOLUTES,
    STOW_SUM_SQUARES,
    STOW_SUM_PRODUCTS,
    STOW_SUM_CROSS_PRODUCTS, /* the imaginary part of conj(x) * y */
    STOW_SUM_MAGNITUDES      /* of x + iy */
} stow_operation;

typedef struct stow_walk_loop {
    int64_t to, from; /* strides in bytes */
    uint32_t patches; /* along it, which beyond the first two loops is its count */
    uint32_t unused;
} stow_walk_loop;

/* Nested loops over two strided sides, innermost first. The first two are cut into patches, and a
 * group of threads takes a patch. */
typedef struct stow_walk {
    int64_t to, from;    /* where it begins in the two buffers */
    int64_t counts[2];   /* of the first two loops */
    uint32_t patch[2];   /* and how much of them a patch has */
    uint32_t lanes_log2; /* of the threads that stand side by side along the first loop */
    uint32_t goes_down;  /* each thread then moves along the second loop, and not the first */
    uint32_t depth, patches;
    uint32_t operation;       /* a stow_operation or, for the kernel `search`, a stow_goal */
    uint32_t nan_is_negative; /* the NaN that the host's arithmetic makes */
    stow_number_type type, other_type; /* of `to`; and a conversion's or a misfit's other one */
    uint32_t to_buffer, from_buffer;   /* in a table */
    uint64_t operands[4];              /* the parts of alpha and beta, or the bytes of a fill */
    stow_walk_loop loops[STOW_WALK_LOOPS];
} stow_walk;

/* A launch over a table, which holds `count` walks and then the first group of each. */
typedef struct stow_table_launch {
    int64_t start, count; /* the byte at which the walks begin, and how many there are */
    int64_t offsets[STOW_TABLE_BUFFERS];
} stow_table_launch;

#endif
