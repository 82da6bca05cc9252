#include "support/peer.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define PEER_FLAG "--peer"

enum { MOST_WORDS = 32, SYSTEM_CALL_STOP = SIGTRAP | 0x80 };

peer parent = {.to = STDOUT_FILENO, .from = STDIN_FILENO};

void play_role_if_peer(char **argv, const peer_role *roles, int count) {
    if (!argv[1] || strcmp(argv[1], PEER_FLAG) != 0) return;
    setenv("CMOCKA_TEST_ABORT", "1", 1);
    for (int i = 0; i < count; i++) {
        if (strcmp(argv[2], roles[i].name) != 0) continue;
        roles[i].play(argv + 3);
        exit(0);
    }
    fail_at(__FILE__, __LINE__, "there is no role \"%s\"", argv[2]);
}

/* The kernel cannot start a program for another processor, so the emulator is started anew. */
static void run_this_program(char **words) {
    const char *emulator = getenv("STOW_TEST_EMULATOR");
    if (!emulator || !*emulator) {
        execv("/proc/self/exe", words);
        return;
    }
    char *command[4 + MOST_WORDS + 1] = {"sh", "-c", "exec $STOW_TEST_EMULATOR \"$@\"", "sh"};
    memcpy(command + 4, words, MOST_WORDS * sizeof *words);
    execv("/bin/sh", command);
}

peer start_peer(const char *format, ...) {
    char text[4096], *words[MOST_WORDS + 1] = {program_invocation_name, PEER_FLAG}, *rest = text;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    for (int i = 2; i < MOST_WORDS; i++) words[i] = strsep(&rest, " ");
    int down[2], up[2];
    assert_system(pipe2(down, O_CLOEXEC) == 0 && pipe2(up, O_CLOEXEC) == 0);
    signal(SIGPIPE, SIG_IGN);
    pid_t pid = fork();
    assert_system(pid >= 0);
    if (pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        dup2(down[0], STDIN_FILENO);
        dup2(up[1], STDOUT_FILENO);
        run_this_program(words);
        _exit(127);
    }
    close(down[0]);
    close(up[1]);
    return (peer){.pid = pid, .to = down[1], .from = up[0]};
}

void tell(peer *p, const char *format, ...) {
    char line[sizeof p->line];
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    assert_that(length < (int)sizeof line, "the line is too long");
    line[length++] = '\n';
    assert_system(write(p->to, line, (size_t)length) == length);
}

/* Byte by byte, so that nothing waits in a buffer where poll() and tell_and_hold() cannot see it.
 */
const char *hear(peer *p) {
    for (char *next = p->line; next < p->line + sizeof p->line; next++) {
        if (TEMP_FAILURE_RETRY(read(p->from, next, 1)) != 1) return NULL;
        if (*next != '\n') continue;
        *next = '\0';
        return p->line;
    }
    fail_at(__FILE__, __LINE__, "the line is too long");
}

int64_t hear_number(peer *p) {
    assert_that(hear(p), "process %d hung up instead of saying a number", p->pid);
    char *end = NULL;
    int64_t number = strtoll(p->line, &end, 10);
    assert_that(end > p->line, "\"%s\" is not a number", p->line);
    return number;
}

void check_heard(peer *p, const char *wanted, const char *file, int line) {
    if (!hear(p)) fail_at(file, line, "process %d hung up instead of \"%s\"", p->pid, wanted);
    if (strcmp(p->line, wanted) != 0) fail_at(file, line, "\"%s\", not \"%s\"", p->line, wanted);
}

static int await(const peer *p, int events) {
    int status = 0;
    assert_system(TEMP_FAILURE_RETRY(waitpid(p->pid, &status, events)) == p->pid);
    return status;
}

static void send_signal(const peer *p, int number) {
    assert_that(p->pid > 0 && kill(p->pid, number) == 0, "cannot signal process %d", p->pid);
}

void stop_peer(peer *p) {
    send_signal(p, SIGSTOP);
    int status = await(p, WUNTRACED);
    assert_that(WIFSTOPPED(status), "process %d ended with status %#x", p->pid, status);
}

void continue_peer(peer *p) { send_signal(p, SIGCONT); }

int wait_for_peer(peer *p) {
    close(p->to);
    int status = await(p, 0);
    close(p->from);
    *p = (peer){.to = -1, .from = -1};
    return status;
}

void kill_peer(peer *p) {
    send_signal(p, SIGKILL);
    int status = wait_for_peer(p);
    assert_that(status == SIGKILL, "the peer had ended already, with status %#x", status);
}

void finish_peer(peer *p) {
    int status = wait_for_peer(p);
    assert_that(status == 0, "the peer ended with status %#x", status);
}

static struct __ptrace_syscall_info run_to_next_call(const peer *p) {
    struct __ptrace_syscall_info call = {0};
    while (call.op != PTRACE_SYSCALL_INFO_ENTRY) {
        assert_system(ptrace(PTRACE_SYSCALL, p->pid, 0L, 0L) == 0);
        int status = await(p, 0);
        assert_that(WIFSTOPPED(status) && WSTOPSIG(status) == SYSTEM_CALL_STOP,
                    "the traced peer has status %#x", status);
        assert_system(ptrace(PTRACE_GET_SYSCALL_INFO, p->pid, sizeof call, &call) > 0);
    }
    return call;
}

static bool is_call(const struct __ptrace_syscall_info *call, uint64_t number, int descriptor) {
    return call->entry.nr == number && (int)call->entry.args[0] == descriptor;
}

bool tell_and_hold(peer *p, const char *line, int call) {
    if (ptrace(PTRACE_SEIZE, p->pid, 0L, (long)PTRACE_O_TRACESYSGOOD) != 0) {
        print_message("skipped: ptrace is not allowed here: %s\n", strerror(errno));
        kill_peer(p);
        skip();
    }
    assert_system(ptrace(PTRACE_INTERRUPT, p->pid, 0L, 0L) == 0);
    await(p, 0);
    tell(p, "%s", line);
    return advance_peer(p, call + 1);
}

bool advance_peer(peer *p, int calls) {
    for (;;) {
        struct __ptrace_syscall_info next = run_to_next_call(p);
        if (is_call(&next, SYS_write, STDOUT_FILENO)) break;
        if (!is_call(&next, SYS_read, STDIN_FILENO) && --calls == 0) return true;
    }
    release_peer(p);
    return false;
}

void release_peer(peer *p) { assert_system(ptrace(PTRACE_DETACH, p->pid, 0L, 0L) == 0); }
