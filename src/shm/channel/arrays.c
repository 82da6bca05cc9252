/* Sending and receiving arrays. */
#include "core/os/pointers.h"
#include "shm/channel/channel.h"

#include <string.h>

STOW_INLINE bool is_within(int ndim, const int64_t *shape, const int64_t *limit) {
    for (int a = 0; a < ndim; a++)
        if (shape[a] < 0 || shape[a] > limit[a]) return false;
    return true;
}

STOW_INLINE bool is_like(const stow_form *form, const stow_view *view) {
    return view && STOW_SAME_DTYPE(form, view) && view->ndim == form->ndim;
}

STOW_INLINE bool is_empty(const stow_view *view) {
    for (int a = 0; a < view->ndim; a++)
        if (view->shape[a] == 0) return true;
    return false;
}

/* The bytes of a message of this shape, if the view holds it as a slot does; otherwise -1. */
STOW_INLINE int64_t packed_bytes(const stow_form *form, const int64_t *shape,
                                 const stow_view *view) {
    int64_t bytes = form->itemsize;
    for (int depth = form->ndim - 1; depth >= 0; depth--) {
        int a = stow_nested_axis(form->order, form->ndim, depth);
        if (shape[a] > 1 && view->strides[a] != bytes) return -1;
        bytes *= shape[a];
    }
    return view->data ? bytes : -1;
}

/* One number is the usual short message, and is not worth a call. */
STOW_INLINE void copy_bytes(void *to, const void *from, int64_t bytes) {
    if (bytes == 8)
        memcpy(to, from, 8);
    else
        memcpy(to, from, (size_t)bytes);
}

static stow_view slot_view(const stow_channel *c, const int64_t *shape) {
    stow_form form = c->spec.largest;
    for (int a = 0; a < form.ndim; a++) form.shape[a] = shape[a];
    return stow_form_view(&form, stow_slot_elements(c));
}

static stow_status misfit(const stow_channel *c, const stow_view *view) {
    STOW_TRY(stow_channel_explain(stow_check_view(view), c));
    return stow_channel_explain(STOW_FAIL(STOW_ERR_MISMATCH,
                                          "it carries up to %s, but the view is %s",
                                          STOW_TYPE_TEXT(&c->spec.largest), STOW_TYPE_TEXT(view)),
                                c);
}

static stow_status check_data(const stow_channel *c, const stow_view *view, int64_t bytes) {
    stow_status status = stow_check_host_memory(view->data, bytes, "the view's data");
    return status == STOW_OK ? status : stow_channel_explain(status, c);
}

STOW_INLINE void write_shape(stow_channel *c, const int64_t *shape) {
    for (int a = 0; a < c->spec.largest.ndim; a++) c->slot->shape[a] = shape[a];
}

stow_status stow_channel_send(stow_channel *channel, const stow_view *from, double timeout) {
    STOW_TRY(stow_channel_check(channel, STOW_SENDER, false, false));
    if (stow_has_room(channel)) stow_claim_line(channel->slot); /* it comes during the checks */
    const stow_form *form = &channel->spec.largest;
    if (!is_like(form, from) || !is_within(form->ndim, from->shape, form->shape))
        return misfit(channel, from);
    int64_t bytes = packed_bytes(form, from->shape, from);
    if (bytes < 0)
        STOW_TRY(stow_channel_explain(stow_check_view(from), channel));
    else if (!stow_needs_no_asking(from->data, bytes))
        STOW_TRY(check_data(channel, from, bytes));
    STOW_TRY(stow_channel_await(channel, timeout));
    if (bytes >= 0) {
        copy_bytes(stow_slot_elements(channel), from->data, bytes);
    } else {
        stow_view slot = slot_view(channel, from->shape);
        stow_copy_elements(&slot, from);
    }
    write_shape(channel, from->shape);
    stow_channel_pass(channel);
    return STOW_OK;
}

stow_status stow_channel_send_begin(stow_channel *channel, const int64_t *shape, double timeout,
                                    stow_view *slot) {
    STOW_TRY(stow_channel_check(channel, STOW_SENDER, false, false));
    STOW_NEED(slot);
    const stow_form *form = &channel->spec.largest;
    if (!shape) shape = form->shape;
    if (!is_within(form->ndim, shape, form->shape))
        return stow_channel_explain(
            STOW_FAIL(STOW_ERR_MISMATCH, "it carries up to %s, not shape %s", STOW_TYPE_TEXT(form),
                      stow_tuple_text(form->ndim, shape).text),
            channel);
    STOW_TRY(stow_channel_await(channel, timeout));
    write_shape(channel, shape);
    *slot = slot_view(channel, shape);
    channel->is_lending = true;
    return STOW_OK;
}

static stow_status end_loan(stow_channel *c, stow_channel_end end) {
    STOW_TRY(stow_channel_check(c, end, false, true));
    c->is_lending = false;
    stow_channel_pass(c);
    return STOW_OK;
}

stow_status stow_channel_send_end(stow_channel *channel) { return end_loan(channel, STOW_SENDER); }

stow_status stow_channel_send_cancel(stow_channel *channel) {
    STOW_TRY(stow_channel_check(channel, STOW_SENDER, false, true));
    channel->is_lending = false;
    return STOW_OK;
}

/* The shape is checked in a private copy, which no stray write can change afterwards. */
STOW_INLINE stow_status await_message(stow_channel *c, double timeout, int64_t *shape) {
    const stow_form *form = &c->spec.largest;
    STOW_TRY(stow_channel_await(c, timeout));
    for (int a = 0; a < form->ndim; a++) shape[a] = c->slot->shape[a];
    if (is_within(form->ndim, shape, form->shape)) return STOW_OK;
    return stow_channel_explain(STOW_FAIL(STOW_ERR_DAMAGED, "a message has the impossible shape %s",
                                          stow_tuple_text(form->ndim, shape).text),
                                c);
}

static stow_status too_large(const stow_channel *c, const int64_t *shape, const stow_view *to) {
    return stow_channel_explain(
        STOW_FAIL(STOW_ERR_MISMATCH, "the message has shape %s, but the view is %s",
                  stow_tuple_text(to->ndim, shape).text, STOW_TYPE_TEXT(to)),
        c);
}

static stow_view corner_of(const stow_view *view, const int64_t *shape) {
    stow_view corner = *view;
    for (int a = 0; a < view->ndim; a++) corner.shape[a] = shape[a];
    return corner;
}

__attribute__((noinline)) static stow_status receive_any(stow_channel *channel, const stow_view *to,
                                                         double timeout, stow_view *got) {
    const stow_form *form = &channel->spec.largest;
    int64_t shape[STOW_MAX_DIMS] = {0};
    /* Before the wait, as for a short message. A long one is checked again. */
    if (!is_empty(to)) STOW_TRY(check_data(channel, to, form->itemsize));
    STOW_TRY(await_message(channel, timeout, shape));
    if (!is_within(form->ndim, shape, to->shape) ||
        (!got && !is_within(form->ndim, to->shape, shape)))
        return too_large(channel, shape, to);
    int64_t bytes = packed_bytes(form, shape, to);
    if (bytes >= 0) {
        STOW_TRY(check_data(channel, to, bytes));
        memcpy(to->data, stow_slot_elements(channel), (size_t)bytes);
    } else {
        STOW_TRY(stow_channel_explain(stow_check_view(to), channel));
        stow_view slot = slot_view(channel, shape), corner = corner_of(to, shape);
        stow_copy_elements(&corner, &slot);
    }
    stow_channel_pass(channel);
    if (got) *got = corner_of(to, shape);
    return STOW_OK;
}

enum { QUICK_SPINS = 50 };

STOW_INLINE bool message_comes_soon(const stow_channel *c, double timeout) {
    for (int spin = 0; !stow_has_message(c); spin++, stow_relax())
        if (spin == QUICK_SPINS || !(timeout > 0)) return false;
    return true;
}

STOW_INLINE bool has_shape(const stow_slot *slot, const stow_view *view) {
    for (int a = 0; a < view->ndim; a++)
        if (slot->shape[a] != view->shape[a]) return false;
    return true;
}

/* For a short message that just fills a packed view, all the work but the copy is done before it
 * comes. */
stow_status stow_channel_receive(stow_channel *channel, const stow_view *to, double timeout,
                                 stow_view *got) {
    STOW_TRY(stow_channel_check(channel, STOW_RECEIVER, false, false));
    const stow_form *form = &channel->spec.largest;
    if (!is_like(form, to)) return misfit(channel, to);
    int64_t bytes =
        is_within(form->ndim, to->shape, form->shape) ? packed_bytes(form, to->shape, to) : -1;
    if (bytes < 0 || !stow_needs_no_asking(to->data, bytes) ||
        !message_comes_soon(channel, timeout) || !has_shape(channel->slot, to))
        return receive_any(channel, to, timeout, got);
    copy_bytes(to->data, stow_slot_elements(channel), bytes);
    stow_channel_pass(channel);
    if (got) *got = *to;
    return STOW_OK;
}

stow_status stow_channel_receive_begin(stow_channel *channel, double timeout, stow_view *slot) {
    STOW_TRY(stow_channel_check(channel, STOW_RECEIVER, false, false));
    STOW_NEED(slot);
    int64_t shape[STOW_MAX_DIMS] = {0};
    STOW_TRY(await_message(channel, timeout, shape));
    *slot = slot_view(channel, shape);
    channel->is_lending = true;
    return STOW_OK;
}

stow_status stow_channel_receive_end(stow_channel *channel) {
    return end_loan(channel, STOW_RECEIVER);
}
