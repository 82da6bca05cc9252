/* What tells the files of a shelf apart. */
#ifndef STOW_SHELF_STORAGE_FILE_ID_H
#define STOW_SHELF_STORAGE_FILE_ID_H

#include "core/base/list.h"

/* A generation's own HDF5 file, or one that generations link. */
typedef struct stow_file_id {
    int64_t generation; /* whose commit wrote it; 0: there is no such file */
    uint64_t identity;  /* random; tells this file from any other of the same name */
    bool is_linked;
} stow_file_id;

/* An empty file whose name says where a line of generations goes back to, so that this is known
 * when the generation itself cannot be read. Without a mark it goes to the number before. */
typedef struct stow_mark {
    int64_t number;
    int64_t parent;   /* 0: the line begins here */
    bool is_deletion; /* the generation was the newest, and its number stays taken */
} stow_mark;

typedef STOW_LIST(stow_file_id) stow_file_ids;
typedef STOW_LIST(stow_mark) stow_marks;
typedef STOW_LIST(int64_t) stow_numbers;

static inline bool stow_same_file_id(const stow_file_id *a, const stow_file_id *b) {
    return a->generation == b->generation && a->identity == b->identity;
}

static inline int stow_compare_file_ids(const void *first, const void *second) {
    const stow_file_id *a = first, *b = second;
    return a->generation != b->generation ? STOW_COMPARE(a->generation, b->generation)
                                          : STOW_COMPARE(a->identity, b->identity);
}

#endif
