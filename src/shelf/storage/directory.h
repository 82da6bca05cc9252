/* The shelf's directory, and what its members are called. */
#ifndef STOW_SHELF_STORAGE_DIRECTORY_H
#define STOW_SHELF_STORAGE_DIRECTORY_H

#include "core/os/file.h"
#include "shelf/storage/file_id.h"

#define STOW_LATEST_NAME "latest.h5"
#define STOW_LOCK_NAME ".lock"
#define STOW_LINKED_NAME "linked"
#define STOW_RECORD_PREFIX "local."
#define STOW_SUSPECT_SUFFIX ".suspect"
#define STOW_DRAFT_PREFIX ".draft-"
#define STOW_VERDICTS_PREFIX ".verdicts-"

/* It is held open, so a job never writes into another directory that has taken its name. The ranks
 * after the first have only the path, and use only files whose names or contents are unique. */
typedef struct stow_directory {
    bool is_open;
    int descriptor;
    stow_path path; /* absolute */
    /* A generation whose file has another name: an export, or a latest.h5 that is no link. */
    int64_t renamed;
    stow_text renamed_to;
    bool is_one_file; /* the shelf is that file alone */
} stow_directory;

typedef enum stow_opening { STOW_MAY_CREATE, STOW_MUST_EXIST, STOW_MAY_BE_FILE } stow_opening;

/* Close it whatever the status. */
stow_status stow_directory_open(const char *path, stow_opening how, stow_directory *directory);
void stow_directory_close(stow_directory *directory);

/* Of the directory itself, which is ".", or of one in it. */
stow_status stow_directory_sync(const stow_directory *directory, const char *name);

/* Names within the directory. A linked file's draft has its final name from the start: that is
 * unique, and means nothing until a generation links it. */
stow_text stow_numbered_name(int64_t number, const char *suffix);
stow_text stow_unique_name(const char *prefix, const stow_file_id *id, const char *suffix);
stow_text stow_file_name(const stow_file_id *id);
stow_text stow_draft_name(const stow_file_id *id);
stow_text stow_mark_name(const stow_mark *mark);

/* stow_file_name(), unless the file has been given another. */
stow_text stow_member_name(const stow_directory *directory, const stow_file_id *id);
stow_path stow_member_path(const stow_directory *directory, const char *name);

stow_status stow_member_open(const stow_directory *directory, const char *name, int flags,
                             stow_file *file);

/* Makes an empty member exist, or any member not; not yet durably. */
stow_status stow_member_set(const stow_directory *directory, const char *name, bool exists);

/* Only if it certainly does not exist: an error says nothing. */
bool stow_member_is_absent(const stow_directory *directory, const char *name);
bool stow_is_pinned(const stow_directory *directory, int64_t number);

/* The generation that a name like 00000042.h5 stands for, or 0. A NULL suffix is any. */
int64_t stow_number_of(const char *name, const char *suffix);

/* The generation that latest.h5 links to, or 0. */
int64_t stow_latest_number(const stow_directory *directory);

/* For reading. A missing file is damage if it is linked, or if latest.h5 names it, and otherwise
 * STOW_ERR_NOT_FOUND. */
stow_status stow_open_stored(const stow_directory *directory, const stow_file_id *id,
                             stow_file *file);

#endif
