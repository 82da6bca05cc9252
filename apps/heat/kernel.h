/* The stencil on one device. Drivers' functions come from stow_device_function(), so the program
 * links neither driver and also starts where there is none. */
#ifndef HEAT_KERNEL_H
#define HEAT_KERNEL_H

#include <stddef.h>
#include <stowage/stowage.h>

typedef struct trouble {
    char text[1024];
} trouble;

/* Gives false. */
__attribute__((format(printf, 2, 3))) bool explain(trouble *why, const char *format, ...);

/* The kernels' arguments, in order. A tile is planes of rows of columns; with fewer dimensions it
 * has one plane, or one row. Each thread takes one cell of a flat range, because a CUDA grid is
 * long in its first dimension only. */
enum { SWEEP_NUMBERS = 7 };
typedef struct sweep {
    void *u, *next; /* buffers with the same layout */
    /* first, cells, rows, columns, plane stride, row stride, dimensions; all counted in elements */
    int64_t numbers[SWEEP_NUMBERS];
} sweep;

static inline int64_t cells_of(const sweep *s) { return s->numbers[1]; }

typedef struct kernel {
    stow_device *device;
    void *context, *queue; /* native */
    void *program, *function;
    size_t group; /* of work items, for OpenCL */
} kernel;

typedef struct kernel_backend {
    bool (*build)(kernel *k, trouble *why);
    bool (*launch)(const kernel *k, sweep *s, trouble *why); /* and does not wait */
    void (*release)(kernel *k);                              /* whatever was built */
} kernel_backend;

extern const kernel_backend cuda_kernels, opencl_kernels;

/* A driver's function, with the type that its declaration has. */
#define DRIVER(k, name) ((__typeof__(name) *)stow_device_function((k)->device, #name))

#endif
