/* A shelf's own folder within a host's local directory, and what its files are called. */
#ifndef STOW_LOCAL_FOLDER_H
#define STOW_LOCAL_FOLDER_H

#include "core/base/list.h"
#include "core/os/file.h"

/* Commits alternate between two sets of files, so one is whole while the other is written. */
enum { STOW_LOCAL_SLOTS = 2, STOW_EVERY_SLOT = -1 };

typedef struct stow_folder {
    stow_path root; /* the user's directory, absolute */
    stow_path path;
} stow_folder;

/* The folder's name comes from the user and from `key`, a hash of the shelf's path. */
stow_status stow_folder_init(stow_folder *folder, const char *root, uint64_t key);

/* Creates the folder, and the root if its parent exists. */
stow_status stow_folder_create(const stow_folder *folder);

/* Every host has the same paths, so a failure must say whose it is. */
static inline stow_status stow_on_this_host(stow_status status) {
    return status == STOW_OK ? status : stow_explain(status, "on host %s", stow_host_text().text);
}

stow_path stow_piece_path(const stow_folder *folder, int slot, int64_t rank);
stow_path stow_parity_path(const stow_folder *folder, int slot, int64_t rank, int64_t group);

/* A piece, or with a `group` that is not negative, the parity that a rank keeps for that. */
typedef struct stow_folder_file {
    int64_t rank, group;
} stow_folder_file;

typedef STOW_LIST(stow_folder_file) stow_folder_files;

/* A missing folder has none. */
stow_status stow_folder_list(const stow_folder *folder, int slot, stow_folder_files *files);

/* Deletes a slot's files, or all of them and the folder. */
void stow_folder_clear(const stow_folder *folder, int slot);

#endif
