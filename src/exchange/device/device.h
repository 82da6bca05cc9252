/* The ends of an exchange that are on this rank's devices. */
#ifndef STOW_EXCHANGE_DEVICE_DEVICE_H
#define STOW_EXCHANGE_DEVICE_DEVICE_H

#include "device/table.h"
#include "exchange/exchange.h"

enum { STOW_PACKED, STOW_UNPACKED }; /* a part's events */

/* One device's part of an exchange. */
typedef struct stow_device_part {
    stow_device *device;
    STOW_LIST(stow_tile_place) tiles; /* it runs on the first one's queue */
    stow_queue *queue;                /* in this run */
    stow_exports outbox;              /* what it has packed, with the two events */
    bool is_exported, has_links;
    int64_t outbox_bytes;
    stow_scratch *inbox;
    stow_pinned *pinned;
    /* In a whole exchange: the launches at its two ends, and the chunks that the second awaits. */
    stow_table *packing, *unpacking;
    int64_t incoming_chunks, awaited_chunks;
} stow_device_part;

/* Holds one chunk on its way. */
typedef struct stow_device_slot {
    stow_event copied; /* to or from the memory that MPI or the other end uses */
    MPI_Request request;
} stow_device_slot;

typedef struct stow_device_link {
    stow_link link; /* its `buffer` is the host's memory, if the chunks pass through that */
    int part;
    bool joins_devices;
    stow_transport transport;
    int64_t slot_count;
    stow_device_slot *slots;
    /* The slots on the device, if it `joins_devices`. An incoming link that is mapped reads them in
     * the source's outbox. */
    void *box;
    int64_t box_offset;
    const stow_event *peers_event; /* if mapped: the source has packed, or the target unpacked */
    stow_event imported_event;
    bool has_imported_box;
    int64_t passed; /* chunks that have been sent, or have arrived, over all runs */
} stow_device_link;

typedef struct stow_device_step {
    stow_table_row row; /* a side with no tile counts from its chunk's slot */
    int part;
    int64_t link, chunk; /* the link is -1 for a step within the device */
    int64_t position;    /* of its transfer */
} stow_device_step;

typedef struct stow_device_exchange {
    STOW_LIST(stow_device_part) parts;
    STOW_LIST(stow_device_link) links;
    STOW_LIST(stow_device_step) steps;
    stow_mailbox *own_mailboxes; /* of the links from this rank to itself */
    stow_device *mpi_device;     /* if MPI is given its memory */
    stow_traffic traffic;
    bool was_enqueued; /* some run was not waited for, perhaps on another queue than the last */
    bool is_under_way;
    bool is_ending;
    stow_status status; /* of this run */
    char failure[STOW_MESSAGE_BYTES / 4];
} stow_device_exchange;

static inline stow_device *stow_port_device(const stow_port *port) {
    return stow_tile_at(port->tile)->cells->view.device;
}

/* The target's kernel reads the source's memory, and events order the two. */
static inline bool stow_is_mapped(const stow_device_link *link) {
    return link->transport == STOW_BY_PEER_ACCESS || link->transport == STOW_BY_IPC;
}

static inline int64_t stow_slots_bytes(const stow_device_link *link) {
    return link->slot_count * link->link.slot_bytes;
}

/* Describing, for links.c. A step belongs to the last chunk of the last link. */
stow_status stow_devices_add_own(stow_exchange *x, const stow_transfer *t);
stow_status stow_devices_add_link(stow_exchange *x, stow_link link, const stow_transfer *first,
                                  stow_link **added);
stow_status stow_devices_add_step(stow_exchange *x, const stow_transfer *t);

/* The step's row, with its link's slot as the side that has no tile. */
stow_table_row stow_device_step_row(const stow_exchange *x, const stow_device_step *step);

/* Compiling, in this order. The second is collective, and needs the ranks to have agreed on the
 * first; agree on the third too. */
stow_status stow_devices_prepare(stow_exchange *x);
stow_status stow_devices_connect(stow_exchange *x);
stow_status stow_devices_complete(stow_exchange *x);

/* True if the link needs a mailbox in its source's shared memory, in case IPC works. */
bool stow_may_use_ipc(const stow_exchange *x, const stow_device_link *link);
void stow_close_imports(stow_exchange *x);

void stow_devices_free(stow_exchange *x);

/* Running. Only MPI's failures are returned at once; the last gives the devices'. */
stow_status stow_devices_begin(stow_exchange *x);
stow_status stow_devices_advance(stow_exchange *x, stow_progress_made *progress);
stow_status stow_devices_end(stow_exchange *x, bool waits);

#endif
