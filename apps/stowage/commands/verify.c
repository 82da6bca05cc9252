/* stowage verify: reads every generation, and names what is damaged. */
#include "arguments/place.h"
#include "cells/item.h"
#include "commands/commands.h"
#include "output/json.h"
#include "output/local.h"
#include "output/progress.h"
#include "output/say.h"

#include <search.h>

typedef struct verifier {
    bool json;
    int64_t checked, unsound; /* generations */
    int64_t generation;
    const char *name;
    bool has_blocks; /* some block of this array is damaged */
    /* As text, neighbouring blocks share a line: a truncated file can lack millions. */
    stow_damage first, last;
    char *file;   /* of those blocks; NULL while there are none */
    void *intact; /* a tree of the linked copies that have been read and found so */
} verifier;

static void print_blocks(verifier *v) {
    if (!v->file) return;
    phrase blocks = {""};
    if (v->first.block == v->last.block)
        extend(&blocks, "block %" PRId64, v->first.block);
    else
        extend(&blocks, "blocks %" PRId64 " to %" PRId64, v->first.block, v->last.block);
    say("generation %" PRId64 ": \"%s\" is damaged in %s (its bytes %" PRId64 " to %" PRId64
        "), in %s",
        v->generation, v->name, blocks.text, v->first.first_byte,
        v->last.first_byte + v->last.bytes - 1, v->file);
    free(v->file);
    v->file = NULL;
}

static void begin_json_array(const verifier *v) {
    json_begin_object(NULL);
    json_text("name", v->name);
    json_begin_list("blocks");
}

static void note_block(void *context, const stow_damage *damage) {
    verifier *v = context;
    if (v->json) {
        if (!v->has_blocks) begin_json_array(v);
        json_begin_object(NULL);
        json_integer("block", damage->block);
        json_integer("first_byte", damage->first_byte);
        json_integer("bytes", damage->bytes);
        json_text("file", damage->file);
        json_end();
    } else {
        if (damage->block != v->last.block + 1) print_blocks(v);
        if (!v->file) {
            v->first = *damage;
            v->file = formatted("%s", damage->file);
        }
        v->last = *damage;
    }
    v->has_blocks = true;
}

static int by_copy(const void *a, const void *b) {
    return (*(const uint64_t *)a > *(const uint64_t *)b) -
           (*(const uint64_t *)a < *(const uint64_t *)b);
}

/* Generations share linked copies, and each is read once. */
static stow_status verify_once(verifier *v, const stow_shelf *shelf, const char *name) {
    stow_shelf_info info;
    stow_status status = stow_shelf_describe(shelf, name, &info);
    if (status != STOW_OK || tfind(&info.copy, &v->intact, by_copy)) return status;
    status = stow_shelf_verify(shelf, name, note_block, v);
    if (status != STOW_OK || !info.is_linked) return status;
    uint64_t *copy = zeroed(1, sizeof *copy);
    *copy = info.copy;
    tsearch(copy, &v->intact, by_copy);
    return STOW_OK;
}

static stow_status verify_array(verifier *v, const stow_shelf *shelf, const char *name) {
    v->name = name;
    v->has_blocks = false;
    stow_status status = verify_once(v, shelf, name);
    if (status == STOW_OK) return status;
    if (v->json) {
        if (!v->has_blocks) begin_json_array(v);
        json_end();
        json_text("problem", stow_error_message());
        json_end();
    } else {
        print_blocks(v);
        if (!v->has_blocks || status != STOW_ERR_DAMAGED)
            say("generation %" PRId64 ": %s", v->generation, stow_error_message());
    }
    return status;
}

/* An I/O error or a newer format is not damage: the data may be fine. */
static const char *verdict(stow_status status) {
    return status == STOW_OK ? "whole" : status == STOW_ERR_DAMAGED ? "damaged" : "unreadable";
}

static stow_status verify_arrays(verifier *v, const stow_shelf *shelf) {
    int64_t count = stow_shelf_count(shelf), bytes = shelf_bytes(shelf), bad = 0;
    stow_status worst = STOW_OK;
    progress_begin("verifying", bytes);
    for (int64_t i = 0; i < count; i++) {
        stow_status status = verify_array(v, shelf, stow_shelf_name(shelf, i));
        if (status != STOW_OK && worst != STOW_ERR_DAMAGED) worst = status;
        bad += status != STOW_OK;
    }
    if (v->json) return worst;
    say_part("generation %" PRId64 ": %s, ", v->generation, verdict(worst));
    if (bad > 0) say_part("%" PRId64 " of ", bad);
    say("%" PRId64 " array%s, %s", count, plural(count), size_text(bytes).text);
    return worst;
}

static bool verify_generation(void *context, const place *where) {
    verifier *v = context;
    stow_shelf *shelf = NULL;
    stow_status status = try_reading(where, &shelf);
    if (status == STOW_ERR_NOT_FOUND) return false;
    v->generation = where->generation;
    if (v->json) {
        json_begin_object(NULL);
        json_integer("generation", v->generation);
        json_text("problem", shelf ? NULL : stow_error_message());
        json_begin_list("damaged");
    } else if (!shelf) {
        say("generation %" PRId64 ": %s: %s", v->generation, verdict(status), stow_error_message());
    }
    if (shelf) status = verify_arrays(v, shelf);
    if (v->json) {
        json_end();
        json_text("status", verdict(status));
        json_end();
    }
    stow_shelf_discard(shelf);
    v->checked++;
    v->unsound += status != STOW_OK;
    return true;
}

/* The pieces of other hosts are out of sight, which is no damage. */
static bool verify_local(const verifier *v, const char *path, const stow_local_info *info,
                         const char *directory) {
    stow_local_findings found;
    const stow_status status = stow_local_verify(path, directory, &found);
    if (status == STOW_ERR_NOT_FOUND) return true; /* a generation has just superseded it */
    if (v->json) {
        json_begin_object("local");
        json_text("problem", status == STOW_OK ? NULL : stow_error_message());
        json_local(info);
        json_integer("pieces", found.pieces);
        json_integer("parities", found.parities);
        json_integer("damaged", found.damaged);
        json_end();
    } else {
        if (status != STOW_OK) say("%s", stow_error_message());
        print_local(info);
        say("this host has %" PRId64 " of its %" PRId64 " piece%s and %" PRId64
            " parity file%s intact, and %" PRId64 " file%s damaged",
            found.pieces, info->ranks, plural(info->ranks), found.parities, plural(found.parities),
            found.damaged, plural(found.damaged));
    }
    return status == STOW_OK;
}

static int run(const arguments *given) {
    place where;
    verifier v = {.json = given->json};
    if (!read_place(given, 0, &where)) return EXIT_USAGE;
    stow_local_info local;
    const bool has_local = !names_generation(&where) && find_local(where.path, &local);
    const bool lists = !has_local || has_generations(where.path);
    if (lists && !check_place(&where)) return EXIT_FAILURE;
    if (v.json) {
        json_text("shelf", where.path);
        json_begin_list("generations");
    }
    if (lists && where.generation == 0)
        visit_generations(where.path, OLDEST_FIRST, verify_generation, &v);
    else if (lists && !verify_generation(&v, &where))
        fail("%s", stow_error_message());
    tdestroy(v.intact, free);
    if (lists && v.checked == 0) return EXIT_FAILURE;
    if (v.json) json_end();
    const bool is_whole =
        (!has_local || verify_local(&v, where.path, &local, flag_text(&given->line, "local"))) &&
        v.unsound == 0;
    if (v.json)
        json_boolean("whole", is_whole);
    else if (lists)
        say("%s: %" PRId64 " of %" PRId64 " generation%s whole", where.path, v.checked - v.unsound,
            v.checked, plural(v.checked));
    return is_whole ? EXIT_SUCCESS : EXIT_FAILURE;
}

const command verify_command = {
    .name = "verify",
    .summary = "check every generation, and name what is damaged",
    .usage = "SHELF[@N] [--local DIR] [--json]\n"
             "EXPORT.h5 [--json]\n",
    .description =
        "Reads all of every generation, or of generation N, and compares it with its checksums.\n"
        "Names each damaged array and block, and its file. Exits with 1 unless all is whole.\n"
        "Of a local commit it reads the files that this host has.\n",
    .examples = "  stowage verify run.shelf\n"
                "  stowage verify run.shelf@42 --json\n",
    .flags = {{"local", AS_TYPED, "DIR",
               .help = "the local directory, if this host has another than rank 0 had"},
              JSON_FLAG},
    .least_operands = 1,
    .most_operands = 1,
    .run = run,
};
