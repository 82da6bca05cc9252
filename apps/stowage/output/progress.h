/* A progress line on stderr, for a person at a terminal; logs never see it. */
#ifndef COMMAND_PROGRESS_H
#define COMMAND_PROGRESS_H

#include <stowage/shelf.h>

/* On a clock that never goes back. */
double seconds_now(void);

void progress_allow(bool is_watched);

/* Starts counting anew. `activity` is a literal, and `total` is 0 where it is not known. */
void progress_begin(const char *activity, int64_t total);
void progress_advance(int64_t bytes);

/* For the library to call progress_advance(). */
stow_progress progress_hook(void);

/* Takes the line off the screen until it is next due. */
void progress_clear(void);

#endif
