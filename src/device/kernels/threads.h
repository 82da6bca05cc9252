/* All that differs between CUDA and OpenCL. CUDA is compiled by Clang, with no toolkit. */
#ifndef STOW_DEVICE_KERNELS_THREADS_H
#define STOW_DEVICE_KERNELS_THREADS_H

#include "device/kernels/arguments.h"

#ifdef __CUDA__
#define GROUP 256
#define KERNEL extern "C" __attribute__((global, launch_bounds(GROUP, 4))) void
#define GLOBAL
#define SHARED
#define DECLARE_SHARED __attribute__((shared))
#define THREAD ((uint32_t)__nvvm_read_ptx_sreg_tid_x())
#define GROUP_NUMBER ((uint32_t)__nvvm_read_ptx_sreg_ctaid_x())
#define GROUP_COUNT ((uint32_t)__nvvm_read_ptx_sreg_nctaid_x())
#define BARRIER() __syncthreads()
#define ATOMIC_ADD(at, value) __nvvm_atom_add_gen_l(at, value)
#define ATOMIC_MAX(at, value) __nvvm_atom_max_gen_i(at, value)
typedef uint64_t word_pair __attribute__((ext_vector_type(2)));
static_assert(GROUP == STOW_GPU_GROUP, "the host launches groups of this size");
#else /* The host defines GROUP. */
#define KERNEL kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void
#define GLOBAL global
#define SHARED local
#define DECLARE_SHARED local
#define THREAD (GROUP > 1 ? (uint32_t)get_local_id(0) : 0)
#define GROUP_NUMBER ((uint32_t)get_group_id(0))
#define GROUP_COUNT ((uint32_t)get_num_groups(0))
#define BARRIER() barrier(CLK_LOCAL_MEM_FENCE)
#define ATOMIC_ADD(at, value) atom_add(at, value)
#define ATOMIC_MAX(at, value) atomic_max(at, value)
typedef ulong2 word_pair;
#endif

#define UNROLLED _Pragma("unroll")
#define ROLLED _Pragma("unroll 1")

#endif
