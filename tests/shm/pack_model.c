#include "shm/pack_model.h"

#include "support/cells.h"
#include "support/check.h"
#include "support/random.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void renew_array(model_list *list, int position, stow_view type) {
    buffer b = random_buffer(type);
    stow_view valid = random_model(type);
    copy_cells(&b.view, &valid);
    free(valid.data);
    list->views[position] = b.view;
    list->memory[position] = b.memory;
}

pack_model random_pack_model(int least_ndim) {
    static const char *const keys[] = {"x",  "xx",  "a/b",  "/",   ".", "..", "%0",
                                       "%1", "é€😀", "keys", "a b", "0", NULL};
    int order[COUNT_OF(keys)];
    random_permutation(COUNT_OF(keys), order);
    pack_model model = {.count = random_below(MOST_KEYS + 1)};
    for (int k = 0; k < model.count; k++) {
        model_list *list = &model.lists[k];
        if (keys[order[k]])
            snprintf(list->key, sizeof list->key, "%s", keys[order[k]]);
        else
            memset(list->key, 'k', one_in(2) ? STOW_MAX_PACK_KEY : 100 + random_below(2));
        list->count = random_below(LONGEST_LIST + 1);
        for (int i = 0; i < list->count; i++) {
            stow_view type;
            do type = random_type(60);
            while (type.ndim < least_ndim);
            renew_array(list, i, type);
        }
    }
    return model;
}

void free_pack_model(pack_model *model) {
    for (int k = 0; k < model->count; k++)
        for (int i = 0; i < model->lists[k].count; i++) free(model->lists[k].memory[i]);
}

/* stow_view_slice() is itself checked against NumPy. */
void cut_rows(pack_model *model, const stow_slice *rows) {
    for (model_list *list = model->lists; list < model->lists + model->count; list++)
        for (stow_view *view = list->views; view < list->views + list->count; view++)
            if (view->ndim > 0) assert_ok(stow_view_slice(view, 1, rows, view));
}

stow_pack *pack_of(const pack_model *model, const char *name, const stow_shm_options *options) {
    stow_pack_entry entries[MOST_KEYS];
    for (int k = 0; k < model->count; k++) {
        const model_list *list = &model->lists[k];
        entries[k] = (stow_pack_entry){list->key, list->count, .views = list->views};
    }
    stow_pack *pack = NULL;
    assert_ok(stow_pack_create(name, model->count, entries, options, &pack));
    return pack;
}

stow_view view_in(const stow_pack *pack, const char *key, int64_t position) {
    stow_view view;
    assert_ok(stow_pack_view(pack, key, position, &view));
    return view;
}

void assert_same_array(stow_view got, stow_view wanted) {
    assert_true(got.dtype == wanted.dtype && got.itemsize == wanted.itemsize);
    assert_int_equal(got.ndim, wanted.ndim);
    for (int a = 0; a < got.ndim; a++) {
        assert_int_equal(got.shape[a], wanted.shape[a]);
        got.start[a] = wanted.start[a] = 0;
    }
    assert_cells_equal(&got, &wanted);
}

void assert_pack_holds(const stow_pack *pack, const pack_model *model) {
    assert_int_equal(stow_pack_count(pack), model->count);
    assert_null(stow_pack_key(pack, model->count));
    for (int k = 0; k < model->count; k++) {
        const model_list *list = &model->lists[k];
        assert_string_equal(stow_pack_key(pack, k), list->key);
        assert_int_equal(stow_pack_length(pack, list->key), list->count);
        for (int i = 0; i < list->count; i++) {
            stow_view view = view_in(pack, list->key, i);
            assert_ptr_equal(view_in(pack, list->key, i - list->count).data, view.data);
            assert_same_array(view, list->views[i]);
        }
    }
}

bool is_packed_in(const stow_view *view, stow_order order) {
    if (cells_in(view->ndim, box_of_view(view)) == 0) return true;
    int64_t step = view->itemsize;
    for (int i = 0; i < view->ndim; i++) {
        int a = order == STOW_ROW_MAJOR ? view->ndim - 1 - i : i;
        if (view->shape[a] > 1 && view->strides[a] != step) return false;
        step *= view->shape[a];
    }
    return true;
}

void assert_pack_is_tidy(const stow_pack *pack) {
    for (int64_t k = 0; k < stow_pack_count(pack); k++) {
        const char *key = stow_pack_key(pack, k);
        for (int64_t i = 0; i < stow_pack_length(pack, key); i++) {
            stow_view view = view_in(pack, key, i);
            assert_int_equal((uintptr_t)view.data % STOW_PACK_ALIGNMENT, 0);
            assert_true(is_packed_in(&view, STOW_ROW_MAJOR) ||
                        is_packed_in(&view, STOW_COLUMN_MAJOR));
        }
    }
}
