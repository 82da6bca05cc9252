/* From the pieces to the arrays. In each round every rank reads a batch of what it holds, says
 * which cells those are, and sends them to their owners. */
#include "array/route.h"
#include "local/tier.h"
#include "team/agree.h"

#include <fcntl.h>

/* A batch of a part, which is all zero if the rank has no more. */
typedef struct offer {
    stow_part part;
    int64_t first, count;
} offer;

typedef struct loader {
    const stow_tier *tier;
    stow_array *const *arrays;
    int64_t holding, part, first; /* what comes next */
    uint64_t chain;
    stow_file file;
    STOW_LIST(char) buffer;
} loader;

static const stow_part *next_part(loader *u) {
    for (; u->holding < u->tier->holdings.count; u->holding++, u->part = 0) {
        const stow_parts *parts = &u->tier->holdings.items[u->holding].parts;
        for (; u->part < parts->count; u->part++, u->first = 0, u->chain = 0) {
            const stow_part *part = &parts->items[u->part];
            if (u->arrays[part->dataset] && u->first < stow_part_count(part)) return part;
        }
        stow_file_drop(&u->file);
    }
    return NULL;
}

static stow_status read_offer(loader *u, offer *made) {
    const stow_tier *tier = u->tier;
    const stow_part *part = next_part(u);
    *made = (offer){0};
    if (!part) return STOW_OK;
    const int64_t count = stow_min64(stow_part_batch(part), stow_part_count(part) - u->first);
    const int64_t rank = tier->holdings.items[u->holding].rank;
    if (!u->file.is_open)
        STOW_TRY(stow_file_open(
            &u->file, stow_piece_path(&tier->folder, (int)tier->found.slot, rank).text, O_RDONLY));
    if (!STOW_RESERVE(&u->buffer, count * part->itemsize)) return STOW_NO_MEMORY();
    STOW_TRY(stow_part_read(&u->file, part, u->first, u->buffer.items, &u->chain));
    *made = (offer){*part, u->first, count};
    u->first += count;
    return STOW_OK;
}

static stow_status route_offer(const stow_array *array, const offer *o, int sender,
                               const stow_block *buffer, stow_exchange *exchange) {
    const stow_spec *spec = &array->spec;
    const stow_box box = stow_turn_box(spec->ndim, &o->part.box, spec->order);
    int64_t shape[STOW_MAX_DIMS];
    stow_route route = {
        exchange, .to = {.array = array},
        .from = {.origin = {buffer, 0, -o->first * spec->itemsize}, .is_private = true}};
    stow_box_shape(spec->ndim, &box, shape);
    stow_packed_strides(spec->ndim, shape, spec->itemsize, spec->order, route.from.strides);
    for (int a = 0; a < spec->ndim; a++) route.from.start[a] = box.lo[a];
    const stow_planner planner = stow_route_planner(&route);
    for (int64_t done = 0; done < o->count;) {
        stow_box run =
            stow_leading_box(spec->ndim, shape, spec->order, o->first + done, o->count - done);
        done += stow_box_count(spec->ndim, &run);
        for (int a = 0; a < spec->ndim; a++) run.lo[a] += box.lo[a], run.hi[a] += box.lo[a];
        STOW_TRY(stow_moves_spread(&planner, &array->partition, &run, sender));
    }
    return STOW_OK;
}

/* Only messages, since the local directory may well have filled the shared memory. */
static stow_status run_rounds(loader *u, offer *offers) {
    stow_team *team = u->tier->team;
    for (bool has_more = true; has_more;) {
        stow_status status = read_offer(u, &offers[team->rank]);
        const stow_block buffer = {.pieces = &u->buffer.items};
        stow_exchange x = {.team = team, .caching = STOW_BYPASS_CACHE, .only_messages = true};
        STOW_TRY(stow_team_gather(team, offers, sizeof *offers));
        has_more = false;
        for (int rank = 0; rank < team->size; rank++) {
            const offer *o = &offers[rank];
            has_more |= o->count > 0;
            if (o->count > 0 && status == STOW_OK)
                status = route_offer(u->arrays[o->part.dataset], o, rank, &buffer, &x);
        }
        STOW_TRY(stow_exchange_once(&x, status));
    }
    return STOW_OK;
}

stow_status stow_tier_load(const stow_tier *tier, stow_array *const *arrays) {
    loader u = {tier, .arrays = arrays};
    offer *offers = calloc((size_t)tier->team->size, sizeof *offers);
    stow_status status = stow_agree(tier->team, offers ? STOW_OK : STOW_NO_MEMORY());
    if (status == STOW_OK) status = run_rounds(&u, offers);
    stow_file_drop(&u.file);
    free(u.buffer.items);
    free(offers);
    return status;
}
