/* Giving an exchange its buffers and counters, and taking them back. */
#include "core/os/pages.h"
#include "exchange/device/device.h"
#include "team/agree.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int64_t buffer_bytes(const stow_link *link) {
    return link->slot_bytes * stow_min64(link->chunk_count, STOW_SLOTS);
}

static stow_status allocate_remote_buffers(stow_exchange *x) {
    int64_t total = 0;
    for (int64_t i = 0; i < x->links.count; i++)
        if (x->links.items[i].is_remote) total += buffer_bytes(&x->links.items[i]);
    if (total == 0) return STOW_OK;
    STOW_TRY(stow_memory_claim(total));
    char *next = x->remote_buffers = malloc((size_t)total);
    if (!next)
        return STOW_FAIL(STOW_ERR_MEMORY, "no memory for %" PRId64 " bytes of messages", total);
    for (int64_t i = 0; i < x->links.count; i++) {
        if (!x->links.items[i].is_remote) continue;
        x->links.items[i].buffer = next;
        next += buffer_bytes(&x->links.items[i]);
    }
    return STOW_OK;
}

static bool has_shared_mailbox(const stow_link *link) {
    return !link->is_remote && !link->meets_device;
}

/* Measures this rank's board and mailboxes; given the `board`, also sets them up. */
static int64_t lay_out_mailboxes(const stow_exchange *x, stow_board *board) {
    int64_t bytes = stow_round_up((int64_t)sizeof *board + 8L * x->team->node_size,
                                  (int64_t)sizeof(stow_counter));
    if (board) memset(board, 0, (size_t)bytes);
    for (int64_t i = 0; i < x->links.count; i++) {
        const stow_link *link = &x->links.items[i];
        if (!has_shared_mailbox(link) || !link->is_outgoing) continue;
        if (board) {
            board->mailbox_offsets[x->team->nodes.local_of[link->peer]] = bytes;
            memset((char *)board + bytes, 0, sizeof(stow_mailbox));
        }
        bytes += (int64_t)sizeof(stow_mailbox) + buffer_bytes(link);
    }
    for (int64_t i = 0; x->devices && i < x->devices->links.count; i++) {
        stow_device_link *l = &x->devices->links.items[i];
        if (!l->link.is_outgoing || !stow_may_use_ipc(x, l)) continue;
        if (board) l->link.mailbox = memset((char *)board + bytes, 0, sizeof(stow_mailbox));
        bytes += (int64_t)sizeof(stow_mailbox);
    }
    return bytes;
}

static void find_mailboxes(stow_exchange *x) {
    for (int64_t i = 0; i < x->links.count; i++) {
        stow_link *link = &x->links.items[i];
        if (!has_shared_mailbox(link)) continue;
        int mine = x->team->local, theirs = x->team->nodes.local_of[link->peer];
        char *piece = x->shared.pieces[link->is_outgoing ? mine : theirs];
        piece += ((stow_board *)piece)->mailbox_offsets[link->is_outgoing ? theirs : mine];
        link->mailbox = (stow_mailbox *)piece;
        link->buffer = piece + sizeof(stow_mailbox);
    }
}

static void forget_transfers(stow_exchange *x) {
    free(x->transfers.items);
    memset(&x->transfers, 0, sizeof x->transfers);
}

/* Collective, after an agreement. */
static stow_status compile_devices(stow_exchange *x) {
    stow_team *team = x->team;
    stow_exports_free_retired(team);
    int64_t last_tag = 0;
    STOW_FOR_EACH(link, x->links) last_tag = stow_max64(last_tag, link->tag);
    for (int64_t i = 0; x->devices && i < x->devices->links.count; i++)
        last_tag = stow_max64(last_tag, x->devices->links.items[i].link.tag);
    STOW_TRY(stow_team_reduce(team, &last_tag, 1, MPI_MAX));
    x->tag = stow_team_next_tags(team, (int)last_tag + 1);
    if (x->joins_devices && last_tag > 0) STOW_TRY(stow_devices_connect(x));
    return stow_agree(team, x->devices ? stow_devices_complete(x) : STOW_OK);
}

stow_status stow_exchange_compile(stow_exchange *exchange, stow_status status) {
    stow_team *team = exchange->team;
    exchange->tag = stow_team_next_tags(team, 1);
    stow_ints_make_set(&exchange->sharers);
    if (status == STOW_OK) status = stow_exchange_make_links(exchange);
    if (status == STOW_OK) status = allocate_remote_buffers(exchange);
    if (status == STOW_OK && exchange->devices) status = stow_devices_prepare(exchange);
    forget_transfers(exchange);
    if (team->node_size > 1 && !exchange->only_messages) {
        stow_demand demand = {.bytes = status == STOW_OK ? lay_out_mailboxes(exchange, NULL) : 0,
                              .alignment = sizeof(stow_counter)};
        char cause[STOW_MESSAGE_BYTES];
        if (status != STOW_OK) snprintf(cause, sizeof cause, "%s", stow_error_message());
        stow_status taken = stow_arena_take(team, &demand, &exchange->shared);
        status = status == STOW_OK ? taken : STOW_FAIL(status, "%s", cause);
        if (status == STOW_OK)
            lay_out_mailboxes(exchange, (stow_board *)exchange->shared.pieces[team->local]);
    }
    STOW_TRY(stow_agree(team, status));
    find_mailboxes(exchange);
    return exchange->uses_devices ? compile_devices(exchange) : STOW_OK;
}

void stow_exchange_free(stow_exchange *exchange) {
    stow_devices_free(exchange);
    stow_arena_release(exchange->team, &exchange->shared);
    forget_transfers(exchange);
    free(exchange->sharers.items);
    free(exchange->steps.items);
    free(exchange->chunks.items);
    free(exchange->links.items);
    free(exchange->remote_buffers);
}

stow_status stow_exchange_once(stow_exchange *exchange, stow_status status) {
    status = stow_exchange_compile(exchange, status);
    if (status == STOW_OK) status = stow_exchange_begin(exchange);
    if (status == STOW_OK) {
        status = stow_exchange_end(exchange, true);
        if (exchange->uses_devices) status = stow_agree(exchange->team, status);
    }
    stow_exchange_free(exchange);
    return status;
}

stow_traffic stow_exchange_traffic(const stow_exchange *exchange) {
    return exchange->devices ? exchange->devices->traffic : (stow_traffic){{0}};
}
