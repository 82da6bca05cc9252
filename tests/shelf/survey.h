/* What a shelf has on disk. */
#ifndef TESTS_SHELF_SURVEY_H
#define TESTS_SHELF_SURVEY_H

#include "shelf/fixture.h"

typedef struct pathname {
    char text[TEXT_BYTES];
} pathname;

/* Local. The file in which HDF5 finds the name: the generation's own, or one that it links. */
pathname file_of(int64_t generation, const char *name);
bool share_file(int64_t one, int64_t another, const char *name);

/* Local. The files that match a pattern. */
int count_files(const char *pattern);

/* Local. Whether a name is whole and has the stamp. */
bool shows_stamp(const stow_shelf *shelf, const char *name, int seed);

/* Local. */
stow_generation_info record_of(int64_t generation);

/* Local. Copies a directory. */
void copy_tree(const char *from, const char *to);

/* The rest is collective. The generations are a list with spaces between. */
void assert_generations(const char *numbers);
void assert_linked_files(int count);
void assert_holds(int64_t generation, const char *name, int seed);

/* The files under linked/ are exactly those that the generations' tables name. */
void assert_no_orphans(void);

#endif
