#include "sharing/segments.h"

#include "cells/item.h"
#include "output/json.h"
#include "output/say.h"

#include <time.h>

enum { NAME, SPACE, KIND, STATE, LIFETIME, SIZE, CREATOR, AGE, TYPE, COLUMNS };

static const char *const kinds[] = {
    [STOW_SHM_BYTES] = "bytes",         [STOW_SHM_ARRAY] = "array",
    [STOW_SHM_PACK] = "pack",           [STOW_SHM_CHANNEL] = "channel",
    [STOW_SHM_LIVE_VIEW] = "live_view", [STOW_SHM_SNAPSHOT] = "snapshot"};

static const char *const states[] = {
    [STOW_SHM_ABSENT] = "absent",       [STOW_SHM_STARTING] = "starting",
    [STOW_SHM_LIVE] = "live",           [STOW_SHM_OWNER_DEAD] = "owner_dead",
    [STOW_SHM_ABANDONED] = "abandoned", [STOW_SHM_UNREADABLE] = "unreadable"};

static const char *const lifetimes[] = {[STOW_WHILE_USED] = "while_used",
                                        [STOW_UNTIL_TAKEN] = "until_taken",
                                        [STOW_UNTIL_REMOVED] = "until_removed"};

stow_shm_options read_shm_flags(const arguments *given) {
    static phrase from_variable;
    const char *space = flag_text(&given->line, "namespace");
    /* For lists the library would pass over the variable. */
    size_t length = 0;
    const char *text = stow_setting_trim(getenv("STOW_SHM_NAMESPACE"), &length);
    snprintf(from_variable.text, sizeof from_variable.text, "%.*s", (int)length, text);
    if (!space && length > 0) space = from_variable.text;
    return (stow_shm_options){.directory = flag_text(&given->line, "dir"), .space = space};
}

void add_segment(void *list, const stow_shm_info *info) {
    segments *all = list;
    all->items = with_room(all->items, all->count, &all->room, sizeof *all->items);
    all->items[all->count++] = *info;
}

/* NULL if it is not known. */
static const char *lifetime_of(const stow_shm_info *info) {
    return info->state == STOW_SHM_UNREADABLE ? NULL : lifetimes[info->lifetime];
}

static int64_t age_of(const stow_shm_info *info) {
    int64_t now = time(NULL);
    return info->made > 0 && info->made < now ? now - info->made : 0;
}

static phrase age_text(int64_t amount) {
    static const struct {
        const char *name;
        int64_t in_next;
    } units[] = {{"s", 60}, {"min", 60}, {"h", 24}, {"d", 0}};
    int unit = 0;
    while (units[unit].in_next && amount >= 2 * units[unit].in_next)
        amount /= units[unit++].in_next;
    phrase out = {""};
    extend(&out, "%" PRId64 " %s", amount, units[unit].name);
    return out;
}

typedef struct row {
    phrase cells[COLUMNS];
} row;

static row row_of(const stow_shm_info *info) {
    const char *words[] = {[NAME] = info->name,
                           [SPACE] = info->space,
                           [KIND] = kinds[info->kind],
                           [STATE] = states[info->state],
                           [LIFETIME] = lifetime_of(info)};
    stow_spec spec = spec_of_form(&info->form);
    row r = {.cells[SIZE] = size_text(info->bytes)};
    for (int c = NAME; c <= LIFETIME; c++) extend(&r.cells[c], "%s", words[c] ? words[c] : "");
    if (info->creator) extend(&r.cells[CREATOR], "%" PRId64, info->creator);
    if (info->made) r.cells[AGE] = age_text(age_of(info));
    if (spec.dtype) r.cells[TYPE] = type_text(&spec);
    return r;
}

static void widen(int *widths, const row *r) {
    for (int c = 0; c < TYPE; c++)
        if (widths[c] < text_width(r->cells[c].text)) widths[c] = text_width(r->cells[c].text);
}

static void print_row(const int *widths, const row *r) {
    for (int c = 0; c < COLUMNS; c++) {
        const char *text = *r->cells[c].text ? r->cells[c].text : "-";
        if (c == TYPE)
            say("%s", text);
        else if (c >= SIZE)
            say_part("%*s  ", widths[c], text);
        else
            say_part("%s%*s  ", text, widths[c] - text_width(text), "");
    }
}

void print_segments(const segments *list) {
    static const row heading = {{{"name"},
                                 {"namespace"},
                                 {"kind"},
                                 {"state"},
                                 {"lifetime"},
                                 {"size"},
                                 {"creator"},
                                 {"age"},
                                 {"type"}}};
    int widths[COLUMNS] = {0};
    widen(widths, &heading);
    for (int64_t i = 0; i < list->count; i++) {
        row r = row_of(&list->items[i]);
        widen(widths, &r);
    }
    if (list->count > 0) print_row(widths, &heading);
    for (int64_t i = 0; i < list->count; i++) {
        row r = row_of(&list->items[i]);
        print_row(widths, &r);
    }
}

static void json_segment(const stow_shm_info *info) {
    static const char *const type_keys[] = {"dtype", "itemsize", "shape", "order", NULL};
    stow_spec spec = spec_of_form(&info->form);
    json_begin_object(NULL);
    json_text("name", info->name);
    json_text("namespace", info->space);
    json_text("kind", kinds[info->kind]);
    json_text("state", states[info->state]);
    json_text("lifetime", lifetime_of(info));
    json_boolean("in_use", info->is_in_use);
    json_integer("bytes", info->bytes);
    if (spec.dtype)
        json_spec(&spec);
    else
        for (const char *const *key = type_keys; *key; key++) json_null(*key);
    json_optional("creator", info->creator != 0, info->creator, true);
    json_text("made", info->made ? date_text(info->made).text : NULL);
    json_optional("age", info->made != 0, age_of(info), true);
    json_end();
}

void json_segments(const char *key, const segments *list) {
    json_begin_list(key);
    for (int64_t i = 0; i < list->count; i++) json_segment(&list->items[i]);
    json_end();
}
