/* Random packs, and a naive model of what they hold. */
#ifndef TESTS_SHM_PACK_MODEL_H
#define TESTS_SHM_PACK_MODEL_H

#include "support/generate.h"

#include <stowage/pack.h>

enum { MOST_KEYS = 4, LONGEST_LIST = 3 };

typedef struct model_list {
    char key[STOW_MAX_PACK_KEY + 1];
    int count;
    stow_view views[LONGEST_LIST];
    char *memory[LONGEST_LIST];
} model_list;

typedef struct pack_model {
    int count;
    model_list lists[MOST_KEYS];
} pack_model;

/* With odd keys, and arrays of any dtype and strides. The caller frees it. */
pack_model random_pack_model(int least_ndim);
void free_pack_model(pack_model *model);

/* Gives a position a new array of that type, with random strides and contents. */
void renew_array(model_list *list, int position, stow_view type);

/* Leaves that range of the rows of each array. */
void cut_rows(pack_model *model, const stow_slice *rows);

stow_pack *pack_of(const pack_model *model, const char *name, const stow_shm_options *options);

stow_view view_in(const stow_pack *pack, const char *key, int64_t position);
void assert_pack_holds(const stow_pack *pack, const pack_model *model);

/* Dtypes, shapes and elements, wherever the views start. */
void assert_same_array(stow_view got, stow_view wanted);

bool is_packed_in(const stow_view *view, stow_order order);

/* Each array is packed, and aligned. */
void assert_pack_is_tidy(const stow_pack *pack);

#endif
