/* Memory, which the caller frees. These end the program if there is none. */
#ifndef COMMAND_ALLOCATE_H
#define COMMAND_ALLOCATE_H

#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#define LIKE_PRINTF __attribute__((format(printf, 1, 2)))

/* For what another library has allocated. */
void *unless_null(void *memory);

void *zeroed(int64_t count, size_t size);

/* The list of `count` items, grown if need be to take one more. */
void *with_room(void *items, int64_t count, int64_t *room, size_t size);

LIKE_PRINTF char *formatted(const char *format, ...);
char *formatted_from(const char *format, va_list values);

#endif
