#include "shelf/storage/lock.h"

#include "core/base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* The ranks of a killed job may outlive their launcher by a second or so. */
enum { ATTEMPTS = 200, RETRY_MICROSECONDS = 10000 };

/* The holder deletes the file before it lets go, so a lock on a deleted one is worth nothing. */
static bool is_still_there(const stow_directory *directory, const stow_file *file) {
    struct stat opened, named;
    return fstat(file->descriptor, &opened) == 0 &&
           fstatat(directory->descriptor, STOW_LOCK_NAME, &named, 0) == 0 &&
           opened.st_ino == named.st_ino;
}

static void sign(const stow_file *file) {
    const char *job = getenv("SLURM_JOB_ID");
    char holder[512];
    snprintf(holder, sizeof holder, "process %ld (%.32s) on host %s%s%.32s\n", (long)getpid(),
             program_invocation_short_name, stow_host_text().text, job ? STOW_LOCK_JOB : "",
             job ? job : "");
    if (ftruncate(file->descriptor, 0) == 0)
        (void)stow_file_write(file, holder, (int64_t)strlen(holder), 0);
}

static stow_text read_signature(const stow_file *file) {
    stow_text holder = {""};
    if (!file->is_open || pread(file->descriptor, holder.text, sizeof holder.text - 1, 0) < 0)
        *holder.text = '\0';
    holder.text[strcspn(holder.text, "\n")] = '\0';
    return *holder.text && stow_is_printable(holder.text) ? holder : (stow_text){"another program"};
}

static bool names_this_host(const char *signature) {
    static const char lead[] = ") on host ";
    const char *host = strstr(signature, lead);
    stow_text here = stow_host_text();
    if (!host) return false;
    host += strlen(lead);
    return strcspn(host, " ") == strlen(here.text) &&
           strncmp(host, here.text, strlen(here.text)) == 0;
}

stow_holder stow_lock_find_holder(const stow_directory *directory, stow_text *name) {
    stow_file file;
    struct flock range = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
    bool has_locks = stow_member_open(directory, STOW_LOCK_NAME, O_RDONLY, &file) == STOW_OK &&
                     fcntl(file.descriptor, F_OFD_GETLK, &range) == 0;
    *name = read_signature(&file);
    stow_file_drop(&file);
    if (file.error == ENOENT) return STOW_HOLDER_NONE;
    if (has_locks && range.l_type != F_UNLCK) return STOW_HOLDER_ALIVE;
    return has_locks && names_this_host(name->text) ? STOW_HOLDER_NONE : STOW_HOLDER_UNSEEN;
}

stow_status stow_lock_check_unsigned(const stow_directory *directory) {
    stow_text holder;
    stow_file file;
    const stow_status status = stow_member_open(directory, STOW_LOCK_NAME, O_RDONLY, &file);
    stow_file_drop(&file);
    if (status != STOW_OK && file.error != ENOENT && file.error != EACCES) return status;
    if (stow_lock_find_holder(directory, &holder) != STOW_HOLDER_UNSEEN) return STOW_OK;
    return STOW_FAIL(STOW_ERR_CONFLICT,
                     "%s has signed %s and may still be writing, which no lock can show here; if "
                     "it has ended, use --force or stow_generations_unlock()",
                     holder.text, stow_member_path(directory, STOW_LOCK_NAME).text);
}

/* A mapping keeps the lock alive as a descriptor does, but a forked child does not inherit it. */
static void anchor(stow_lock *lock) {
    void *page = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE, lock->file.descriptor, 0);
    if (page == MAP_FAILED) return;
    madvise(page, 1, MADV_DONTFORK);
    lock->anchor = page;
    stow_file_drop(&lock->file);
}

/* Another user's job left the file, or holds it. */
static stow_status clear_foreign(const stow_directory *directory) {
    stow_file file;
    STOW_TRY(stow_member_open(directory, STOW_LOCK_NAME, O_RDONLY, &file));
    bool is_held = stow_file_is_held(&file);
    stow_file_drop(&file);
    return is_held ? STOW_OK : stow_member_set(directory, STOW_LOCK_NAME, false);
}

static stow_status try_taking(const stow_directory *directory, stow_lock *lock) {
    stow_status status = stow_member_open(directory, STOW_LOCK_NAME, O_RDWR | O_CREAT, &lock->file);
    if (status == STOW_OK) {
        lock->is_taken = stow_file_seize(&lock->file) && is_still_there(directory, &lock->file);
        if (!lock->is_taken) stow_file_drop(&lock->file);
        return STOW_OK;
    }
    /* It must stay possible to prune a shelf that has filled its disk. */
    lock->is_taken = lock->file.error == ENOSPC || lock->file.error == EDQUOT;
    if (lock->is_taken) return STOW_OK;
    if (lock->file.error == EACCES && !stow_member_is_absent(directory, STOW_LOCK_NAME))
        status = clear_foreign(directory);
    return stow_explain(status, "it cannot be written to, though it may open read-only");
}

stow_status stow_lock_take(const stow_directory *directory, stow_lock *lock) {
    *lock = (stow_lock){0};
    for (int attempt = 0; attempt < ATTEMPTS && !lock->is_taken; attempt++) {
        if (attempt > 0) usleep(RETRY_MICROSECONDS);
        STOW_TRY(try_taking(directory, lock));
    }
    if (!lock->is_taken) {
        stow_text holder;
        stow_lock_find_holder(directory, &holder);
        return STOW_FAIL(STOW_ERR_CONFLICT,
                         "%s is writing to it, and holds %s; give each job a shelf of its own, or "
                         "open this one read-only",
                         holder.text, lock->file.path.text);
    }
    if (!lock->file.is_open) return STOW_OK;
    sign(&lock->file);
    anchor(lock);
    return STOW_OK;
}

void stow_lock_release(const stow_directory *directory, stow_lock *lock) {
    if (lock->anchor || lock->file.is_open) unlinkat(directory->descriptor, STOW_LOCK_NAME, 0);
    if (lock->anchor) munmap(lock->anchor, 1);
    stow_file_drop(&lock->file);
    *lock = (stow_lock){0};
}
