/* What libnetcdf takes on trust in a classic file. It allocates whatever the header's counts say,
 * and reads zeros past the end of a truncated file. */
#ifndef COMMAND_CLASSIC_HEADER_H
#define COMMAND_CLASSIC_HEADER_H

#include <stdio.h>

/* What is wrong with the file, which is at its start; or NULL. */
const char *classic_file_flaw(FILE *file);

#endif
