/* Putting off the signals that end a program, until it has tidied up. Their default action would
 * skip the library's clean-up, and could end a frame in the middle of an escape sequence. */
#ifndef COMMAND_STOPPING_H
#define COMMAND_STOPPING_H

#include <stdbool.h>

/* From now on SIGHUP, SIGINT, SIGPIPE and SIGTERM are only noted, unless they are ignored. */
void defer_stopping(void);

bool is_stopping(void);

/* Ends the program by the signal that was noted, if any, so that its parent sees that one. */
void stop_if_asked(void);

#endif
