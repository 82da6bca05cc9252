/* Whether steady arrays still are what is stored, by their checksums. */
#include "shelf/commit/commit.h"

#define WINDOW_BYTES (4 * STOW_MIB)

typedef struct comparison {
    stow_reader reader;
    const stow_cargo *first;
    int64_t *differs;
} comparison;

/* Checksums that cannot be read or trusted only mean that the array is written again. */
static bool is_as_stored(stow_reader *reader, const stow_portion *s, const char *data) {
    const stow_berth *berth = &s->cargo->berth;
    stow_checksum rows[STOW_WINDOW_BLOCKS];
    int64_t first = s->start / STOW_BLOCK_BYTES, count = stow_block_count(s->bytes);
    if (stow_reader_rows(reader, berth, first, count, rows) != STOW_OK) return false;
    for (int64_t i = 0, at = 0; i < count; i++, at += STOW_BLOCK_BYTES) {
        uint64_t hash =
            stow_hash(data + at, (size_t)stow_min64(STOW_BLOCK_BYTES, s->bytes - at), 0);
        if (hash != rows[i].of_block || !stow_row_is_whole(rows[i], berth->first_row + first + i))
            return false;
    }
    return true;
}

static stow_status compare_portion(void *context, const stow_portion *portion, const char *data) {
    comparison *c = context;
    int64_t *differs = &c->differs[portion->cargo - c->first];
    if (!*differs) *differs = !is_as_stored(&c->reader, portion, data);
    return STOW_OK;
}

stow_status stow_compare_cargoes(const stow_shelf *shelf, stow_cargoes *cargoes, int64_t *differs) {
    stow_lanes lanes;
    stow_lanes_init(&lanes, shelf->team, &shelf->options, cargoes, WINDOW_BYTES);
    comparison c = {{.shelf = shelf}, cargoes->items, differs};
    stow_status status = stow_lanes_gather(&lanes, compare_portion, &c);
    stow_reader_close(&c.reader);
    STOW_TRY(status);
    return stow_team_reduce(shelf->team, differs, (int)cargoes->count, MPI_MAX);
}
