/* Random types, memory layouts and splays, biased towards the awkward ones. */
#ifndef TESTS_SUPPORT_GENERATE_H
#define TESTS_SUPPORT_GENERATE_H

#include <stowage/splay.h>

enum { MOST_PARTS = 64 };

/* A "type" is a view with only its dtype, item size and shape set. */
stow_view random_type(int64_t most_cells);
void randomise_shape(stow_view *type, int64_t most_cells);

stow_order random_order(void);

/* Permuted, padded and reversed at random, but never overlapping. */
void random_strides(const stow_view *type, int64_t *strides);

/* A packed row-major view with random contents. The caller frees its `data`. */
stow_view random_model(stow_view type);
void randomise_model(const stow_view *model);

/* A view with random strides, somewhere inside random memory that the caller frees. */
typedef struct buffer {
    stow_view view;
    char *memory;
    int64_t bytes;
} buffer;

buffer random_buffer(stow_view type);
buffer buffer_with_strides(stow_view view);
buffer duplicate_buffer(const buffer *original);

/* What a splay points to. */
typedef struct splay_tables {
    int64_t cuts[STOW_MAX_DIMS][MOST_PARTS];
    stow_box boxes[MOST_PARTS];
    int parts[MOST_PARTS];
} splay_tables;

stow_splay random_splay(int ndim, const int64_t *shape, int parts, splay_tables *tables);

/* Part p gets boxes[p]. */
stow_splay splay_of_boxes(stow_box *boxes);

#endif
