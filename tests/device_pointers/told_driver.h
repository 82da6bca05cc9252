/* A libcuda.so.1 that says of one address what the test tells it to, and knows no other. */
#ifndef TESTS_DEVICE_POINTERS_TOLD_DRIVER_H
#define TESTS_DEVICE_POINTERS_TOLD_DRIVER_H

#include <stdbool.h>

#pragma GCC visibility push(default)

void tell_driver(const void *device_pointer, bool is_managed);

/* Since the last call. */
int count_questions(void);

int cuPointerGetAttribute(void *value, int attribute, unsigned long long address);

#pragma GCC visibility pop

#endif
