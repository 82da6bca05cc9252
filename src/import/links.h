/* Following the links of an HDF5 file. HDF5 itself would settle for any file of the right name in
 * the working directory. */
#ifndef STOW_IMPORT_LINKS_H
#define STOW_IMPORT_LINKS_H

#include "import/file.h"

/* Looks where HDF5 does, but for the working directory: at an absolute `name`, in the directories
 * that the environment `variable` lists, beside `parent`, and beside the file that `parent` is a
 * symbolic link to. */
stow_status stow_find_linked_file(const char *parent, const char *name, const char *variable,
                                  stow_path *found);

/* A hard link, or "." for the group itself. */
typedef struct stow_member {
    hid_t group;
    stow_path name;
    /* The last external link on the way to it; the name is empty if there was none. */
    hid_t group_of_last_link;
    stow_path last_link;
} stow_member;

/* Where the path `name` leads from a file or a group, through soft and external links. */
stow_member stow_follow_links(stow_h5 *h5, hid_t start, const char *name);

#endif
