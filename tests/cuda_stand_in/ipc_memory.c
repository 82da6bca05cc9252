/* Buffers that processes share. */
#include "ipc.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static char *map_file(int file, size_t bytes, char *at) {
    int flags = at ? MAP_SHARED | MAP_FIXED : MAP_SHARED;
    void *start = mmap(at, bytes, PROT_READ | PROT_WRITE, flags, file, 0);
    if (start == MAP_FAILED) die("cannot map a shared buffer: %s", strerror(errno));
    return start;
}

/* The contents keep their place, since queued work points at them. */
static int move_to_file(const block *b) {
    int file = memfd_create("cuda-stand-in", MFD_CLOEXEC);
    if (file < 0 || ftruncate(file, (off_t)b->bytes) != 0)
        die("cannot share a buffer: %s", strerror(errno));
    char *copy = map_file(file, b->bytes, NULL);
    memcpy(copy, b->contents, b->bytes);
    munmap(copy, b->bytes);
    map_file(file, b->bytes, b->contents);
    return file;
}

int cuIpcGetMemHandle(stow_cu_handle *handle, stow_cu_address address) {
    BEGIN_IPC_CALL();
    block *b = block_at(address);
    if (!b || b->address != address || !b->owner || b->is_managed || b->openings > 0 || b->piece)
        return refuse(INVALID_VALUE, "%#llx did not come from cuMemAlloc", address);
    if (b->owner != current_gpu()) return refuse(INVALID_VALUE, "the buffer is another context's");
    if (!b->shared.process) b->shared = offer(move_to_file(b), NULL);
    *handle = handle_of(b->shared, b->owner, b->bytes);
    return SUCCESS;
}

static block *opened_before(share shared) {
    block *b = blocks;
    while (b && !(b->openings > 0 && b->owner == current_gpu() &&
                  b->shared.process == shared.process && b->shared.number == shared.number))
        b = b->next;
    return b;
}

int cuIpcOpenMemHandle_v2(stow_cu_address *address, stow_cu_handle handle, unsigned flags) {
    BEGIN_IPC_CALL();
    if (flags != STOW_CU_IPC_LAZY_PEER_ACCESS) return refuse(INVALID_VALUE, "the flags are wrong");
    ticket t = ticket_in(&handle);
    block *b = opened_before(t.shared);
    if (!b) {
        int file = -1, result = open_share(&t, &file);
        if (result != SUCCESS) return result;
        b = add_block((block){.owner = current_gpu(),
                              .contents = map_file(file, t.bytes, NULL),
                              .bytes = t.bytes,
                              .shared = t.shared});
        if (!b) die("the host has no addresses left");
        close(file);
        counts.imports++;
    }
    b->openings++;
    *address = b->address;
    return SUCCESS;
}

int cuIpcCloseMemHandle(stow_cu_address address) {
    BEGIN_IPC_CALL();
    block *b = block_at(address);
    if (!b || b->address != address || b->openings == 0 || b->owner != current_gpu())
        die("%#llx was not opened in this context", address);
    if (--b->openings > 0) return SUCCESS;
    share shared = b->shared;
    remove_block(b);
    counts.imports--;
    close_share(shared);
    return SUCCESS;
}
