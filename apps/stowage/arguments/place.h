/* SHELF, SHELF@N and SHELF@step=K: reading the word, and opening what it names. */
#ifndef COMMAND_PLACE_H
#define COMMAND_PLACE_H

#include "arguments/command.h"

#include <stowage/stowage.h>

typedef struct place {
    const char *path;
    int64_t generation; /* 0 if none was named */
    int64_t step;       /* until check_place() has found its generation */
    bool has_step;
} place;

static inline bool names_generation(const place *where) {
    return where->generation || where->has_step;
}

#define FORCE_FLAG                                                                                 \
    { "force", AS_SWITCH, .help = "go ahead although a job may be writing where no lock shows it" }

/* Reads an operand, and cuts off its @N or @N/ unless a directory has that very name. After false
 * the subcommand returns EXIT_USAGE. */
bool read_place(const arguments *given, int operand, place *out);

/* The same, for a subcommand that takes no @N. */
bool read_whole_shelf(const arguments *given, int operand, place *out);

/* Whether it ends as an exported generation's file does. */
bool is_hdf5_name(const char *path);

/* Fails unless the shelf exists and has a generation, and the one named. */
bool check_place(place *where);

/* False only for a shelf that is known to have none. */
bool has_generations(const char *path);

/* Opens it read-only, and says nothing. */
stow_status try_reading(const place *where, stow_shelf **out);

/* Gives NULL after failing. For one name, it does not look at the others. */
stow_shelf *open_for_reading(place *where, bool is_for_one_name);

/* With --force, takes the user's word that no job is writing. */
bool force_lock(const arguments *given, const place *where);
stow_status try_writing(const place *where, bool may_create, stow_shelf **out);

/* Commits with the step and the time of `model`, if that names a generation: the one whose state
 * the simulation is still in. */
bool commit_edits(const place *model, stow_shelf *shelf);

/* Returns false for a generation that a running job has pruned since it was listed. */
typedef bool generation_visitor(void *context, const place *generation);

typedef enum visiting_order { OLDEST_FIRST, NEWEST_FIRST } visiting_order;

/* Visits every generation. If a running job has pruned them all meanwhile, it visits the new ones.
 */
bool visit_generations(const char *path, visiting_order order, generation_visitor *visit,
                       void *context);

#endif
