#include "support/numbers.h"

#include <string.h>

static uint32_t float_bits(int64_t number) {
    uint32_t bits;
    memcpy(&bits, &(float){(float)number}, sizeof bits);
    return bits;
}

static uint16_t half_bits(int64_t number) {
    uint32_t bits = float_bits(number), magnitude = (bits & 0x7fffffff) >> 13;
    return number == 0 ? 0 : (uint16_t)(bits >> 31 << 15 | (magnitude - ((127 - 15) << 10)));
}

void store_number(stow_dtype dtype, int64_t real, int64_t imaginary, void *element) {
    size_t bytes = (size_t)stow_dtype_size(dtype);
    switch (dtype) {
    case STOW_F16: memcpy(element, &(uint16_t){half_bits(real)}, bytes); break;
    case STOW_BF16: memcpy(element, &(uint16_t){(uint16_t)(float_bits(real) >> 16)}, bytes); break;
    case STOW_F32:
    case STOW_C64: memcpy(element, (float[]){(float)real, (float)imaginary}, bytes); break;
    case STOW_F64:
    case STOW_C128: memcpy(element, (double[]){(double)real, (double)imaginary}, bytes); break;
    default: memcpy(element, &real, bytes); /* little-endian */
    }
}
