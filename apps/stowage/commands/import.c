/* stowage import: copies datasets of a file onto a shelf, in one commit. */
#include "arguments/place.h"
#include "cells/item.h"
#include "commands/commands.h"
#include "output/json.h"
#include "output/say.h"
#include "sources/source.h"

#include <string.h>
#include <unistd.h>

typedef struct dataset {
    char *path; /* within the file; "" for the array of a .npy file */
    char *name; /* on the shelf; NULL if it was skipped */
    bool replaces;
} dataset;

typedef struct importer {
    bool json;
    const char *file, *as;
    const source_format *format;
    void *source;
    listener listener;
    dataset *datasets;
    int64_t count, room;
    bool is_by_name;     /* the one dataset was asked for, so it may not be skipped */
    const char *current; /* the dataset whose attributes are being read */
} importer;

static void report_skipped(const importer *im, const char *path, const char *attribute,
                           const char *reason) {
    if (im->json) {
        json_begin_object(NULL);
        json_text("dataset", path);
        json_text("attribute", attribute);
        json_text("reason", reason);
        json_end();
    } else if (attribute) {
        say("skipped attribute %s of %s: %s", attribute, path, reason);
    } else {
        say("skipped %s: %s", path, reason);
    }
}

static void skip_attribute(void *context, const char *key, const char *obstacle) {
    const importer *im = context;
    report_skipped(im, im->current, key, obstacle);
}

static void skip_group_attribute(void *context, const char *group, const char *key) {
    report_skipped(context, group, key, "a shelf has attributes only for its arrays");
}

static void add_dataset(void *context, const char *path, const char *obstacle) {
    importer *im = context;
    if (!*path) im->is_by_name = true; /* naming a .npy file names its array */
    if (obstacle && !im->is_by_name) {
        report_skipped(im, path, NULL, obstacle);
        return;
    }
    im->datasets = with_room(im->datasets, im->count, &im->room, sizeof *im->datasets);
    im->datasets[im->count++] = (dataset){.path = formatted("%s", path)};
}

static bool has_nothing(const importer *im) {
    return fail("%s has no dataset that can be imported", im->file);
}

/* All that can be known to fail comes before the shelf is touched. */
static bool find_datasets(importer *im, const char *wanted) {
    im->listener = (listener){add_dataset, skip_group_attribute, skip_attribute, im};
    im->format = format_of(im->file);
    if (!(im->source = im->format->open(im->file))) return false;
    im->is_by_name = wanted != NULL;
    if (wanted)
        add_dataset(im, wanted + strspn(wanted, "/"), NULL);
    else if (!im->format->list(im->source, &im->listener))
        return false;
    if (im->is_by_name) return im->format->check(im->source, im->datasets[0].path);
    return im->count > 0 || has_nothing(im);
}

static char *name_for(const importer *im, const char *path) {
    if (im->as && ends_with(im->as, "/") && *path) return formatted("%s%s", im->as, path);
    if (im->as && im->count > 1) return formatted("%s/%s", im->as, path);
    if (im->as && !ends_with(im->as, "/")) return formatted("%s", im->as);
    if (*path) return formatted("%s", path);
    const char *slash = strrchr(im->file, '/'), *base = slash ? slash + 1 : im->file;
    const char *dot = strrchr(base, '.');
    return formatted("%s%.*s", im->as ? im->as : "", (int)(dot ? dot - base : INT_MAX), base);
}

/* A name that a shelf cannot hold, such as one that starts with a dot, skips that dataset. */
static bool stage(importer *im, stow_shelf *shelf, dataset *d) {
    d->name = name_for(im, d->path);
    d->replaces = stow_shelf_has(shelf, d->name);
    im->current = d->path;
    stow_status status = im->format->stage(im->source, d->path, shelf, d->name, &im->listener);
    if (status == STOW_OK) return true;
    if (first_failure()) return false;
    if (status == STOW_ERR_ARGUMENT && im->is_by_name && !im->as)
        return fail("%s; give it a name with --as", stow_error_message());
    if (im->is_by_name || (status != STOW_ERR_ARGUMENT && status != STOW_ERR_UNSUPPORTED))
        return succeeded(status);
    report_skipped(im, d->path, NULL, stow_error_message());
    free(d->name);
    d->name = NULL;
    return true;
}

static bool is_packed(const item *it) {
    stow_attr attr;
    return stow_shelf_attr(it->shelf, it->name, "scale_factor", &attr) == STOW_OK ||
           stow_shelf_attr(it->shelf, it->name, "add_offset", &attr) == STOW_OK;
}

static void report_imported(const importer *im, const stow_shelf *shelf, const dataset *d) {
    item it;
    if (!d->name || !find_item(shelf, d->name, &it)) return;
    if (!im->json) {
        say("imported %s: %s%s%s", d->name, type_text(&it.info.spec).text,
            is_packed(&it) ? ", still packed by its scale_factor or add_offset" : "",
            d->replaces ? ", replacing what had that name" : "");
        return;
    }
    json_begin_object(NULL);
    json_text("name", d->name);
    json_text("dataset", d->path);
    json_spec(&it.info.spec);
    json_integer("bytes", it.bytes);
    json_boolean("packed", is_packed(&it));
    json_boolean("replaced", d->replaces);
    json_end();
}

static bool import_all(importer *im, const place *where, stow_shelf *shelf) {
    bool has_some = false;
    for (int64_t i = 0; i < im->count; i++) {
        if (!stage(im, shelf, &im->datasets[i])) return false;
        has_some |= im->datasets[i].name != NULL;
    }
    if (!has_some) return has_nothing(im);
    /* All of an export, under its own names, is a run's state, with that run's step and time. */
    place model = {im->file, .generation = 1};
    if (im->is_by_name || im->as ||
        stow_generation_describe(im->file, 1, &(stow_generation_info){0}) != STOW_OK)
        model = (place){where->path, .generation = stow_shelf_generation(shelf)};
    if (!commit_edits(&model, shelf)) return false;
    if (im->json) {
        json_end();
        json_integer("generation", stow_shelf_generation(shelf));
        json_begin_list("imported");
    }
    for (int64_t i = 0; i < im->count; i++) report_imported(im, shelf, &im->datasets[i]);
    if (im->json)
        json_end();
    else
        say("committed %s@%" PRId64, where->path, stow_shelf_generation(shelf));
    return true;
}

static int run(const arguments *given) {
    place where;
    if (!read_whole_shelf(given, 0, &where)) return EXIT_USAGE;
    importer im = {
        .json = given->json, .file = given->operands[1], .as = flag_text(&given->line, "as")};
    const char *wanted = split_dataset(given->operands[1]);
    if (im.as && im.as[0] == '/' && im.as[1]) im.as++;
    if (im.json) {
        json_text("shelf", where.path);
        json_text("file", im.file);
        json_begin_list("skipped");
    }
    bool is_new = access(where.path, F_OK) != 0;
    stow_shelf *shelf = NULL;
    bool is_done = find_datasets(&im, wanted) && force_lock(given, &where) &&
                   succeeded(try_writing(&where, true, &shelf)) && import_all(&im, &where, shelf);
    stow_shelf_discard(shelf);
    if (im.source) im.format->close(im.source);
    if (is_new && !is_done) rmdir(where.path);
    for (int64_t i = 0; i < im.count; i++) {
        free(im.datasets[i].path);
        free(im.datasets[i].name);
    }
    free(im.datasets);
    return is_done ? EXIT_SUCCESS : EXIT_FAILURE;
}

const command import_command = {
    .name = "import",
    .summary = "copy datasets from HDF5, netCDF, MATLAB 7.3, .npy or .npz onto a shelf",
    .usage = "SHELF FILE[:DATASET] [--as NAME] [--force] [--json]\n",
    .description =
        "Commits a generation that adds one dataset, or every numeric one under its own path,\n"
        "with the attributes. The array of a .npy file is named after the file. Values arrive as\n"
        "stored, so packed ones stay packed. What a shelf cannot hold, such as the attributes of\n"
        "the file and of its groups, is skipped with a line. A dataset that was asked for by name\n"
        "is refused instead. It creates the shelf if there is none.\n",
    .examples = "  stowage import run.shelf mesh.npy\n"
                "  stowage import run.shelf input.h5:/fields/density --as rho\n"
                "  stowage import run.shelf ocean.nc --as ocean\n",
    .flags = {{"as", AS_TYPED, "NAME",
               .help = "the name on the shelf; for several datasets, a group to put them in"},
              FORCE_FLAG,
              JSON_FLAG},
    .least_operands = 2,
    .most_operands = 2,
    .run = run,
};
