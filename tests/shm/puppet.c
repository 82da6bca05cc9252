#include "shm/puppet.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static stow_segment *segment;
static stow_named *array;
static bool created;

static stow_status begin(const char *name, stow_lifetime lifetime) {
    stow_status status =
        stow_segment_create(name, MARKED_BYTES, WITH(.lifetime = lifetime), &segment);
    if ((created = status == STOW_OK)) put_mark(stow_segment_data(segment), getpid());
    return status;
}

static stow_status open_array(const char *name) {
    int64_t words[MARKED_WORDS];
    stow_view from = {words, STOW_I64, 1, 8, .shape = {MARKED_WORDS}, .strides = {8}};
    put_mark(words, getpid());
    return stow_named_open(name, NULL, &from, NULL, &array, &created);
}

static stow_status obey(const char *verb, const char *name, double number) {
    if (strcmp(verb, "begin") == 0) return begin(name, (stow_lifetime)number);
    if (strcmp(verb, "ready") == 0) return stow_segment_ready(segment);
    if (strcmp(verb, "create") == 0) {
        stow_status status = begin(name, (stow_lifetime)number);
        return status == STOW_OK ? stow_segment_ready(segment) : status;
    }
    if (strcmp(verb, "attach") == 0)
        return stow_segment_attach(name, WITH(.timeout = number), &segment);
    if (strcmp(verb, "open") == 0) return open_array(name);
    if (strcmp(verb, "clean") == 0) return stow_shm_clean(false, NULL, NULL, NULL);
    if (strcmp(verb, "remove") == 0) return stow_shm_remove(name, NULL);
    assert_string_equal(verb, "close");
    stow_segment_close(segment);
    stow_named_close(array);
    segment = NULL, array = NULL;
    return STOW_OK;
}

void puppet(char **words) {
    (void)words;
    tell(&parent, "here");
    while (hear(&parent)) {
        char *rest = parent.line, *verb = strsep(&rest, " "), *name = strsep(&rest, " ");
        created = false;
        stow_status status = obey(verb, name, rest ? strtod(rest, NULL) : 0);
        const void *data = array ? stow_named_view(array).data : stow_segment_data(segment);
        tell(&parent, "%d %" PRId64 " %d %.900s", status, data ? mark_of(data) : 0, created,
             status == STOW_OK ? "" : stow_error_message());
    }
}

peer start_puppet(void) {
    peer p = start_peer("puppet");
    assert_heard(&p, "here");
    return p;
}

answer hear_answer(peer *p) {
    answer a = {.status = (stow_status)hear_number(p)};
    char *rest = strchr(p->line, ' ');
    a.mark = strtoll(rest, &rest, 10);
    a.created = strtol(rest, NULL, 10);
    return a;
}

answer command(peer *p, const char *order) {
    tell(p, "%s", order);
    answer a = hear_answer(p);
    assert_that(a.status == STOW_OK, "\"%s\" gave: %s", order, p->line);
    return a;
}

peer puppet_after(const char *order) {
    peer p = start_puppet();
    command(&p, order);
    return p;
}
