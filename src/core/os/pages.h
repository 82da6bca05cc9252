/* What the operating system does for large and shared memory: room, pages and mappings. */
#ifndef STOW_CORE_OS_PAGES_H
#define STOW_CORE_OS_PAGES_H

#include "core/base/error.h"
#include "core/base/sizes.h"

#define STOW_HUGE_PAGE (2 * STOW_MIB)

int64_t stow_page_bytes(void);

/* Where MPI keeps shared windows: /dev/shm, unless Open MPI is told otherwise. */
const char *stow_shared_directory(void);

/* Free bytes there, and in the memory that the machine and the control group leave this process;
 * STOW_MAX_BYTES where it cannot be known. */
int64_t stow_shared_room(void);
int64_t stow_memory_room(void);

/* Says which of those two is short. */
stow_status stow_no_memory_room(int64_t needed, int64_t room);

/* Looking at the memory costs more than a small array does. So each look grants the thread a small
 * part of the room, which it may spend for a moment without looking again. */
int64_t stow_memory_allowance(void);
void stow_memory_spend(int64_t bytes);

/* Spends the bytes if they are free, by the allowance or else by a new look. */
stow_status stow_memory_claim(int64_t bytes);

/* Gives the range real pages, on the caller's NUMA node. Returns false, rather than raising SIGBUS
 * later, when there are none. The contents may change. */
bool stow_pages_populate(char *start, int64_t bytes, bool shared);

/* Maps pages that exist already, where the kernel can, so that reading them takes no faults. */
void stow_pages_prefault(char *start, int64_t bytes);

/* Gives whole pages back. */
void stow_pages_discard(char *start, int64_t bytes, bool shared);

/* For a process that maps shared pages which another discards. RDMA libraries keep pages pinned
 * under their address until they see the process itself give them up, and would otherwise go on
 * sending from and receiving into the old ones. The contents stay. */
void stow_pages_forget(char *start, int64_t bytes);

/* How far `address` lies past a multiple of STOW_HUGE_PAGE in the file that it maps. */
int64_t stow_pages_phase(const char *address);

/* Address space that starts `phase` bytes past a multiple of STOW_HUGE_PAGE: a second mapping of
 * the shared range at `original`, or private memory if that is NULL. Returns NULL on failure. */
char *stow_pages_map(char *original, int64_t bytes, int64_t phase);

/* The same for a file, shared, with a phase of 0. */
char *stow_pages_map_file(int descriptor, int64_t bytes, bool writable);

void stow_pages_unmap(char *start, int64_t bytes);

#endif
