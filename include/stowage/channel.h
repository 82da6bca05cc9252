/* Channels: arrays or packs from one process to another, in order, through a ring of slots. shm.h
 * has the rules for names, lifetimes and failures. One thread at a time may use an end.
 *
 * A timeout is in seconds: 0 only tries, and STOW_FOREVER blocks. Sending and receiving may give:
 *   STOW_ERR_TIMEOUT     there was no free slot, or no message, in time
 *   STOW_ERR_CLOSED      the receiver has closed; or the sender has, and no message is left
 *   STOW_ERR_PEER_DIED   the same, but that process ended without closing its end */
#ifndef STOWAGE_CHANNEL_H
#define STOWAGE_CHANNEL_H

#include <stowage/pack.h>

#define STOW_MAX_SLOTS 65536
#define STOW_MAX_WAITED 128 /* channels in one stow_channel_wait() */

typedef struct stow_channel stow_channel;

typedef enum stow_channel_end { STOW_SENDER = 1, STOW_RECEIVER = 2 } stow_channel_end;

typedef struct stow_channel_spec {
    /* Messages have its dtype and number of dimensions, and on no axis a greater extent. */
    stow_form largest;
    bool carries_packs; /* instead of arrays; leave `largest` zero */
    int64_t slots;      /* default: 8 */
    int64_t reserved[8];
} stow_channel_spec;

/* Either end may create the channel, and use it before the other has attached. The option
 * `read_only` is for a receiver of packs, and applies to those. */
STOW_CHECKED stow_status stow_channel_create(const char *name, stow_channel_end end,
                                             const stow_channel_spec *spec,
                                             const stow_shm_options *options, stow_channel **out);

/* STOW_ERR_CONFLICT: the channel has, or has had, that end. */
STOW_CHECKED stow_status stow_channel_attach(const char *name, stow_channel_end end,
                                             const stow_shm_options *options, stow_channel **out);

/* Tells the other end. A message that was begun and not ended is not sent. If there are messages
 * and no receiver has come yet, the channel waits for one, as with STOW_UNTIL_TAKEN. */
STOW_API void stow_channel_close(stow_channel *channel);

/* Thread-safe. Both belong to the channel. */
STOW_API const char *stow_channel_name(const stow_channel *channel);
STOW_API const stow_channel_spec *stow_channel_spec_of(const stow_channel *channel);

/* Copies a view with any strides into the next slot. */
STOW_CHECKED stow_status stow_channel_send(stow_channel *channel, const stow_view *from,
                                           double timeout);

/* Copies the next message into the leading corner of `to`, and sets `got` to that part. With a NULL
 * `got` the shapes must be equal. A message that does not fit is STOW_ERR_MISMATCH, and stays. */
STOW_CHECKED stow_status stow_channel_receive(stow_channel *channel, const stow_view *to,
                                              double timeout, stow_view *got);

/* Without copying: beginning lends the slot as a packed view, until the matching end. An end can
 * borrow one slot at a time. A NULL `shape` is the largest. */
STOW_CHECKED stow_status stow_channel_send_begin(stow_channel *channel, const int64_t *shape,
                                                 double timeout, stow_view *slot);
STOW_CHECKED stow_status stow_channel_send_end(stow_channel *channel);
STOW_CHECKED stow_status stow_channel_receive_begin(stow_channel *channel, double timeout,
                                                    stow_view *slot);
STOW_CHECKED stow_status stow_channel_receive_end(stow_channel *channel);

/* Gives the slot back unsent. The next begin lends the same bytes, so it can shorten the message.
 */
STOW_CHECKED stow_status stow_channel_send_cancel(stow_channel *channel);

/* Hands over a pack that is ready and in the channel's directory, without copying it. The sender
 * still closes its own handle, and may do so at once. The receiver gets the pack under a new,
 * generated name, and closes it. Packs that nobody received go with the channel. A pack that waited
 * to be taken has then been taken. */
STOW_CHECKED stow_status stow_channel_send_pack(stow_channel *channel, const stow_pack *pack,
                                                double timeout);
STOW_CHECKED stow_status stow_channel_receive_pack(stow_channel *channel, double timeout,
                                                   stow_pack **out);

/* Waits until sending or receiving on one of these ends would not wait, also because the other end
 * has closed or died, and sets `which` to its position. Ready ends take turns. NULL members are
 * passed over. */
STOW_CHECKED stow_status stow_channel_wait(int count, stow_channel *const *channels, double timeout,
                                           int *which);

#endif
