/* stowage diff: compares two generations, name by name. */
#include "arguments/place.h"
#include "cells/annotations.h"
#include "commands/commands.h"
#include "output/json.h"
#include "output/progress.h"
#include "output/say.h"

#include <math.h>
#include <string.h>

enum { A, B };

typedef enum outcome { IDENTICAL, CLOSE, DIFFERENT, MISMATCH, ONLY_IN_A, ONLY_IN_B } outcome;

static const char *const outcome_names[] = {"identical", "within_tolerance", "different",
                                            "mismatch",  "only_in_a",        "only_in_b"};

typedef struct differ {
    bool json, ignores_attributes;
    tolerance allowed;
    place places[2];
    stow_shelf *shelves[2];
    int64_t compared, differing;
} differ;

typedef struct finding {
    const char *name;
    outcome outcome;
    bool has[2];
    item items[2];
    comparison cells;
    differing_keys attributes;
} finding;

static void print_largest(const finding *f) {
    const stow_spec *spec = &f->items[A].info.spec;
    const comparison *c = &f->cells;
    phrase index = tuple_text(spec->ndim, c->index);
    if (spec->dtype == STOW_OPAQUE) {
        say("the first at %s", index.text);
        return;
    }
    say("largest difference %s at %s: %s against %s",
        number_text(c->largest, is_integral(spec->dtype) ? STOW_U64 : STOW_F64).text, index.text,
        element_text(spec->dtype, c->a).text, element_text(spec->dtype, c->b).text);
}

static void print_attributes(const finding *f) {
    say_part("%s: differs in the attribute%s", f->name, plural(f->attributes.count));
    for (int64_t i = 0; i < f->attributes.count; i++)
        say_part("%s %s", i ? "," : "", f->attributes.keys[i]);
    say("%s", "");
}

static void print_cells(const differ *d, const finding *f) {
    int side = f->has[A] ? A : B;
    say_part("%s: ", f->name);
    switch (f->outcome) {
    case IDENTICAL: say("identical%s", f->attributes.count > 0 ? " cells" : ""); break;
    case CLOSE: say_part("within the tolerance; "); break;
    case DIFFERENT:
        say_part("differs in %" PRId64 " of %" PRId64 " element%s; ", f->cells.beyond,
                 f->items[A].count, plural(f->items[A].count));
        break;
    case MISMATCH:
        say("%s against %s", type_text(&f->items[A].info.spec).text,
            type_text(&f->items[B].info.spec).text);
        break;
    default:
        say("only in %s@%" PRId64, d->places[side].path, stow_shelf_generation(d->shelves[side]));
    }
    if (f->cells.unequal > 0) print_largest(f);
}

static void json_largest(const finding *f) {
    const stow_spec *spec = &f->items[A].info.spec;
    json_begin_object("largest");
    if (spec->dtype == STOW_OPAQUE)
        json_null("difference");
    else
        json_number("difference", f->cells.largest, is_integral(spec->dtype));
    json_integers("index", spec->ndim, f->cells.index);
    json_element("a", spec->dtype, f->cells.a);
    json_element("b", spec->dtype, f->cells.b);
    json_end();
}

static void json_finding(const finding *f) {
    json_begin_object(NULL);
    json_text("name", f->name);
    json_text("status", outcome_names[f->attributes.count > 0 ? DIFFERENT : f->outcome]);
    for (int side = A; side <= B; side++) {
        (f->has[side] ? json_begin_object : json_null)(side == A ? "a" : "b");
        if (!f->has[side]) continue;
        json_spec(&f->items[side].info.spec);
        json_end();
    }
    if (f->outcome <= DIFFERENT)
        json_integer("differing", f->cells.beyond);
    else
        json_null("differing");
    if (f->cells.unequal > 0)
        json_largest(f);
    else
        json_null("largest");
    json_begin_list("attributes");
    for (int64_t i = 0; i < f->attributes.count; i++) json_text(NULL, f->attributes.keys[i]);
    json_end();
    json_end();
}

static bool examine(const differ *d, finding *f) {
    for (int side = A; side <= B; side++) {
        f->has[side] = stow_shelf_has(d->shelves[side], f->name);
        if (f->has[side] && !find_item(d->shelves[side], f->name, &f->items[side])) return false;
    }
    if (!f->has[A] && !f->has[B])
        return fail("\"%s\" is neither in %s nor in %s", f->name, d->places[A].path,
                    d->places[B].path);
    f->outcome = !f->has[B] ? ONLY_IN_A : !f->has[A] ? ONLY_IN_B : MISMATCH;
    if (f->outcome != MISMATCH || !are_comparable(&f->items[A].info.spec, &f->items[B].info.spec))
        return true;
    progress_begin("comparing", 2 * f->items[A].bytes);
    if (!compare_items(&f->items[A], &f->items[B], &d->allowed, &f->cells)) return false;
    f->outcome = f->cells.beyond > 0 ? DIFFERENT : f->cells.unequal > 0 ? CLOSE : IDENTICAL;
    if (!d->ignores_attributes)
        f->attributes = compare_annotations(&f->items[A], &f->items[B], &d->allowed);
    return true;
}

static void diff_name(differ *d, const char *name) {
    finding f = {.name = name};
    if (!examine(d, &f)) return;
    d->compared++;
    d->differing += f.outcome > CLOSE || f.attributes.count > 0;
    if (d->json) json_finding(&f);
    if (!d->json) print_cells(d, &f);
    if (!d->json && f.attributes.count > 0) print_attributes(&f);
    free(f.attributes.keys);
}

/* Merges the two sorted lists of names. */
static void diff_all(differ *d) {
    for (int64_t i = 0, j = 0;;) {
        const char *a = stow_shelf_name(d->shelves[A], i), *b = stow_shelf_name(d->shelves[B], j);
        if (!a && !b) return;
        int order = !a ? 1 : !b ? -1 : strcmp(a, b);
        diff_name(d, order <= 0 ? a : b);
        i += order <= 0;
        j += order >= 0;
    }
}

static void diff_shelves(differ *d, char *const *names, int count) {
    for (int side = A; d->json && side <= B; side++) {
        json_begin_object(side == A ? "a" : "b");
        json_text("shelf", d->places[side].path);
        json_integer("generation", stow_shelf_generation(d->shelves[side]));
        json_end();
    }
    if (d->json) json_begin_list("arrays");
    for (int i = 0; i < count; i++) diff_name(d, names[i]);
    if (count == 0) diff_all(d);
    if (d->json) {
        json_end();
        json_boolean("equal", d->differing == 0 && !first_failure());
    } else if (d->differing > 0) {
        say("differences in %" PRId64 " of %" PRId64 " array%s", d->differing, d->compared,
            plural(d->compared));
    }
}

static tolerance read_tolerance(const command_line *line) {
    return (tolerance){.is_given = flag_text(line, "atol") || flag_text(line, "tolerance") ||
                                   flag_text(line, "rtol"),
                       .absolute = flag_real(line, "atol", flag_real(line, "tolerance", 0)),
                       .relative = flag_real(line, "rtol", 0)};
}

static int run(const arguments *given) {
    differ d = {.json = given->json,
                .ignores_attributes = flag_text(&given->line, "ignore-attributes") != NULL,
                .allowed = read_tolerance(&given->line)};
    if (flag_text(&given->line, "atol") && flag_text(&given->line, "tolerance"))
        return misuse(given, "--tolerance is another name for --atol; give one of them");
    if (!read_place(given, A, &d.places[A]) || !read_place(given, B, &d.places[B]))
        return EXIT_USAGE;
    d.shelves[A] = open_for_reading(&d.places[A], false);
    d.shelves[B] = d.shelves[A] ? open_for_reading(&d.places[B], false) : NULL;
    if (d.shelves[B]) diff_shelves(&d, given->operands + 2, given->count - 2);
    stow_shelf_discard(d.shelves[A]);
    stow_shelf_discard(d.shelves[B]);
    return d.differing == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

const command diff_command = {
    .name = "diff",
    .summary = "compare two shelves or generations",
    .usage = "A[@N] B[@N] [NAME...] [--atol X] [--rtol X] [--ignore-attributes] [--json]\n",
    .description =
        "Compares the named arrays, or all, and gives the largest difference and its index. The\n"
        "bits must be equal; with a tolerance, |a - b| <= atol + rtol * |b| is enough, and NaN\n"
        "equals NaN. Attributes, kind tags and geometry are compared in the same way. Exits with "
        "1\n"
        "if anything differs.\n",
    .examples = "  stowage diff straight.shelf resumed.shelf\n"
                "  stowage diff run.shelf@41 run.shelf@42 u --rtol 1e-12\n",
    .flags = {{"atol", AS_REAL, "X", .help = "the absolute tolerance",
               .needs = "a number from 0 up, such as 1e-12"},
              {"tolerance", AS_REAL, "X", .help = "the same",
               .needs = "a number from 0 up, such as 1e-12"},
              {"rtol", AS_REAL, "X", .help = "the tolerance relative to B's value",
               .needs = "a number from 0 up, such as 1e-12"},
              {"ignore-attributes", AS_SWITCH, .help = "compare only the cells"},
              JSON_FLAG},
    .least_operands = 2,
    .most_operands = ANY_NUMBER,
    .run = run,
};
