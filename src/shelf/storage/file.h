/* Files, with every short transfer completed and every error named. */
#ifndef STOW_SHELF_STORAGE_FILE_H
#define STOW_SHELF_STORAGE_FILE_H

#include "core/os/system.h"

typedef struct stow_file {
    bool is_open;
    int descriptor;
    int error; /* the errno with which opening failed */
    stow_path path;
} stow_file;

/* Refuses what is not a regular file: opening a pipe would hang. */
stow_status stow_file_open(stow_file *file, const char *path, int flags);
stow_status stow_file_size(const stow_file *file, int64_t *bytes);
stow_status stow_file_resize(const stow_file *file, int64_t bytes);

/* A file that ends too soon is damaged. */
stow_status stow_file_read(const stow_file *file, void *data, int64_t bytes, int64_t offset);
stow_status stow_file_write(const stow_file *file, const void *data, int64_t bytes, int64_t offset);

/* Sets the disk to work now, so that the final sync has little left to do. */
void stow_file_start_writeback(const stow_file *file, int64_t bytes, int64_t offset);
stow_status stow_file_sync(const stow_file *file);

/* Returns `status` if that is a failure, and otherwise how closing went. */
stow_status stow_file_close(stow_file *file, stow_status status);

/* For a file that was only read, or has failed already. It leaves the message alone. */
void stow_file_drop(stow_file *file);

stow_status stow_sync_directory(const char *path);

/* Only if it certainly does not exist: an error says nothing. */
bool stow_is_absent(const stow_path *path);
bool stow_is_same_file(const char *a, const char *b);
stow_path stow_parent_path(const char *path);

#endif
