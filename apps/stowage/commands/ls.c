/* stowage ls: the generations, and what one of them holds. */
#include "arguments/place.h"
#include "base/element.h"
#include "cells/item.h"
#include "commands/commands.h"
#include "output/json.h"
#include "output/local.h"
#include "output/say.h"

#define GENERATION_ROW "%10s  %10s  %12s  %-20s  %5s  %10s  %8s%s"

enum { MOST_NUMBERS_SHOWN = 12 }; /* of an attribute, as text */

static phrase optional_text(bool is_there, long double value, stow_dtype dtype) {
    return is_there ? number_text(value, dtype) : (phrase){"-"};
}

static void print_generation(const stow_generation_info *g, const char *problem) {
    phrase number = number_text(g->number, STOW_I64), marks = {""};
    if (g->is_pinned) extend(&marks, "  pinned");
    if (problem) {
        say("%10s%s  unreadable: %s", number.text, marks.text, problem);
        return;
    }
    if (g->parent > 0 && g->parent != g->number - 1)
        extend(&marks, "  continues %" PRId64, g->parent);
    say(GENERATION_ROW, number.text, optional_text(g->has_step, g->step, STOW_I64).text,
        optional_text(g->has_time, g->time, STOW_F64).text, g->made ? date_text(g->made).text : "-",
        optional_text(g->ranks > 0, g->ranks, STOW_I64).text, *g->job ? g->job : "-",
        optional_text(*g->job, g->restarts, STOW_I64).text, marks.text);
}

static void json_generation(const stow_generation_info *g, const char *problem) {
    json_begin_object(NULL);
    json_integer("generation", g->number);
    json_text("file", g->file);
    json_boolean("pinned", g->is_pinned);
    json_text("problem", problem);
    json_optional("parent", g->parent > 0, g->parent, true);
    json_optional("step", g->has_step, g->step, true);
    json_optional("time", g->has_time, g->time, false);
    json_text("made", g->made ? date_text(g->made).text : NULL);
    json_optional("ranks", g->ranks > 0, g->ranks, true);
    json_text("job", *g->job ? g->job : NULL);
    json_optional("restarts", *g->job, g->restarts, true);
    json_end();
}

static bool list_generation(void *json, const place *where) {
    stow_generation_info g = {.number = where->generation};
    stow_status status = stow_generation_describe(where->path, where->generation, &g);
    if (status == STOW_ERR_NOT_FOUND) return false;
    const char *problem = status == STOW_OK ? NULL : stow_error_message();
    (*(bool *)json ? json_generation : print_generation)(&g, problem);
    return true;
}

static const char *element_of(const stow_attr *attr, int64_t position) {
    return (const char *)attr->data + position * stow_dtype_size(attr->dtype);
}

static void print_attribute(const stow_attr *attr) {
    if (attr->dtype == STOW_TEXT) {
        say("    %s = \"%s\"", attr->key, (const char *)attr->data);
        return;
    }
    say_part("    %s = ", attr->key);
    for (int64_t i = 0; i < attr->count && i < MOST_NUMBERS_SHOWN; i++)
        say_part("%s%s", i ? ", " : "", element_text(attr->dtype, element_of(attr, i)).text);
    if (attr->count > MOST_NUMBERS_SHOWN) say_part(", ... %" PRId64 " in all", attr->count);
    say(" (%s)", stow_dtype_name(attr->dtype));
}

static void json_attribute(const stow_attr *attr) {
    json_begin_object(attr->key);
    json_text("dtype", stow_dtype_name(attr->dtype));
    if (attr->dtype == STOW_TEXT) {
        json_text("value", attr->data);
    } else {
        json_begin_list("value");
        for (int64_t i = 0; i < attr->count; i++)
            json_element(NULL, attr->dtype, element_of(attr, i));
        json_end();
    }
    json_end();
}

static void list_attributes(const item *it, void (*list)(const stow_attr *)) {
    stow_attr attr;
    for (int64_t i = 0; i < it->info.attr_count; i++)
        if (succeeded(stow_shelf_attr_at(it->shelf, it->name, i, &attr))) list(&attr);
}

static phrase reals_text(int count, const double *reals) {
    phrase out = {""};
    for (int a = 0; a < count; a++)
        extend(&out, "%s%s", a ? ", " : "", number_text(reals[a], STOW_F64).text);
    return out;
}

static void json_reals(const char *key, int count, const double *reals) {
    json_begin_list(key);
    for (int a = 0; a < count; a++) json_real(NULL, reals[a]);
    json_end();
}

static void print_item(const item *it, int name_width) {
    const stow_spec *spec = &it->info.spec;
    say("  %s%*s  %10s  %s%s", it->name, name_width - text_width(it->name), "",
        size_text(it->bytes).text, type_text(spec).text, it->info.is_linked ? "  linked" : "");
    if (*it->info.kind) say("    kind: %s", it->info.kind);
    if (it->info.has_geometry) {
        say_part("    geometry: origin (%s), spacing (%s)",
                 reals_text(spec->ndim, it->geometry.origin).text,
                 reals_text(spec->ndim, it->geometry.spacing).text);
        if (it->geometry.has_components)
            say_part(", components on axis %d", it->geometry.component_axis);
        say("%s", "");
    }
    list_attributes(it, print_attribute);
}

static void json_item(const item *it) {
    json_begin_object(NULL);
    json_text("name", it->name);
    json_spec(&it->info.spec);
    json_integer("bytes", it->bytes);
    json_boolean("linked", it->info.is_linked);
    json_text("kind", *it->info.kind ? it->info.kind : NULL);
    if (it->info.has_geometry) {
        json_begin_object("geometry");
        json_reals("origin", it->info.spec.ndim, it->geometry.origin);
        json_reals("spacing", it->info.spec.ndim, it->geometry.spacing);
        json_optional("component_axis", it->geometry.has_components, it->geometry.component_axis,
                      true);
        json_end();
    } else {
        json_null("geometry");
    }
    json_begin_object("attributes");
    list_attributes(it, json_attribute);
    json_end();
    json_end();
}

static void print_contents(const stow_shelf *shelf) {
    int64_t count = stow_shelf_count(shelf);
    int name_width = 0;
    for (int64_t i = 0; i < count; i++) {
        int width = text_width(stow_shelf_name(shelf, i));
        if (width > name_width) name_width = width;
    }
    say("%s", "");
    say("generation %" PRId64 " holds %" PRId64 " array%s, %s", stow_shelf_generation(shelf), count,
        plural(count), size_text(shelf_bytes(shelf)).text);
    item it;
    for (int64_t i = 0; i < count; i++)
        if (find_item(shelf, stow_shelf_name(shelf, i), &it)) print_item(&it, name_width);
}

static void json_contents(const stow_shelf *shelf) {
    json_integer("generation", stow_shelf_generation(shelf));
    json_begin_list("arrays");
    item it;
    for (int64_t i = 0; i < stow_shelf_count(shelf); i++)
        if (find_item(shelf, stow_shelf_name(shelf, i), &it)) json_item(&it);
    json_end();
}

static void list_local(const stow_local_info *info, bool json) {
    if (json) json_begin_object("local");
    (json ? json_local : print_local)(info);
    if (json) json_end();
}

static int run(const arguments *given) {
    place where;
    bool json = given->json;
    if (!read_place(given, 0, &where)) return EXIT_USAGE;
    stow_local_info local;
    const bool has_local = find_local(where.path, &local);
    const bool lists = !has_local || names_generation(&where) || has_generations(where.path);
    if (lists && !check_place(&where)) return EXIT_FAILURE;
    /* Opened first, so that the list includes it whatever a running job commits meanwhile. */
    stow_shelf *shelf = NULL;
    bool is_open = lists && succeeded(try_reading(&where, &shelf));
    if (json) {
        json_text("shelf", where.path);
        json_begin_list("generations");
    } else if (lists) {
        say(GENERATION_ROW, "generation", "step", "time", "made", "ranks", "job", "restarts", "");
    }
    if (lists) visit_generations(where.path, OLDEST_FIRST, list_generation, &json);
    if (json) json_end();
    if (has_local) list_local(&local, json);
    if (is_open) (json ? json_contents : print_contents)(shelf);
    stow_shelf_discard(shelf);
    return EXIT_SUCCESS;
}

const command ls_command = {
    .name = "ls",
    .summary = "list the generations, and the arrays of one",
    .usage = "SHELF[@N] [--json]\n",
    .description = "Lists every generation, and any local commit after them. Then lists the arrays "
                   "of generation\n"
                   "N, or of the newest that can be read, with their sizes, dtypes, shapes and "
                   "attributes. It\n"
                   "reads no data: see verify.\n",
    .examples = "  stowage ls run.shelf\n"
                "  stowage ls run.shelf@41 --json\n",
    .flags = {JSON_FLAG},
    .least_operands = 1,
    .most_operands = 1,
    .run = run,
};
