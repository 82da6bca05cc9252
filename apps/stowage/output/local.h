/* A shelf's local commit, as ls and verify tell of it. */
#ifndef STOWAGE_OUTPUT_LOCAL_H
#define STOWAGE_OUTPUT_LOCAL_H

#include <stowage/local.h>

/* False if there is none, or after a complaint. */
bool find_local(const char *path, stow_local_info *info);

/* The first gives a line, and the second the members of an object. */
void print_local(const stow_local_info *info);
void json_local(const stow_local_info *info);

#endif
