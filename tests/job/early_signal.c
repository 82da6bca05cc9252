/* Preloaded, this sends TERM to a program as it creates the shelf "s", before it can have a job. */
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>

int mkdir(const char *path, mode_t mode) {
    if (strcmp(path, "s") == 0) raise(SIGTERM);
    return mkdirat(AT_FDCWD, path, mode);
}
