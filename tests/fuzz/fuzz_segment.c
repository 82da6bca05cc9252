/* A byte of flags, and then a segment's file. It is attached as each kind, described and cleaned,
 * and all that an attach exposes must be there to touch. */
#include "core/base/hash.h"
#include "fuzz.h"
#include "shm/channel/channel.h"
#include "shm/live/control.h"

#include <stdlib.h>
#include <stowage/named.h>
#include <string.h>
#include <unistd.h>

enum {
    MENDS_LABEL = 1,
    MENDS_TABLE = 2,
    KEEPS = 4,
    FILLS_UP = 8, /* the data follows the table at once, and what the input lacks is zero */
    READS_ONLY = 16
};

enum { MOST_BYTES = 1 << 16 };

static struct {
    stow_header header;
    char rest[MOST_BYTES];
} file;

static size_t file_bytes;
static stow_shm_options options;
static stow_place place;

static bool is_small(int64_t bytes) { return bytes >= 0 && bytes <= MOST_BYTES / 4; }

static void fill_up(const stow_label *label) {
    char *data = (char *)&file + stow_data_offset(label), *given = file.rest + label->table_bytes;
    memmove(data, given, (size_t)label->data_bytes);
    file_bytes = (size_t)stow_segment_file_bytes(label);
}

static void compose(const uint8_t *data, size_t size) {
    uint8_t flags = 0;
    fuzz_take(&data, &size, &flags, 1);
    file_bytes = size < sizeof file ? size : sizeof file;
    fuzz_take(&data, &size, &file, sizeof file);
    stow_label *label = &file.header.label;
    if (flags & MENDS_TABLE && is_small(label->table_bytes))
        label->table_checksum = stow_hash(file.rest, (size_t)label->table_bytes, 0);
    if (flags & MENDS_LABEL) label->checksum = stow_label_checksum(label);
    if (flags & KEEPS) file.header.tenure = stow_tenure(&place, STOW_UNTIL_REMOVED);
    if (flags & FILLS_UP && is_small(label->table_bytes) && is_small(label->data_bytes))
        fill_up(label);
    options.read_only = flags & READS_ONLY;
}

/* The sanitizers do not guard mappings, so a view must be shown to lie within `room` bytes. */
static void touch(const stow_view *view, int64_t room) {
    stow_form form;
    REQUIRE(stow_form_resolve_view(view, &form) == STOW_OK && stow_form_bytes(&form) <= room);
    stow_view copy = stow_form_view(&form, malloc((size_t)stow_form_bytes(&form) + 1));
    REQUIRE(stow_view_copy(&copy, view) == STOW_OK);
    free(copy.data);
}

static void as_bytes(void) {
    stow_segment *segment = NULL;
    if (stow_segment_attach("a", &options, &segment) != STOW_OK) return;
    int64_t at = stow_data_offset(&file.header.label), bytes = stow_segment_bytes(segment);
    REQUIRE(at + bytes <= (int64_t)file_bytes);
    REQUIRE(memcmp(stow_segment_data(segment), (char *)&file + at, (size_t)bytes) == 0);
    stow_segment_close(segment);
}

static void as_array(void) {
    stow_named *array = NULL;
    if (stow_named_attach("a", NULL, &options, &array) != STOW_OK) return;
    stow_view view = stow_named_view(array);
    touch(&view, file.header.label.data_bytes);
    REQUIRE((stow_named_set(array, 0, NULL, &view) == STOW_OK) == !options.read_only);
    stow_named_close(array);
}

static void touch_and_close(stow_pack *pack, int64_t room) {
    stow_view view;
    for (int64_t k = 0; k < stow_pack_count(pack); k++) {
        const char *key = stow_pack_key(pack, k);
        REQUIRE(strlen(key) <= STOW_MAX_PACK_KEY && stow_pack_length(pack, key) >= 0);
        for (int64_t i = 0; i < stow_pack_length(pack, key); i++) {
            REQUIRE(stow_pack_view(pack, key, i, &view) == STOW_OK);
            touch(&view, room);
            room -= stow_view_count(&view) * view.itemsize;
        }
    }
    stow_pack_close(pack);
}

static void as_pack(void) {
    stow_pack *pack = NULL, *derived = NULL;
    if (stow_pack_attach("a", &options, &pack) != STOW_OK) return;
    int64_t room = file.header.label.data_bytes;
    stow_slice rows = stow_range(STOW_NONE, STOW_NONE, -2);
    stow_load_options loading = {.rows = &rows, .copy = true, .sequential = true};
    REQUIRE(stow_pack_load(pack, &loading, &derived) == STOW_OK);
    touch_and_close(derived, room);
    if (stow_pack_merge(NULL, 2, (stow_pack *[]){pack, pack}, false, &options, &derived) == STOW_OK)
        touch_and_close(derived, 2 * room);
    touch_and_close(pack, room);
}

static void as_end(stow_channel_end end) {
    stow_channel *c = NULL;
    if (stow_channel_attach("a", end, &options, &c) != STOW_OK) return;
    stow_view slot;
    stow_pack *pack = NULL;
    int which = 0;
    for (int i = 0; i < 3 && stow_channel_wait(1, &c, 0, &which) == STOW_OK; i++) {
        REQUIRE(stow_channel_receive_pack(c, 0, &pack) != STOW_OK);
        if (stow_channel_receive_begin(c, 0, &slot) != STOW_OK &&
            stow_channel_send_begin(c, NULL, 0, &slot) != STOW_OK)
            break;
        touch(&slot, c->segment->data + c->segment->label.data_bytes - (char *)slot.data);
        REQUIRE((end == STOW_SENDER ? stow_channel_send_end(c) : stow_channel_receive_end(c)) ==
                STOW_OK);
    }
    stow_channel_close(c);
}

static void as_receiver(void) { as_end(STOW_RECEIVER); }
static void as_sender(void) { as_end(STOW_SENDER); }

/* A viewer reserves what the table asks for, which may rightly be gigabytes. */
static bool snapshot_is_costly(void) {
    stow_segment segment = {.label = file.header.label, .table = file.rest};
    stow_control control = {0};
    if (segment.label.table_bytes < 0 || segment.label.table_bytes > MOST_BYTES) return false;
    int64_t bytes =
        stow_control_parse(&control, &segment) == STOW_OK ? control.offsets[control.ranks] : 0;
    stow_control_free(&control);
    return bytes > MOST_BYTES && bytes < (int64_t)1 << 50;
}

static void as_live_view(void) {
    stow_viewer *viewer = NULL;
    if (snapshot_is_costly() || stow_viewer_attach("a", &options, &viewer) != STOW_OK) return;
    REQUIRE(stow_viewer_snapshot(viewer, 0, NULL) != STOW_OK);
    const stow_form *whole = stow_viewer_form(viewer);
    stow_view tile;
    for (int i = 0; i < stow_viewer_tile_count(viewer); i++) {
        REQUIRE(stow_viewer_tile(viewer, i, &tile) == STOW_OK);
        for (int a = 0; a < tile.ndim; a++)
            REQUIRE(tile.start[a] >= 0 && tile.start[a] + tile.shape[a] <= whole->shape[a]);
        touch(&tile, MOST_BYTES);
    }
    stow_viewer_close(viewer);
}

static stow_status none_may_be_left(void *context, const stow_place *left) {
    (void)context, (void)left;
    return STOW_ERR_STATE;
}

static void describe_and_clean(void) {
    stow_shm_info info;
    REQUIRE(stow_shm_describe("a", &options, &info) == STOW_OK && !info.is_in_use);
    REQUIRE(info.form.dtype == STOW_NO_DTYPE ||
            stow_form_resolve(&info.form, &info.form) == STOW_OK);
    REQUIRE(stow_shm_clean(false, &options, NULL, NULL) == STOW_OK);
    REQUIRE(info.state != STOW_SHM_LIVE || access(stow_place_path(&place).text, F_OK) == 0);
    REQUIRE(stow_shm_clean(true, &options, NULL, NULL) == STOW_OK);
    REQUIRE(stow_places_visit(&place, none_may_be_left, NULL) == STOW_OK);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static void (*const uses[])(void) = {as_bytes,  as_array,     as_pack,           as_receiver,
                                         as_sender, as_live_view, describe_and_clean};
    options = (stow_shm_options){.directory = fuzz_directory(), .space = "", .salvage = true};
    REQUIRE(stow_place_of_name("a", &options, &place) == STOW_OK);
    compose(data, size);
    stow_path path = stow_place_path(&place);
    for (size_t i = 0; i < sizeof uses / sizeof *uses; i++) {
        fuzz_file(strrchr(path.text, '/') + 1, &file, file_bytes);
        uses[i]();
    }
    return 0;
}
