/* Words of a command line that mean the same to several programs. */
#ifndef APPS_WORDS_H
#define APPS_WORDS_H

#include <stdbool.h>
#include <stdint.h>

enum { EXIT_USAGE = 2 };

/* Reads a whole number of at least `least`, and moves `text` past it. */
bool read_number(char **text, int64_t least, int64_t *number);

/* The same, where the number must be all of the text. */
bool read_count(char *text, int64_t least, int64_t *number);

/* A number of generations, or "all". */
bool read_keep(char *text, int64_t *keep);

/* Cuts FILE[:DATASET] short after FILE, and returns DATASET, or NULL if there is none. Both may
 * hold colons, so FILE is the longest beginning that names a file. */
const char *split_dataset(char *text);

#endif
