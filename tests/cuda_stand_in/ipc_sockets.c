/* Questions between processes, each over a connection of its own to a socket in Linux's abstract
 * namespace. That leaves no file behind, and a process that ends wakes whoever waits for it.
 *
 * An answer may need a question to the asker in turn. That cannot deadlock: nobody waits with the
 * lock held, a thread is always free to answer, and each question is about an earlier record. */
#include "ipc.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

static int listener = -1;
static atomic_int idle_threads;

static struct sockaddr_un address_of(uint64_t process) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "cuda-stand-in-%" PRIx64, process);
    return address;
}

static int new_socket(void) {
    int s = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    if (s < 0) die("cannot make a socket: %s", strerror(errno));
    return s;
}

/* -1 if the process has ended. */
static int connect_to(uint64_t process) {
    struct sockaddr_un address = address_of(process);
    int s = new_socket();
    if (TEMP_FAILURE_RETRY(connect(s, (struct sockaddr *)&address, sizeof address)) == 0) return s;
    if (errno != ECONNREFUSED) die("cannot reach another process: %s", strerror(errno));
    close(s);
    return -1;
}

bool is_alive(uint64_t process) {
    int s = connect_to(process);
    if (s >= 0) close(s);
    return s >= 0;
}

/* An answer, with room for its file. */
typedef struct envelope {
    struct iovec part;
    struct msghdr message;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
} envelope;

static void enclose(envelope *e, answer *a) {
    *e = (envelope){.part = {a, sizeof *a},
                    .message = {.msg_iov = &e->part,
                                .msg_iovlen = 1,
                                .msg_control = e->control,
                                .msg_controllen = sizeof e->control}};
}

static void send_answer(int s, answer a) {
    envelope e;
    enclose(&e, &a);
    struct cmsghdr *header = CMSG_FIRSTHDR(&e.message);
    header->cmsg_len = CMSG_LEN(sizeof a.file);
    header->cmsg_level = SOL_SOCKET;
    header->cmsg_type = SCM_RIGHTS;
    memcpy(CMSG_DATA(header), &a.file, sizeof a.file);
    if (a.file < 0) e.message.msg_controllen = 0;
    sendmsg(s, &e.message, MSG_NOSIGNAL);
}

static bool receive_answer(int s, answer *a) {
    envelope e;
    enclose(&e, a);
    if (TEMP_FAILURE_RETRY(recvmsg(s, &e.message, MSG_CMSG_CLOEXEC)) != sizeof *a) return false;
    if (a->file < 0) return true;
    struct cmsghdr *header = CMSG_FIRSTHDR(&e.message);
    if (!header) die("there is no room for another open file");
    memcpy(&a->file, CMSG_DATA(header), sizeof a->file);
    return true;
}

answer ask(uint64_t process, question q) {
    q.asker = this_process;
    unlock_driver();
    answer a = {0};
    int s = connect_to(process);
    bool is_answered = s >= 0 &&
                       TEMP_FAILURE_RETRY(send(s, &q, sizeof q, MSG_NOSIGNAL)) == sizeof q &&
                       receive_answer(s, &a);
    if (s >= 0) close(s);
    lock_driver();
    return is_answered ? a : (answer){INVALID_HANDLE, .file = -1};
}

/* Such a socket has no permissions. */
static bool is_same_user(int s) {
    struct ucred peer;
    socklen_t bytes = sizeof peer;
    return getsockopt(s, SOL_SOCKET, SO_PEERCRED, &peer, &bytes) == 0 && peer.uid == geteuid();
}

static void add_thread(void);

static _Noreturn void *answer_forever(void *unused) {
    (void)unused;
    for (;;) {
        int s = (int)TEMP_FAILURE_RETRY(accept4(listener, NULL, NULL, SOCK_CLOEXEC));
        if (s < 0) die("cannot hear another process: %s", strerror(errno));
        if (--idle_threads == 0) add_thread();
        question q;
        if (is_same_user(s) && TEMP_FAILURE_RETRY(recv(s, &q, sizeof q, 0)) == sizeof q) {
            lock_driver();
            send_answer(s, answer_to(&q));
            unlock_driver();
        }
        close(s);
        idle_threads++;
    }
}

/* Signals are left to the program's own threads. */
static void add_thread(void) {
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    idle_threads++;
    pthread_t thread;
    if (pthread_create(&thread, NULL, answer_forever, NULL) != 0) die("cannot start a thread");
    pthread_detach(thread);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

/* Or a child would keep its parent looking alive, with nobody to answer. */
static void close_in_child(void) {
    if (listener >= 0) close(listener);
    listener = -1;
}

void start_answering(void) {
    if (listener >= 0) return;
    struct sockaddr_un address = address_of(this_process);
    listener = new_socket();
    if (bind(listener, (struct sockaddr *)&address, sizeof address) != 0 ||
        listen(listener, SOMAXCONN) != 0)
        die("cannot listen for other processes: %s", strerror(errno));
    pthread_atfork(NULL, NULL, close_in_child);
    add_thread();
}
