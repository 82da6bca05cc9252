/* SHELF and SHELF@N: reading the word, and opening what it names. */
#ifndef COMMAND_PLACE_H
#define COMMAND_PLACE_H

#include "arguments/command.h"

#include <stowage/stowage.h>

typedef struct place {
    const char *path;
    int64_t generation; /* 0 if none was named */
} place;

/* Reads an operand, and cuts off its @N or @N/ unless a directory has that very name. After false
 * the subcommand returns EXIT_USAGE. */
bool read_place(const arguments *given, int operand, place *out);

/* The same, for a subcommand that takes no @N. */
bool read_whole_shelf(const arguments *given, int operand, place *out);

/* Whether it ends as an exported generation's file does. */
bool is_hdf5_name(const char *path);

/* Fails unless the shelf exists and has a generation, and the one named. */
bool check_place(const place *where);

/* Opens it read-only, and says nothing. */
stow_status try_reading(const place *where, stow_shelf **out);

/* These give NULL after failing. */
stow_shelf *open_for_reading(const place *where);
stow_shelf *open_for_writing(const place *where, bool may_create);

/* Commits with the step and the time of the generation that it continues, since the simulation's
 * state is still that one. */
bool commit_edits(const place *where, stow_shelf *shelf);

/* Returns false for a generation that a running job has pruned since it was listed. */
typedef bool generation_visitor(void *context, const place *generation);

typedef enum visiting_order { OLDEST_FIRST, NEWEST_FIRST } visiting_order;

/* Visits every generation. If a running job has pruned them all meanwhile, it visits the new ones.
 */
bool visit_generations(const char *path, visiting_order order, generation_visitor *visit,
                       void *context);

#endif
