/* Creating named arrays, and attaching to them. */
#include "shm/named.h"

#include "shm/segment/deadline.h"

#include <stdlib.h>

#define RIVAL_PATIENCE 60.0

/* The order makes no difference to an array with one long axis. */
static stow_status check_same_form(const stow_form *has, const stow_form *wanted) {
    STOW_TRY(stow_form_check_type(has, wanted));
    int long_axes = 0;
    for (int a = 0; a < has->ndim; a++) long_axes += has->shape[a] > 1;
    if (has->order == wanted->order || long_axes < 2) return STOW_OK;
    return STOW_FAIL(STOW_ERR_MISMATCH, "it is %s-major, but the caller has the other order",
                     has->order == STOW_ROW_MAJOR ? "row" : "column");
}

/* Takes over the segment, and closes it after a failure. */
static stow_status wrap(stow_segment *segment, const stow_form *form, stow_status status,
                        stow_named **out) {
    if (status == STOW_OK && !(*out = malloc(sizeof **out))) status = STOW_NO_MEMORY();
    if (status == STOW_OK)
        **out = (stow_named){segment, stow_form_view(form, segment->data)};
    else
        stow_segment_close(segment);
    return status;
}

static stow_status create(const stow_place *place, const stow_form *form, const stow_view *from,
                          const stow_shm_options *options, stow_named **out) {
    stow_contents contents = {.kind = STOW_SHM_ARRAY,
                              .table = form,
                              .table_bytes = sizeof *form,
                              .data_bytes = stow_form_bytes(form)};
    stow_segment *segment = NULL;
    STOW_TRY(stow_segment_make(place, &contents, options, &segment));
    stow_view view = stow_form_view(form, segment->data);
    if (from) stow_copy_elements(&view, from);
    return wrap(segment, form, stow_segment_ready(segment), out);
}

static stow_status read_form(const stow_segment *segment, const stow_form *wanted,
                             stow_form *form) {
    STOW_TRY(stow_table_form(segment, 0, form));
    if (stow_form_bytes(form) != segment->label.data_bytes)
        return stow_table_verdict(
            STOW_FAIL(STOW_ERR_DAMAGED, "the array does not fit its segment"));
    return wanted ? check_same_form(form, wanted) : STOW_OK;
}

static stow_status attach(const stow_place *place, const stow_form *wanted,
                          const stow_shm_options *options, stow_named **out) {
    stow_segment *segment = NULL;
    stow_form form;
    STOW_TRY(stow_segment_join(place, &(stow_entrance){.kind = STOW_SHM_ARRAY}, options, &segment));
    STOW_TRY(wrap(segment, &form, read_form(segment, wanted, &form), out));
    stow_segment_take(segment);
    return STOW_OK;
}

stow_status stow_named_create(const char *name, const stow_form *form, const stow_view *from,
                              const stow_shm_options *options, stow_named **out) {
    STOW_CLEAR_OUT(out);
    stow_place place;
    stow_form chosen;
    stow_status status = stow_place_for_new(name, options, &place);
    if (status == STOW_OK) status = stow_form_choose(form, from, &chosen);
    if (status == STOW_OK) status = create(&place, &chosen, from, options, out);
    return stow_segment_explain(status, "create", STOW_SHM_ARRAY, &place);
}

stow_status stow_named_attach(const char *name, const stow_form *form,
                              const stow_shm_options *options, stow_named **out) {
    STOW_CLEAR_OUT(out);
    stow_place place;
    stow_form wanted;
    stow_status status = stow_place_of_name(name, options, &place);
    if (status == STOW_OK && form) status = stow_form_resolve(form, &wanted);
    if (status == STOW_OK) status = attach(&place, form ? &wanted : NULL, options, out);
    return stow_segment_explain(status, "attach to", STOW_SHM_ARRAY, &place);
}

/* Creating fails only while others use it, and then it does not matter who has died. */
static stow_status create_or_attach(const stow_place *place, const stow_form *form,
                                    const stow_view *from, const stow_shm_options *options,
                                    stow_named **out) {
    stow_shm_options at_once = *stow_shm_options_or_defaults(options);
    stow_deadline deadline =
        stow_deadline_after(at_once.timeout > 0 ? at_once.timeout : RIVAL_PATIENCE);
    bool salvages = at_once.salvage;
    at_once.timeout = 0;
    at_once.salvage = true;
    if (salvages && attach(place, form, &at_once, out) == STOW_OK) return STOW_OK;
    for (;;) {
        stow_status status = create(place, form, from, &at_once, out);
        if (status != STOW_ERR_CONFLICT) return status;
        status = attach(place, form, &at_once, out);
        bool may_change = status == STOW_ERR_NOT_FOUND || status == STOW_ERR_NOT_READY ||
                          status == STOW_ERR_PEER_DIED;
        if (!may_change || !stow_nap(&deadline)) return status;
    }
}

stow_status stow_named_open(const char *name, const stow_form *form, const stow_view *from,
                            const stow_shm_options *options, stow_named **out, bool *created) {
    if (created) *created = false;
    STOW_CLEAR_OUT(out);
    stow_place place;
    stow_form chosen;
    stow_status status = stow_place_for_new(name, options, &place);
    if (status == STOW_OK) status = stow_form_choose(form, from, &chosen);
    if (status == STOW_OK) status = create_or_attach(&place, &chosen, from, options, out);
    if (created && *out) *created = (*out)->segment->is_creator;
    return stow_segment_explain(status, "open", STOW_SHM_ARRAY, &place);
}

void stow_named_close(stow_named *array) {
    if (array) stow_segment_close(array->segment);
    free(array);
}

const char *stow_named_name(const stow_named *array) {
    return array ? array->segment->place.name : NULL;
}

stow_view stow_named_view(const stow_named *array) {
    return array ? array->view : (stow_view){.ndim = 1};
}

int64_t stow_named_length(const stow_named *array) {
    stow_view view = stow_named_view(array);
    return view.ndim > 0 ? view.shape[0] : 1;
}
