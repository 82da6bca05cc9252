#include "team/call.h"

#include "team/checks.h"

#include <stdarg.h>
#include <stdio.h>

static _Thread_local const stow_call *current;

static void check_thread(const stow_team *team, const stow_call *call) {
    int level = MPI_THREAD_MULTIPLE, is_main = true;
    if (!stow_team_can_talk(team)) return;
    MPI_Query_thread(&level);
    MPI_Is_thread_main(&is_main);
    if (is_main || level >= MPI_THREAD_SERIALIZED) return;
    char text[384];
    stow_call_describe(call, text, sizeof text);
    stow_set_message("rank %d calls %s from a thread that may not call MPI", team->rank, text);
    stow_abort(NULL, 0);
}

bool stow_call_enter(const stow_team *team, const stow_call *call) {
    if (current) return false;
    current = call;
    if (!team->is_checked) return true;
    stow_check_alive(call->name, call->first);
    stow_check_alive(call->name, call->second);
    stow_check_alive(call->name, &team->label);
    check_thread(team, call);
    if (team->checks) stow_checks_announce(team, call);
    if (call->meets) stow_team_meet(team);
    return true;
}

void stow_call_leave(void) { current = NULL; }

const stow_call *stow_current_call(void) {
    static const stow_call access = {.name = "global access"};
    return current ? current : &access;
}

void stow_call_describe(const stow_call *call, char *text, size_t bytes) {
    snprintf(text, bytes, "%s%s%s%s%s", call->name, call->first ? " on " : "",
             call->first ? call->first->text : "", call->second ? " and " : "",
             call->second ? call->second->text : "");
}

void stow_label_init(stow_handle_label *label, const stow_team *team, const char *kind,
                     uint64_t serial) {
    label->kind = kind;
    label->serial = serial;
    label->rank = team->rank;
    if (team->is_checked) snprintf(label->text, sizeof label->text, "%s %" PRIu64, kind, serial);
}

void stow_label_detail(stow_handle_label *label, const char *format, ...) {
    if (!label->text[0]) return;
    char details[sizeof label->text - 40];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(details, sizeof details, format, arguments);
    va_end(arguments);
    snprintf(label->text, sizeof label->text, "%.12s %" PRIu64 " [%s]", label->kind, label->serial,
             details);
}
