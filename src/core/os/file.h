/* Files, with every short transfer completed and every error named. */
#ifndef STOW_CORE_OS_FILE_H
#define STOW_CORE_OS_FILE_H

#include "core/os/system.h"

typedef struct stow_file {
    bool is_open;
    int descriptor;
    int error; /* the errno with which opening failed */
    stow_path path;
} stow_file;

/* Refuses what is not a regular file: opening a pipe would hang. */
stow_status stow_file_open(stow_file *file, const char *path, int flags);
/* The same for `name` in an open directory. `path` is for messages. */
stow_status stow_file_open_at(stow_file *file, int directory, const char *name, const char *path,
                              int flags);
stow_status stow_file_size(const stow_file *file, int64_t *bytes);
stow_status stow_file_resize(const stow_file *file, int64_t bytes);

/* A file that ends too soon is damaged. */
stow_status stow_file_read(const stow_file *file, void *data, int64_t bytes, int64_t offset);
stow_status stow_file_write(const stow_file *file, const void *data, int64_t bytes, int64_t offset);

/* Gives the whole file its blocks, where direct writes would otherwise take turns to get them. */
void stow_file_preallocate(const stow_file *file);

/* Sets the disk to work now, so that the final sync has little left to do. */
void stow_file_start_writeback(const stow_file *file, int64_t bytes, int64_t offset);
stow_status stow_file_sync(const stow_file *file);

/* Returns `status` if that is a failure, and otherwise how closing went. */
stow_status stow_file_close(stow_file *file, stow_status status);

/* For a file that was only read, or has failed already. It leaves the message alone. */
void stow_file_drop(stow_file *file);

/* Makes the next read come from the disk or the server, as far as the kernel allows. */
void stow_file_drop_cache(const stow_file *file);

/* Keeps others from seizing the file for as long as it is open or mapped. */
void stow_file_hold(const stow_file *file);

/* True if somebody holds it, or has it open with HDF5. */
bool stow_file_is_held(const stow_file *file);

/* For a file that is open for writing: keeps others from taking hold of it. False if one has. */
bool stow_file_seize(const stow_file *file);

stow_status stow_sync_directory(int parent, const char *name, const char *path);

/* Free bytes on a file's file system; INT64_MAX if that does not say. */
int64_t stow_disk_room(int descriptor);

/* Whether the last failure's message says that a disk or a quota is full. It may have come from
 * another thread or rank. */
bool stow_failed_for_room(void);

/* Where a program has closed a standard stream, a file would get its descriptor, and with that all
 * that the program prints. This takes them, and leaves reads and writes on them failing. */
void stow_reserve_standard_descriptors(void);

bool stow_is_same_file(int directory, const char *a, const char *b);
stow_path stow_parent_path(const char *path);

#endif
