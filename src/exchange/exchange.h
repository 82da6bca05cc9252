/* Runs a rank's share of a plan: copies and counters inside the node, messages between nodes.
 *
 * Describe the transfers, compile them, then begin and end as often as needed. */
#ifndef STOW_EXCHANGE_EXCHANGE_H
#define STOW_EXCHANGE_EXCHANGE_H

#include "core/copy/strided.h"
#include "device/tiles.h"
#include "team/wait.h"

/* An address that is looked up at each run, so that it follows a swap of the block. */
typedef struct stow_address {
    const stow_block *block; /* NULL: the link's buffer */
    int piece;
    int64_t offset;
} stow_address;

static inline char *stow_locate(stow_address address, char *buffer) {
    return (address.block ? address.block->pieces[address.piece] : buffer) + address.offset;
}

/* Which memory of its rank an end of a transfer lies in. Zeroed, it is the host's. */
typedef struct stow_port {
    uint64_t key;         /* tells the rank's devices apart, and is the same on both ranks */
    stow_tile_place tile; /* of this rank's end; its address then counts from the first cell */
} stow_port;

/* A box of elements on its way from one rank to another. Both ranks list the transfers between
 * them in the same order. Each needs only its own side, except that a direct target needs both. */
typedef struct stow_transfer {
    int source, target;
    bool direct; /* the target copies from the source's memory; otherwise through a buffer */
    stow_dtype added_as; /* if set, the target adds the elements instead of storing them */
    int ndim;
    int64_t itemsize, shape[STOW_MAX_DIMS]; /* the axes are in the order of packing */
    stow_address to, from;
    int64_t to_strides[STOW_MAX_DIMS], from_strides[STOW_MAX_DIMS];
    stow_port to_port, from_port; /* a fixed value has the target's key, but a host address */
    stow_box written;             /* if it adds on a device: the cells, in their array */
    int64_t position;             /* in the exchange's list; compiling sets it */
} stow_transfer;

typedef struct stow_step {
    stow_strided copy;
    stow_address to, from;
} stow_step;

/* What is packed, sent and unpacked at one time. */
typedef struct stow_chunk {
    int64_t first_step, end_step, bytes;
} stow_chunk;

/* In the source's shared memory, followed by the buffer. Both count chunks over all runs. */
typedef struct stow_mailbox {
    stow_counter posted, taken;
} stow_mailbox;

enum { STOW_SLOTS = 2 }; /* chunks on their way at once, so that packing overlaps unpacking */

/* Everything that goes one way between two ports, as one end sees it. If both are of this rank, it
 * has two links with a mailbox in private memory. */
typedef struct stow_link {
    int peer;
    bool is_outgoing, is_remote;
    bool meets_device; /* one of its ends is on a device */
    int tag;           /* added to the exchange's */
    int64_t first_chunk, chunk_count, slot_bytes;
    char *buffer;
    stow_mailbox *mailbox;            /* inside the node */
    MPI_Request requests[STOW_SLOTS]; /* between nodes */
    int64_t started, finished;        /* chunks, over all runs */
} stow_link;

/* At the head of each rank's shared memory. The counters count runs. */
typedef struct stow_board {
    stow_counter entered, filled, released;
    int64_t mailbox_offsets[]; /* by the target's position on the node */
} stow_board;

/* What becomes of the cells that an exchange writes. */
typedef enum stow_caching {
    STOW_CACHE_IF_SMALL,
    STOW_KEEP_CACHED,  /* they are about to be read */
    STOW_BYPASS_CACHE, /* this is one round of something large */
} stow_caching;

typedef struct stow_exchange {
    /* The description. */
    stow_team *team;
    STOW_LIST(stow_transfer) transfers;
    stow_caching caching;
    bool only_messages; /* also inside the node, so that it needs no shared memory; no sharers */
    /* Ranks of this node that use, in place, the memory that this rank writes. It writes nothing
     * until they have begun, and if it `needs_their_writes`, ends only when they have written. */
    stow_ints sharers;
    bool needs_their_writes;
    /* Some transfers add. The target then takes them in a fixed order: its own, then link by link.
     * The sharers may have been writing what it sends, so it sends only once they have begun. */
    bool adds;
    /* The rest is the same on every rank. Ghosts are few, so their exchange has buffers for all of
     * them, and sends one message or launches one kernel where others go chunk by chunk. */
    bool is_whole;
    bool uses_devices, joins_devices; /* at one end of some transfer; at both */

    /* What it compiles to. */
    STOW_LIST(stow_step) steps;
    STOW_LIST(stow_chunk) chunks;
    STOW_LIST(stow_link) links;
    stow_chunk own; /* from this rank to itself */
    stow_block shared;
    char *remote_buffers;
    struct stow_device_exchange *devices; /* NULL unless some of this rank's ends are on devices */
    int tag;
    int64_t written_bytes; /* of this rank's memory, in one run */

    int64_t runs, releases;
} stow_exchange;

/* Collective, with the same result on every rank. `status` says how describing went here. */
stow_status stow_exchange_compile(stow_exchange *exchange, stow_status status);

/* Collective over the node, whether or not it compiled. */
void stow_exchange_free(stow_exchange *exchange);

/* A device's failure is given by the second, so that the other ranks are not left waiting. Unless
 * it `waits`, the devices' work may still be on their queues. */
stow_status stow_exchange_begin(stow_exchange *exchange);
stow_status stow_exchange_end(stow_exchange *exchange, bool waits);

stow_traffic stow_exchange_traffic(const stow_exchange *exchange);

/* Whether its last run was on this queue, which an end that waits has then drained. */
bool stow_exchange_uses_queue(const stow_exchange *exchange, const stow_queue *queue);

/* Waits until the sharers have made the same call. */
void stow_exchange_release(stow_exchange *exchange);

/* Compiles, runs and frees. A device's failure is agreed on. */
stow_status stow_exchange_once(stow_exchange *exchange, stow_status status);

/* The local half of compiling: groups the transfers into links, chunks and steps. */
stow_status stow_exchange_make_links(stow_exchange *exchange);

typedef struct stow_progress_made {
    bool moved, is_complete;
} stow_progress_made;

#endif
