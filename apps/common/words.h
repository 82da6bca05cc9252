/* Words of a command line that mean the same to several programs. */
#ifndef APPS_WORDS_H
#define APPS_WORDS_H

#include "command_line.h"

/* Whether the text is a whole number of at least `least`. */
bool read_count(const char *text, int64_t least, int64_t *number);

/* Cuts FILE[:DATASET] short after FILE, and returns DATASET, or NULL if there is none. Both may
 * hold colons, so FILE is the longest beginning that names a file. */
const char *split_dataset(char *text);

#endif
