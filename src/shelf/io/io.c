#include "shelf/io/io.h"

#include "shelf/catalog/encoding.h"

#include <errno.h>
#include <fcntl.h>

/* Reading this much adds milliseconds to a commit. */
enum { MOST_REREAD_NAMES = 64, MOST_REREAD_BYTES = 16 << 20 };

stow_status stow_io_open(const stow_io *io, const char *name, int flags, stow_file *file) {
    const stow_directory *directory = &io->directory;
    stow_status status = stow_member_open(directory, name, flags, file);
    if (status == STOW_OK || (file->error != ENOENT && file->error != ENOTDIR)) return status;
    const bool is_near = io->team->node == 0;
    const bool is_pruned =
        stow_member_is_absent(directory, stow_member_name(directory, &io->held_id).text);
    if (io->options.read_only && is_pruned &&
        (is_near || !stow_member_is_absent(directory, STOW_LATEST_NAME)))
        return STOW_FAIL(STOW_ERR_CONFLICT,
                         "%s has been pruned since the shelf was opened, or host %s does not see "
                         "what rank 0 sees; open the shelf again, or pin the generation",
                         file->path.text, stow_host_text().text);
    if (io->team->rank == 0 && flags == O_RDONLY && strchr(name, '/'))
        return STOW_FAIL(STOW_ERR_DAMAGED, "%s is missing", file->path.text);
    if (is_near) return status;
    return STOW_FAIL(status,
                     "%s; host %s does not see what rank 0 sees: put the shelf on a file "
                     "system that all nodes share",
                     stow_error_message(), stow_host_text().text);
}

void stow_io_advance(const stow_io *io, int64_t bytes) {
    const stow_progress *progress = &io->options.progress;
    if (progress->advance) progress->advance(progress->context, bytes);
}

int64_t stow_io_room(const stow_io *io) {
    int64_t room = io->team->rank == 0 ? stow_disk_room(io->directory.descriptor) : 0;
    return stow_team_broadcast(io->team, &room, sizeof room, 0) == STOW_OK ? room : INT64_MAX;
}

bool stow_io_rereads(const stow_io *io, int64_t names, int64_t bytes) {
    return io->options.thorough ||
           (!io->options.trusting && names <= MOST_REREAD_NAMES && bytes <= MOST_REREAD_BYTES);
}

stow_status stow_share_catalog(const stow_team *team, stow_catalog *catalog, stow_status status) {
    if (team->size == 1) return status;
    stow_bytes m = {0};
    const size_t head = sizeof catalog->generation;
    if (team->rank == 0 && status == STOW_OK)
        status = stow_bytes_append(&m, &catalog->generation, head);
    if (team->rank == 0 && status == STOW_OK) status = stow_catalog_encode(catalog, &m);
    status = STOW_SHARE_LIST(team, &m, status);
    if (status == STOW_OK) {
        memcpy(&catalog->generation, m.items, head);
        status =
            stow_agree(team, team->rank == 0
                                 ? STOW_OK
                                 : stow_catalog_decode(m.items + head, m.items + m.count, catalog));
    }
    free(m.items);
    return status;
}
