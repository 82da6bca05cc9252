#include "fuzz.h"

#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

void fuzz_fail(const char *condition, const char *file, int line) {
    printf("%s:%d: %s is false\n", file, line, condition);
    fflush(stdout);
    abort();
}

char *fuzz_text(const uint8_t *data, size_t size) {
    char *text = calloc(size + 1, 1);
    REQUIRE(text);
    return memcpy(text, data, size);
}

void fuzz_take(const uint8_t **data, size_t *size, void *to, size_t bytes) {
    size_t taken = bytes < *size ? bytes : *size;
    memcpy(memset(to, 0, bytes), *data, taken);
    *data += taken;
    *size -= taken;
}

static int remove_member(const char *path, const struct stat *about, int kind, struct FTW *walk) {
    (void)about, (void)kind, (void)walk;
    return remove(path);
}

static void remove_directory(void) {
    nftw(fuzz_directory(), remove_member, 8, FTW_DEPTH | FTW_PHYS);
}

const char *fuzz_directory(void) {
    static char path[] = "/dev/shm/fuzz-XXXXXX";
    static bool exists;
    if (!exists) REQUIRE(mkdtemp(path) && atexit(remove_directory) == 0);
    exists = true;
    return path;
}

const char *fuzz_file(const char *name, const void *data, size_t size) {
    static char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", fuzz_directory(), name);
    for (char *at = path + strlen(fuzz_directory()); (at = strchr(at + 1, '/')); *at = '/') {
        *at = '\0';
        mkdir(path, 0700);
    }
    int file = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    REQUIRE(file >= 0 && write(file, data, size) == (ssize_t)size && close(file) == 0);
    return path;
}
