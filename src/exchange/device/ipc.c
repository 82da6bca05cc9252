/* Connecting the links between devices of one node by IPC. Each end offers its handles, opens the
 * other's, and says whether it could. A link that either could not open goes on as messages. */
#include "exchange/device/device.h"
#include "team/agree.h"

#include <stdlib.h>

typedef struct offer {
    bool is_made;
    stow_ipc_handle event, outbox;      /* only a source has an outbox, */
    int64_t box_offset, mailbox_offset; /* and a mailbox, in its shared memory */
} offer;

typedef struct meeting {
    stow_device_link *link;
    offer own, theirs;
} meeting;

bool stow_may_use_ipc(const stow_exchange *x, const stow_device_link *link) {
    const stow_team *team = x->team;
    return link->joins_devices && link->link.is_remote && !x->only_messages &&
           stow_team_shares_node(team, link->link.peer) && team->transports.allows[STOW_BY_IPC];
}

static stow_device_part *part_of(const stow_exchange *x, const stow_device_link *link) {
    return &x->devices->parts.items[link->part];
}

static char *shared_piece(const stow_exchange *x, int rank) {
    return x->shared.pieces[x->team->nodes.local_of[rank]];
}

static void make_offer(const stow_exchange *x, meeting *m) {
    const stow_link *link = &m->link->link;
    stow_device_part *part = part_of(x, m->link);
    stow_device *device = part->device;
    const stow_sharing *sharing = device->ops->sharing;
    stow_event *event = &part->outbox.events[link->is_outgoing ? STOW_PACKED : STOW_UNPACKED];
    if (!sharing || stow_device_enter(device) != STOW_OK) return;
    event->device = device;
    part->is_exported = true;
    m->own.is_made =
        sharing->export_event(&event->native, &m->own.event) == STOW_OK &&
        (!link->is_outgoing || sharing->export_buffer(m->link->box, &m->own.outbox) == STOW_OK);
    device->ops->leave();
    m->own.box_offset = m->link->box_offset;
    if (link->is_outgoing)
        m->own.mailbox_offset = (char *)link->mailbox - shared_piece(x, x->team->rank);
}

static bool accept_offer(const stow_exchange *x, const meeting *m) {
    stow_device_link *l = m->link;
    stow_device *device = part_of(x, l)->device;
    if (!m->own.is_made || !m->theirs.is_made || stow_device_enter(device) != STOW_OK) return false;
    const stow_sharing *sharing = device->ops->sharing;
    l->imported_event.device = device;
    bool accepts = sharing->import_event(&m->theirs.event, &l->imported_event.native) == STOW_OK;
    if (accepts && !l->link.is_outgoing)
        accepts = l->has_imported_box =
            sharing->import_buffer(&m->theirs.outbox, &l->box) == STOW_OK;
    device->ops->leave();
    return accepts;
}

static void close_imports(const stow_exchange *x, stow_device_link *l) {
    stow_device *device = part_of(x, l)->device;
    if (l->has_imported_box && stow_device_enter(device) == STOW_OK) {
        device->ops->sharing->close_import(l->box);
        device->ops->leave();
    }
    l->has_imported_box = false;
    stow_event_destroy(&l->imported_event);
}

void stow_close_imports(stow_exchange *x) {
    STOW_FOR_EACH(l, x->devices->links) close_imports(x, l);
}

static void conclude(const stow_exchange *x, const meeting *m) {
    stow_device_link *l = m->link;
    if (!m->own.is_made || !m->theirs.is_made) {
        close_imports(x, l);
        return;
    }
    l->transport = STOW_BY_IPC;
    l->link.is_remote = false;
    l->peers_event = &l->imported_event;
    if (l->link.is_outgoing) return;
    l->box_offset = m->theirs.box_offset;
    l->link.mailbox = (stow_mailbox *)(shared_piece(x, l->link.peer) + m->theirs.mailbox_offset);
}

static stow_status trade_offers(const stow_exchange *x, meeting *meetings, MPI_Request *requests,
                                int count) {
    for (int i = 0; i < count; i++) {
        meeting *m = &meetings[i];
        const stow_link *link = &m->link->link;
        const int forth = x->tag + link->tag, back = forth - 1;
        STOW_TRY(STOW_MPI(MPI_Irecv, &m->theirs, sizeof m->theirs, MPI_BYTE, link->peer,
                          link->is_outgoing ? back : forth, x->team->comm, requests + 2L * i));
        STOW_TRY(STOW_MPI(MPI_Isend, &m->own, sizeof m->own, MPI_BYTE, link->peer,
                          link->is_outgoing ? forth : back, x->team->comm, requests + 2L * i + 1));
    }
    return STOW_MPI(MPI_Waitall, 2 * count, requests, MPI_STATUSES_IGNORE);
}

static stow_status meet(stow_exchange *x, meeting *meetings, MPI_Request *requests) {
    int count = 0;
    STOW_FOR_EACH(l, x->devices->links) {
        if (stow_may_use_ipc(x, l)) meetings[count++].link = l;
    }
    if (count == 0) return STOW_OK;
    for (int i = 0; i < count; i++) make_offer(x, &meetings[i]);
    STOW_TRY(trade_offers(x, meetings, requests, count));
    for (int i = 0; i < count; i++) meetings[i].own.is_made = accept_offer(x, &meetings[i]);
    STOW_TRY(trade_offers(x, meetings, requests, count));
    for (int i = 0; i < count; i++) conclude(x, &meetings[i]);
    return STOW_OK;
}

stow_status stow_devices_connect(stow_exchange *x) {
    const size_t most = x->devices ? (size_t)x->devices->links.count + 1 : 1;
    meeting *meetings = calloc(most, sizeof *meetings);
    MPI_Request *requests = calloc(2 * most, sizeof(MPI_Request));
    stow_status status = stow_agree(x->team, meetings && requests ? STOW_OK : STOW_NO_MEMORY());
    if (status == STOW_OK && x->devices) status = meet(x, meetings, requests);
    free(meetings);
    free(requests);
    return status;
}
