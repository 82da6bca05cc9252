/* What the fuzz targets share. They reach inside the library, to get at each parser alone. */
#ifndef FUZZ_FUZZ_H
#define FUZZ_FUZZ_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define REQUIRE(condition) ((condition) ? (void)0 : fuzz_fail(#condition, __FILE__, __LINE__))

_Noreturn void fuzz_fail(const char *condition, const char *file, int line);

/* The input with a NUL after it. The caller frees it. */
char *fuzz_text(const uint8_t *data, size_t size);

/* Takes `bytes` from the front of the input; what the input lacks is zero. */
void fuzz_take(const uint8_t **data, size_t *size, void *to, size_t bytes);

/* A private directory, deleted at exit. */
const char *fuzz_directory(void);

/* Writes a file there, with any directories on its way. The path lasts until the next call. */
const char *fuzz_file(const char *name, const void *data, size_t size);

#endif
