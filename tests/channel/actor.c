#include "channel/actor.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

static const char *name;
static stow_channel_end end;
static stow_channel *channel;
static int64_t moved;

static stow_status move(int64_t count) {
    for (; count > 0; count--, moved++) {
        stow_status status = move_message(channel, end, moved + 1, STOW_FOREVER);
        if (status != STOW_OK) return status;
    }
    return STOW_OK;
}

static stow_status begin(void) {
    stow_view slot;
    if (end == STOW_RECEIVER) return stow_channel_receive_begin(channel, STOW_FOREVER, &slot);
    stow_status status = stow_channel_send_begin(channel, NULL, STOW_FOREVER, &slot);
    for (int i = 0; i < MARKED_WORDS / 2 && status == STOW_OK; i++)
        STOW_AT(int64_t, slot, i) = moved + 1;
    return status;
}

static stow_status obey(const char *verb, int64_t first, int64_t second) {
    if (strcmp(verb, "attach") == 0)
        return stow_channel_attach(name, end, WITH(.timeout = (double)first), &channel);
    if (strcmp(verb, "move") == 0) return move(first);
    if (strcmp(verb, "begin") == 0) return begin();
    if (strcmp(verb, "wait") == 0) return stow_channel_wait(1, &channel, STOW_FOREVER, &(int){0});
    if (strcmp(verb, "exit") == 0) exit(0);
    if (strcmp(verb, "nap") == 0) return usleep(1000 * (useconds_t)first) ? STOW_ERR_IO : STOW_OK;
    if (strcmp(verb, "create") == 0) {
        channel = create_end(name, end, (cargo)first, (stow_lifetime)second);
        return STOW_OK;
    }
    assert_string_equal(verb, "close");
    stow_channel_close(channel);
    channel = NULL;
    moved = 0;
    return STOW_OK;
}

void actor(char **words) {
    name = words[0];
    end = (stow_channel_end)strtol(words[1], NULL, 10);
    tell(&parent, "here");
    while (hear(&parent)) {
        char *rest = parent.line, *verb = strsep(&rest, " ");
        int64_t first = rest ? strtoll(rest, &rest, 10) : 0;
        stow_status status = obey(verb, first, rest ? strtoll(rest, NULL, 10) : 0);
        tell(&parent, "%d %.900s", status, status == STOW_OK ? "" : stow_error_message());
    }
}

peer start_actor(const char *channel_name, stow_channel_end its_end) {
    peer p = start_peer("actor %s %d", channel_name, its_end);
    assert_heard(&p, "here");
    return p;
}

peer creating_actor(const char *channel_name, stow_channel_end its_end, cargo kind,
                    stow_lifetime lifetime) {
    peer p = start_actor(channel_name, its_end);
    order(&p, "create %d %d", kind, lifetime);
    return p;
}

peer attached_actor(const char *channel_name, stow_channel_end its_end) {
    peer p = start_actor(channel_name, its_end);
    order(&p, "attach");
    return p;
}

static bool is_asleep(const peer *p) {
    char path[64], line[512] = "";
    snprintf(path, sizeof path, "/proc/%d/stat", p->pid);
    FILE *file = fopen(path, "re");
    assert_system(file && fgets(line, sizeof line, file));
    fclose(file);
    assert_that(!strstr(line, ") Z "), "process %d has ended", p->pid);
    return strstr(line, ") S ");
}

void await_sleep(const peer *p) {
    for (int unread = 1; unread > 0 || !is_asleep(p);) {
        usleep(200);
        assert_system(ioctl(p->to, FIONREAD, &unread) == 0);
    }
}
