/* For headers that are compiled as C, as OpenCL C and as CUDA, so that the host and the kernels
 * compute with the same code. Kernels are compiled with no system headers. */
#ifndef STOW_CORE_BASE_PORTABLE_H
#define STOW_CORE_BASE_PORTABLE_H

#if defined(__OPENCL_VERSION__) || defined(__CUDA__)
#define int8_t signed char
#define int16_t short
#define int32_t int
#define int64_t long
#define uint8_t unsigned char
#define uint16_t unsigned short
#define uint32_t unsigned
#define uint64_t unsigned long
#else
#include <stdbool.h>
#include <stdint.h>
#endif

#if defined(__CUDA__)
#define STOW_PORTABLE static inline __attribute__((device, always_inline))
#elif defined(__OPENCL_VERSION__)
#define STOW_PORTABLE static inline __attribute__((always_inline))
#else
#define STOW_PORTABLE static inline
#endif

#endif
