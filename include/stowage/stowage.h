/* Stowage: distributed N-dimensional arrays for MPI programs. This header includes the others.
 *
 * Conventions, for every header:
 * - A call that can fail returns a stow_status and leaves a message for stow_error_message().
 * - "Collective" means that every rank of the team makes the call, with the same arguments and in
 *   the same order relative to other collective calls. Ranks that own nothing take part too.
 *   "Local" calls involve no other rank.
 * - A collective call that creates, opens, plans, restores or commits gives every rank the same
 *   status, and notices ranks that disagree. The exception is a NULL handle, which leaves the call
 *   no way to reach the others. Calls meant for inner loops check only their own rank's arguments.
 * - A team and everything made from it belong to the thread that may call MPI. Calls marked
 *   "thread-safe" only read their handles, and any thread may make them. With a NULL team, any
 *   number of threads may each use objects of their own.
 * - A call is named stow_THING_verb, and takes the thing first. Calls on the cells of distributed
 *   arrays have no THING. Of two things alike, the one that is written comes first. Then come the
 *   other arguments, then the options, and last the results. A count comes before its list.
 * - In an options struct zero means the default, and NULL all the defaults, so start from `{0}` or
 *   a designated initialiser. The `reserved` members must stay zero.
 * - A call copies what it needs from its arguments, unless it says that it borrows them.
 * - A call that does not say that it takes a CUDA device's memory refuses data there, with
 *   STOW_ERR_ARGUMENT. Pinned and managed memory count as the host's. Structs, names, shapes and
 *   the index of one element must be the host's, and are not checked.
 * - A handle given through `out` is the caller's, and is NULL after a failure. A pointer that a
 *   call returns belongs to the thing that was asked. A "describe" call fills the caller's struct.
 * - What may outlive the program, a shelf or a segment, is closed; all else is destroyed. Doing
 *   either to NULL does nothing, and handles may go in any order.
 */
#ifndef STOWAGE_STOWAGE_H
#define STOWAGE_STOWAGE_H

#include <stowage/access.h>
#include <stowage/affinity.h>
#include <stowage/arithmetic.h>
#include <stowage/array.h>
#include <stowage/channel.h>
#include <stowage/commit.h>
#include <stowage/copy.h>
#include <stowage/device.h>
#include <stowage/device_array.h>
#include <stowage/device_memory.h>
#include <stowage/dtype.h>
#include <stowage/enqueue.h>
#include <stowage/form.h>
#include <stowage/generations.h>
#include <stowage/ghosts.h>
#include <stowage/import.h>
#include <stowage/job.h>
#include <stowage/local.h>
#include <stowage/multi_array.h>
#include <stowage/named.h>
#include <stowage/on_devices.h>
#include <stowage/pack.h>
#include <stowage/plan.h>
#include <stowage/publish.h>
#include <stowage/ragged.h>
#include <stowage/reduce.h>
#include <stowage/settings.h>
#include <stowage/shelf.h>
#include <stowage/shelf_pack.h>
#include <stowage/shm.h>
#include <stowage/splay.h>
#include <stowage/status.h>
#include <stowage/stored.h>
#include <stowage/team.h>
#include <stowage/version.h>
#include <stowage/view.h>
#include <stowage/viewer.h>
#include <stowage/wrap.h>

#endif
