#include "told_driver.h"

#include <errno.h>
#include <stdint.h>

/* As in cuda.h. */
enum { MEMORY_TYPE = 2, IS_MANAGED = 8, DEVICE_MEMORY = 2, INVALID_VALUE = 1 };

static uintptr_t known;
static bool known_is_managed;
static int questions;

void tell_driver(const void *device_pointer, bool is_managed) {
    known = (uintptr_t)device_pointer;
    known_is_managed = is_managed;
}

int count_questions(void) {
    int count = questions;
    questions = 0;
    return count;
}

int cuPointerGetAttribute(void *value, int attribute, unsigned long long address) {
    questions++;
    errno = EIO;
    if (address != known) return INVALID_VALUE;
    *(int *)value =
        attribute == MEMORY_TYPE ? DEVICE_MEMORY : attribute == IS_MANAGED && known_is_managed;
    return 0;
}
