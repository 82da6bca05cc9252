/* One step for one cell of a tile. The arguments are those of a `sweep` in kernel.h. The sums are
 * in the order of stencil.c and nothing is fused, so the bits are the host's. */
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#pragma OPENCL FP_CONTRACT OFF

kernel void diffuse(global const double *u, global double *next, long first, long cells, long rows,
                    long columns, long plane_stride, long row_stride, long ndim) {
    long cell = get_global_id(0);
    if (cell >= cells) return;
    long line = cell / columns;
    long at = first + line / rows * plane_stride + line % rows * row_stride + cell % columns;
    double around = -0.0; /* adding to it changes nothing, not even the sign of a zero */
    if (ndim > 2) around = around + u[at - plane_stride] + u[at + plane_stride];
    if (ndim > 1) around = around + u[at - row_stride] + u[at + row_stride];
    around = around + u[at - 1] + u[at + 1];
    next[at] = u[at] + 0.1 * (around - (double)(2 * ndim) * u[at]);
}
