#include "base/allocate.h"

#include <stdio.h>
#include <stdlib.h>

void *unless_null(void *memory) {
    if (memory) return memory;
    fputs("stowage: out of memory\n", stderr);
    exit(EXIT_FAILURE);
}

void *zeroed(int64_t count, size_t size) {
    return unless_null(calloc(count > 0 ? (size_t)count : 1, size));
}

void *with_room(void *items, int64_t count, int64_t *room, size_t size) {
    if (count < *room) return items;
    *room = 2 * *room + 16;
    return unless_null(realloc(items, (size_t)*room * size));
}

char *formatted_from(const char *format, va_list values) {
    char *text = NULL;
    return unless_null(vasprintf(&text, format, values) < 0 ? NULL : text);
}

char *formatted(const char *format, ...) {
    va_list values;
    va_start(values, format);
    char *text = formatted_from(format, values);
    va_end(values);
    return text;
}
