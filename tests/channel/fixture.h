/* Channels of numbered messages, which are alike to send and check whether arrays or packs. */
#ifndef TESTS_CHANNEL_FIXTURE_H
#define TESTS_CHANNEL_FIXTURE_H

#include "shm/fixture.h"

#include <stowage/channel.h>
#include <time.h>

/* Message n, counted from 1, is a row of MARKED_WORDS times n, or a pack of that row. */
enum { SLOTS = 3 };

typedef enum cargo { ARRAYS, PACKS } cargo;

#define FOR_EACH_CARGO(kind) for (cargo kind = ARRAYS; (kind) <= PACKS; (kind)++)
#define FOR_EACH_END(end) for (stow_channel_end end = STOW_SENDER; (end) <= STOW_RECEIVER; (end)++)

static inline stow_channel_end other(stow_channel_end end) {
    return end == STOW_SENDER ? STOW_RECEIVER : STOW_SENDER;
}

static inline const char *end_name(stow_channel_end end) {
    return end == STOW_SENDER ? "sender" : "receiver";
}

stow_view marked_row(int64_t *words);
stow_pack *marked_pack(int64_t mark, const stow_shm_options *options);

stow_channel *create_end(const char *name, stow_channel_end end, cargo kind,
                         stow_lifetime lifetime);
stow_channel *attach_end(const char *name, stow_channel_end end);

/* Closes what it gets, and after a failure asserts that it got NULL. */
stow_status try_end(const char *name, stow_channel_end end);

/* A message that comes must be whole, and the one with that number. */
stow_status send_message(stow_channel *channel, int64_t number, double timeout);
stow_status receive_message(stow_channel *channel, int64_t number, double timeout);

/* Whichever of those two `end` does. */
stow_status move_message(stow_channel *channel, stow_channel_end end, int64_t number,
                         double timeout);

/* Moves messages from number `first` on, until that fails with `status`. Gives their count. */
int64_t move_until(stow_channel *channel, stow_channel_end end, int64_t first, stow_status status);

double clock_seconds(clockid_t clock);

/* Creates a segment, as the next program would, and asserts that nothing is left after that. */
void assert_leftovers_are_reclaimed(void);

#endif
