#include "faults/calls.h"

#include "support/check.h"

#include <fcntl.h>
#include <linux/filter.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Linux 6.6 has these, and most headers not yet. Waking another core costs more than the call. */
#define SET_LISTENER_FLAGS SECCOMP_IOW(4, __u64)
#define WAKE_ON_THE_SAME_CORE 1UL

enum { NONE = -1 };

/* The last two say which of the call's arguments give its file. */
static const struct call_kind {
    int number;
    const char *name;
    int descriptor, path;
} kinds[] = {
    {SYS_openat, "open", 0, 1},          {SYS_close, "close", 0, NONE},
    {SYS_fstat, "stat", 0, NONE},        {SYS_newfstatat, "stat", 0, 1},
    {SYS_statx, "stat", 0, 1},           {SYS_statfs, "statfs", NONE, 0},
    {SYS_fstatfs, "statfs", 0, NONE},    {SYS_faccessat, "access", 0, 1},
    {SYS_faccessat2, "access", 0, 1},    {SYS_readlinkat, "readlink", 0, 1},
    {SYS_getdents64, "list", 0, NONE},   {SYS_lseek, "seek", 0, NONE},
    {SYS_read, "read", 0, NONE},         {SYS_pread64, "read", 0, NONE},
    {SYS_readv, "read", 0, NONE},        {SYS_preadv, "read", 0, NONE},
    {SYS_preadv2, "read", 0, NONE},      {SYS_mmap, "map", 4, NONE},
    {SYS_write, "write", 0, NONE},       {SYS_pwrite64, "write", 0, NONE},
    {SYS_writev, "write", 0, NONE},      {SYS_pwritev, "write", 0, NONE},
    {SYS_pwritev2, "write", 0, NONE},    {SYS_ftruncate, "resize", 0, NONE},
    {SYS_truncate, "resize", NONE, 0},   {SYS_fallocate, "allocate", 0, NONE},
    {SYS_fadvise64, "advise", 0, NONE},  {SYS_sync_file_range, "advise", 0, NONE},
    {SYS_fsync, "sync", 0, NONE},        {SYS_fdatasync, "sync", 0, NONE},
    {SYS_fcntl, "control", 0, NONE},     {SYS_flock, "lock", 0, NONE},
    {SYS_fchmod, "chmod", 0, NONE},      {SYS_fchmodat, "chmod", 0, 1},
    {SYS_linkat, "link", 2, 3},          {SYS_renameat2, "rename", 2, 3},
    {SYS_symlinkat, "symlink", 1, 2},    {SYS_unlinkat, "unlink", 0, 1},
    {SYS_mkdirat, "mkdir", 0, 1},
#ifdef SYS_renameat
    {SYS_renameat, "rename", 2, 3},
#endif
#ifdef SYS_link /* newer architectures have only the variants above */
    {SYS_creat, "create", NONE, 0},      {SYS_stat, "stat", NONE, 0},
    {SYS_lstat, "stat", NONE, 0},        {SYS_access, "access", NONE, 0},
    {SYS_readlink, "readlink", NONE, 0}, {SYS_chmod, "chmod", NONE, 0},
    {SYS_link, "link", NONE, 1},         {SYS_rename, "rename", NONE, 1},
    {SYS_symlink, "symlink", NONE, 1},   {SYS_unlink, "unlink", NONE, 0},
    {SYS_rmdir, "unlink", NONE, 0},      {SYS_mkdir, "mkdir", NONE, 0},
#endif
};

/* The kernel gives `verdict` on these calls, and allows the rest. */
static int install_filter(const int *numbers, int count, __u32 verdict, unsigned flags) {
    struct sock_filter steps[COUNT_OF(kinds) + 3] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr))};
    for (int i = 0; i < count; i++)
        steps[1 + i] =
            (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, numbers[i], count - i, 0);
    steps[count + 1] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
    steps[count + 2] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, verdict);
    struct sock_fprog filter = {count + 3, steps};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0) return -1;
    return (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &filter);
}

int trap_file_calls(void) {
    int numbers[COUNT_OF(kinds)];
    for (int i = 0; i < COUNT_OF(kinds); i++) numbers[i] = kinds[i].number;
    int listener = install_filter(numbers, COUNT_OF(numbers), SECCOMP_RET_USER_NOTIF,
                                  SECCOMP_FILTER_FLAG_NEW_LISTENER);
    if (listener >= 0) ioctl(listener, SET_LISTENER_FLAGS, WAKE_ON_THE_SAME_CORE);
    return listener;
}

void skip_syncs(void) {
    const int numbers[] = {SYS_fsync, SYS_fdatasync, SYS_sync_file_range};
    install_filter(numbers, COUNT_OF(numbers), SECCOMP_RET_ERRNO, 0);
}

void skip_sleeps(void) {
    const int numbers[] = {SYS_nanosleep, SYS_clock_nanosleep};
    install_filter(numbers, COUNT_OF(numbers), SECCOMP_RET_ERRNO, 0);
}

static void find_path(const struct call_kind *kind, const __u64 *arguments, char *path) {
    const char *name = NULL;
    if (kind->path != NONE) memcpy(&name, &arguments[kind->path], sizeof name);
    if (name && name[0] == '/') {
        snprintf(path, PATH_MAX, "%s", name);
        return;
    }
    int descriptor = kind->descriptor == NONE ? AT_FDCWD : (int)arguments[kind->descriptor];
    char link[32] = "/proc/self/cwd";
    if (descriptor != AT_FDCWD) snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
    ssize_t length = readlink(link, path, PATH_MAX - 1);
    path[length > 0 ? length : 0] = '\0';
    char *remark = strstr(path, " (deleted)");
    if (remark) *remark = '\0';
    size_t used = strlen(path);
    if (name && name[0]) snprintf(path + used, PATH_MAX - used, "/%s", name);
}

static bool is_lock_command(int command) {
    return command == F_OFD_SETLK || command == F_OFD_SETLKW || command == F_OFD_GETLK ||
           command == F_SETLK || command == F_SETLKW || command == F_GETLK;
}

void describe_call(const struct seccomp_data *trapped, file_call *call) {
    const struct call_kind *kind = kinds;
    while (kind->number != trapped->nr) kind++;
    /* Most calls are reads of the file that the one before has read. */
    static int last_read = NONE;
    int now_read = trapped->nr == SYS_pread64 ? (int)trapped->args[0] : NONE;
    if (now_read == NONE || now_read != last_read) find_path(kind, trapped->args, call->path);
    last_read = now_read;

    const char *name = kind->name;
    int flags = 0, command = trapped->nr == SYS_fcntl ? (int)trapped->args[1] : NONE;
    if (trapped->nr == SYS_openat || command == F_SETFL) flags = (int)trapped->args[2];
    if (flags & O_CREAT) name = "create";
    if (is_lock_command(command)) name = "lock";
    if (strcmp(name, "write") == 0) flags = fcntl((int)trapped->args[0], F_GETFL);
    snprintf(call->name, sizeof call->name, "%s%s", name, flags & O_DIRECT ? "-direct" : "");
}
