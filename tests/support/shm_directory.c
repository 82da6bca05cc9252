#include "support/peer.h"

#include <dirent.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int make_shm_directory(void **state) {
    (void)state;
    char path[] = "/dev/shm/stowage_test.XXXXXX";
    assert_system(mkdtemp(path));
    unsetenv("STOW_SHM_NAMESPACE");
    return setenv("STOW_SHM_DIR", path, 1);
}

const char *shm_directory(void) {
    const char *path = getenv("STOW_SHM_DIR");
    assert_that(path, "this is no SHM_TEST");
    return path;
}

const char *shm_file(const char *name) {
    static char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/stowage-%u-:%s", shm_directory(), geteuid(), name);
    return path;
}

static int count_files(bool deletes) {
    DIR *listing = opendir(shm_directory());
    assert_system(listing);
    int count = 0;
    for (const struct dirent *file; (file = readdir(listing));) {
        if (strcmp(file->d_name, ".") == 0 || strcmp(file->d_name, "..") == 0) continue;
        count++;
        if (!deletes) continue;
        print_error("left behind: %s\n", file->d_name);
        unlinkat(dirfd(listing), file->d_name, 0);
    }
    closedir(listing);
    return count;
}

int count_shm_files(void) { return count_files(false); }

int end_shm_directory(void **state) {
    (void)state;
    int left = count_files(true);
    return rmdir(shm_directory()) == 0 && left == 0 ? 0 : -1;
}
