/* The collective call that a thread is in. Every public one starts with STOW_COLLECTIVE, which is
 * how checked mode compares the ranks' calls and how the watchdog names them. */
#ifndef STOW_TEAM_CALL_H
#define STOW_TEAM_CALL_H

#include "team/team.h"

typedef struct stow_call {
    const char *name;
    const stow_handle_label *first, *second; /* the handles that it is made on, or NULL */
    uint64_t arguments;                      /* a hash of the others */
    bool compares_itself; /* it gives a status if the handles differ, so only the name counts */
    bool meets;           /* in checked mode it first waits for the team, as it may anyway */
} stow_call;

/* False inside another call, which then stands for this one. */
bool stow_call_enter(const stow_team *team, const stow_call *call);
void stow_call_leave(void);

static inline void stow_call_leave_if(const bool *has_entered) {
    if (*has_entered) stow_call_leave();
}

/* For the rest of the block. After the team, which may be NULL, come members of a stow_call. They
 * are not evaluated if neither the checks nor the watchdog are on. */
#define STOW_COLLECTIVE(team, ...)                                                                 \
    __attribute__((cleanup(stow_call_leave_if), unused)) const bool has_entered_ =                 \
        stow_is_watched(team) && stow_call_enter(team, &(stow_call){.name = __VA_ARGS__})

static inline bool stow_is_watched(const stow_team *team) { return team && team->is_watched; }

/* The outermost call of this thread. Outside one, only global access waits for other ranks. */
const stow_call *stow_current_call(void);

/* "stow_copy on array 2 [float64 (8, 8)] and array 1 [float64 (8, 8)]". In checked mode only. */
void stow_call_describe(const stow_call *call, char *text, size_t bytes);

/* Gives a handle its kind and serial, and in checked mode its text: those, then the details. */
void stow_label_init(stow_handle_label *label, const stow_team *team, const char *kind,
                     uint64_t serial);
STOW_PRINTF(2) void stow_label_detail(stow_handle_label *label, const char *format, ...);

#endif
