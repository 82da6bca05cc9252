/* stowage show: statistics and a picture of an array, from one pass over it. */
#include "arguments/place.h"
#include "commands/commands.h"
#include "drawing/showing.h"
#include "output/json.h"
#include "output/progress.h"

static void json_statistics(const showing *s) {
    const statistics *all = &s->statistics;
    static const char *const keys[] = {"min", "max", "mean", "std"};
    long double values[] = {all->least, all->greatest, all->mean,
                            all->finite ? standard_deviation(all) : 0};
    json_integer("count", selected_count(&s->cells));
    json_integer("nan", all->nans);
    json_integer("infinite", all->infinities);
    json_integer("missing", all->missing);
    for (int i = 0; i < 4; i++) {
        if (all->finite > 0)
            json_number(keys[i], values[i], i < 2 && is_integral(s->it.info.spec.dtype));
        else
            json_null(keys[i]);
    }
}

static void json_png(const showing *s) {
    const picture *p = &s->picture;
    json_begin_object("png");
    json_text("file", s->png_path);
    json_text("slice", selection_text(&s->it.info.spec, &s->drawn).text);
    json_integers("pixels", 2, p->pixels);
    json_integers("cells_per_pixel", 2, p->cells_per_pixel);
    json_real("low", p->low);
    json_real("high", p->high);
    json_end();
}

static void json_showing(const showing *s, const place *where) {
    const stow_spec *spec = &s->it.info.spec;
    int64_t shape[STOW_MAX_DIMS];
    json_text("shelf", where->path);
    json_integer("generation", stow_shelf_generation(s->it.shelf));
    json_text("name", s->it.name);
    json_spec(spec);
    json_text("slice", selection_text(spec, &s->cells).text);
    json_integers("slice_shape", selected_shape(&s->cells, shape), shape);
    json_statistics(s);
    json_element("value", s->is_single ? spec->dtype : STOW_OPAQUE, s->value);
    if (s->png_path)
        json_png(s);
    else
        json_null("png");
}

static int show(const arguments *given, const place *where, showing *s, const subscript *wanted) {
    if (!apply_slice(given, wanted, s)) return EXIT_USAGE;
    progress_begin("reading", selected_count(&s->cells) == s->it.count ? s->it.bytes : 0);
    if (!examine(s, !given->json)) return EXIT_FAILURE;
    if (given->json)
        json_showing(s, where);
    else
        print_showing(s, "generation", stow_shelf_generation(s->it.shelf));
    return EXIT_SUCCESS;
}

static int run(const arguments *given) {
    place where;
    subscript wanted;
    if (!read_slice_flag(given, &wanted) || !read_place(given, 0, &where)) return EXIT_USAGE;
    stow_shelf *shelf = open_for_reading(&where, true);
    showing s = {.png_path = flag_text(&given->line, "png")};
    int status = EXIT_FAILURE;
    if (shelf && find_item(shelf, given->operands[1], &s.it))
        status = show(given, &where, &s, &wanted);
    picture_destroy(&s.picture);
    stow_shelf_discard(shelf);
    return status;
}

const command show_command = {
    .name = "show",
    .summary = "give an array's statistics, and draw it",
    .usage = "SHELF[@N] NAME [--slice SLICE] [--png FILE] [--json]\n",
    .description =
        "Gives statistics of an array or a slice of it, and draws it as a colour map. Of more\n"
        "than two axes it draws the middle plane. Complex numbers count by their magnitudes.\n"
        "Cells that equal the attribute _FillValue or missing_value are left out.\n",
    .examples = "  stowage show run.shelf u\n"
                "  stowage show run.shelf@41 u --slice 10,:,: --png u.png\n"
                "  stowage show run.shelf u --slice -1,::4,16:48\n",
    .flags = {SLICE_FLAG,
              {"png", AS_TYPED, "FILE",
               .help = "draw into a PNG file, a pixel for each cell, not in the terminal"},
              JSON_FLAG},
    .least_operands = 2,
    .most_operands = 2,
    .run = run,
};
