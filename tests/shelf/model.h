/* A naive model of the generations of a shelf. It remembers them all, deleted or not. */
#ifndef TESTS_SHELF_MODEL_H
#define TESTS_SHELF_MODEL_H

#include "shelf/survey.h"

enum { NAMES = 4, FORMS = 4, MOST_GENERATIONS = 100 };

extern const char *const model_names[NAMES];

/* Small or large enough to be linked when carried, in either order. */
stow_spec spec_of_form(int form);

typedef struct item {
    int seed; /* of its stamp; 0 if there is no such name */
    int form;
    int64_t label; /* an attribute, unless 0 */
} item;

typedef struct generation {
    item items[NAMES];
    int parent;
    int64_t keep, step;
    bool exists, is_pinned;
} generation;

typedef struct history {
    generation generations[MOST_GENERATIONS]; /* by number; 0 is the empty shelf */
    int newest;
} history;

/* Adds the next generation, which prunes only its own ancestors. */
void model_commit(history *h, generation next);

/* A `keep` of 0 stands for that of the newest. */
void model_prune(history *h, int64_t keep);

/* Collective. The directory has exactly these generations, whole, and nothing that none needs. */
void assert_shelf_matches(const history *h);

#endif
