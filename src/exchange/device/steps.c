/* From transfers to a device's links and steps. */
#include "exchange/device/device.h"

#include <stdlib.h>
#include <string.h>

static stow_status note_tile(stow_device_part *part, stow_tile_place tile) {
    for (int64_t i = 0; i < part->tiles.count; i++)
        if (part->tiles.items[i].tiles == tile.tiles &&
            part->tiles.items[i].position == tile.position)
            return STOW_OK;
    return tile.tiles ? STOW_APPEND(&part->tiles, tile) : STOW_OK;
}

static stow_status find_part(stow_exchange *x, const stow_port *port, int *number) {
    if (!x->devices && !(x->devices = calloc(1, sizeof *x->devices))) return STOW_NO_MEMORY();
    stow_device_exchange *d = x->devices;
    const stow_device_part fresh = {.device = stow_port_device(port)};
    for (*number = 0; *number < d->parts.count; ++*number)
        if (d->parts.items[*number].device == fresh.device) return STOW_OK;
    return STOW_APPEND(&d->parts, fresh);
}

static stow_table_side side_of(const stow_port *port, stow_address address,
                               const int64_t *strides) {
    stow_table_side side = {.tile = port->tile, .offset = address.offset};
    memcpy(side.strides, strides, sizeof side.strides);
    return side;
}

static stow_status add_step(stow_exchange *x, const stow_transfer *t, stow_device_step step) {
    step.position = t->position;
    step.row = (stow_table_row){.to = side_of(&t->to_port, t->to, t->to_strides),
                                .from = side_of(&t->from_port, t->from, t->from_strides),
                                .value = t->from.block ? stow_locate(t->from, NULL) : NULL,
                                .added_as = t->to_port.tile.tiles ? t->added_as : STOW_NO_DTYPE,
                                .written = t->written,
                                .ndim = t->ndim,
                                .itemsize = t->itemsize};
    memcpy(step.row.shape, t->shape, sizeof t->shape);
    stow_device_part *part = &x->devices->parts.items[step.part];
    STOW_TRY(note_tile(part, t->to_port.tile));
    STOW_TRY(note_tile(part, t->from_port.tile));
    return STOW_APPEND(&x->devices->steps, step);
}

stow_status stow_devices_add_own(stow_exchange *x, const stow_transfer *t) {
    stow_device_step step = {.link = -1};
    STOW_TRY(find_part(x, &t->to_port, &step.part));
    return add_step(x, t, step);
}

stow_status stow_devices_add_link(stow_exchange *x, stow_link link, const stow_transfer *first,
                                  stow_link **added) {
    stow_device_link fresh = {.link = link,
                              .joins_devices = first->to_port.key && first->from_port.key,
                              .transport = STOW_BY_PINNED_MEMORY};
    STOW_TRY(find_part(x, link.is_outgoing ? &first->from_port : &first->to_port, &fresh.part));
    stow_device_exchange *d = x->devices;
    d->parts.items[fresh.part].has_links = true;
    STOW_TRY(STOW_APPEND(&d->links, fresh));
    *added = &d->links.items[d->links.count - 1].link;
    return STOW_OK;
}

stow_status stow_devices_add_step(stow_exchange *x, const stow_transfer *t) {
    const int64_t number = x->devices->links.count - 1;
    const stow_device_link *last = &x->devices->links.items[number];
    return add_step(x, t,
                    (stow_device_step){
                        .part = last->part, .link = number, .chunk = last->link.chunk_count - 1});
}

stow_table_row stow_device_step_row(const stow_exchange *x, const stow_device_step *step) {
    stow_table_row row = step->row;
    if (step->link < 0) return row;
    const stow_device_link *link = &x->devices->links.items[step->link];
    stow_table_side *slot = link->link.is_outgoing ? &row.to : &row.from;
    slot->buffer = link->box;
    slot->offset += link->box_offset + step->chunk % link->slot_count * link->link.slot_bytes;
    return row;
}
