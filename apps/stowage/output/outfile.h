/* A file that gets its name only once it is whole. One can be open at a time. */
#ifndef COMMAND_OUTFILE_H
#define COMMAND_OUTFILE_H

#include <stdbool.h>
#include <stdio.h>

typedef struct outfile {
    FILE *stream;
    const char *path;
    /* The path with its links followed, and the name until then. NULL for a device or a pipe, which
     * is written directly. */
    char *target, *draft;
    bool is_nameless; /* until it is whole, so that even SIGKILL leaves nothing */
} outfile;

bool outfile_open(const char *path, outfile *out);
bool outfile_write(outfile *out, const void *data, size_t bytes);

/* Gives the file its name if `is_whole` and all was written, and otherwise removes it. */
bool outfile_close(outfile *out, bool is_whole);

#endif
