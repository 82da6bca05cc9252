#include "shelf/lineage.h"

#include "support/check.h"
#include "support/random.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { EVENTS = 48, UNDECIDABLE = -2 };

typedef struct truth {
    int number;
    int opened; /* the state that its run had open, even if that started afresh */
    int line;   /* the state with which its line began */
} truth;

typedef struct site {
    disk disk;
    int head;  /* where the line ends; UNDECIDABLE once the directory has lost all sign of it */
    int taken; /* the highest number that was given out */
    int own[NUMBERS];
    uint64_t tampered; /* the numbers whose marks were lost, or came from elsewhere */
} site;

static truth truths[STATES];
static int state_count;
static site sites[2], *here;
static struct {
    bool is_open;
    int state;
    run_options options;
} run;
static struct { int restores, decided, fallbacks, refusals, deletions; } seen;

/* STOW_TEST_CASES=1 tells the story. */
static void tell(const char *event, int number) {
    const char *cases = getenv("STOW_TEST_CASES");
    if (!cases || strcmp(cases, "1") != 0) return;
    const disk *d = &here->disk;
    printf("%c %-8s %2d | head %d latest %d |", here == sites ? 'A' : 'B', event, number,
           here->head, d->latest);
    for (int n = 1; n < NUMBERS; n++) {
        const member *file = &d->files[n];
        if (file->state)
            printf(" %d=s%d%.*s%s", n, file->state, file->harm > 0, &" dru"[file->harm],
                   d -> pins[n] ? "p" : "");
        for (int parent = 0; parent < n; parent++) {
            if (d->marks[n] & bit(parent)) printf(" (%d<%d)", n, parent);
            if (d->deletions[n] & bit(parent)) printf(" (%dx%d)", n, parent);
        }
    }
    puts("");
    fflush(stdout);
}

int top_of(const disk *d) {
    int n = NUMBERS - 1;
    while (n > 0 && !d->files[n].state) n--;
    return n;
}

static int parent_of(int state) { return truths[state].line == state ? 0 : truths[state].opened; }

static bool has_record(const disk *d, int n) {
    return d->files[n].state && d->files[n].harm <= BAD_DATA;
}

static bool shows_record(const disk *d, int state) {
    return d->files[truths[state].number].state == state && has_record(d, truths[state].number);
}

static bool is_intact(const disk *d, int state) {
    return shows_record(d, state) && d->files[truths[state].number].harm == UNHARMED;
}

static bool is_stranger(int n) {
    return here->disk.files[n].state && here->disk.files[n].state != here->own[n];
}

static int ancestor_at(int state, int number) {
    while (state && truths[state].number > number) state = truths[state].opened;
    return truths[state].number == number ? state : 0;
}

/* ---- What a restore must give ---- */

/* A stranger's file is the newest. That must be refused if the records show that it does not
 * continue what latest.h5 names; otherwise it looks like a commit that was killed just then. */
static int judge_stranger(int top) {
    const disk *d = &here->disk;
    const int ours = d->files[d->latest].state, newest = d->files[top].state;
    const int theirs = ancestor_at(newest, d->latest);
    if (!has_record(d, top) || !ours || !theirs || theirs == ours) return UNDECIDABLE;
    if (d->files[d->latest].harm == BAD_RECORD) return UNDECIDABLE;
    if (truths[theirs].line == truths[newest].line && truths[ours].line != truths[newest].line)
        return REFUSED;
    for (int state = newest; state != theirs; state = truths[state].opened)
        if (!shows_record(d, state)) return UNDECIDABLE;
    return REFUSED;
}

static bool is_missing_newest(const disk *d) {
    for (int n = d->latest; n < NUMBERS; n++)
        if (d->files[n].state || d->deletions[n]) return false;
    return d->latest > 0;
}

/* Down the true parents. Until a record has been met, only marks show the way and nothing shows
 * whose a file is. After that, a forked copy's file shows only beside its child's record. */
static int right_answer(void) {
    const disk *d = &here->disk;
    const int top = top_of(d);
    if (is_missing_newest(d)) return REFUSED;
    if (top == 0) return 0;
    if (here->head == UNDECIDABLE) return UNDECIDABLE;
    if (is_stranger(top) && top >= here->taken) return judge_stranger(top);
    bool has_guide = false;
    for (int state = here->head, child = 0; state; child = state, state = parent_of(state)) {
        const int n = truths[state].number;
        const member file = d->files[n];
        if (!has_guide && here->tampered >> (n + 1)) return UNDECIDABLE;
        if (file.state && file.harm == UNREADABLE) return REFUSED;
        if (is_intact(d, state)) return state;
        if (file.state != state && has_record(d, n) && !shows_record(d, child) &&
            (!has_guide || truths[file.state].line == truths[state].line))
            return UNDECIDABLE;
        has_guide |= shows_record(d, state);
        if (!has_guide && here->tampered & bit(n)) return UNDECIDABLE;
    }
    return REFUSED;
}

static bool is_ambiguous(void) {
    const disk *d = &here->disk;
    const int top = top_of(d);
    for (int n = 1; n < NUMBERS; n++)
        if (is_stranger(n) || (d->latest != top && d->files[n].harm == UNREADABLE)) return true;
    /* With a gap after what latest.h5 names, the newest may as well have been copied in. */
    for (int n = d->latest + 1; d->latest && n < top; n++)
        if (!d->files[n].state) return true;
    return false;
}

static void stop(void) {
    if (run.is_open) end_run();
    run.is_open = false;
}

static int start(run_options options) {
    stop();
    options.keep = (int)random_between(1, 3);
    options.is_large = one_in(6);
    run.options = options;
    run.state = begin_run(&here->disk, options);
    run.is_open = run.state != REFUSED;
    tell(options.afresh ? "afresh" : options.generation ? "rollback" : "restart", run.state);
    return run.state;
}

static void restart(void) {
    const int wanted = right_answer(), got = start((run_options){0});
    assert_that(got <= 0 || is_intact(&here->disk, got), "state %d is not intact", got);
    assert_that(got != 0 || wanted == 0, "the run starts from nothing");
    assert_that(got == wanted || wanted == UNDECIDABLE || (got == REFUSED && is_ambiguous()),
                "the restore gave %d, not %d", got, wanted);
    seen.restores++;
    seen.decided += wanted != UNDECIDABLE;
    seen.fallbacks += got == wanted && got > 0 && got != here->head;
    seen.refusals += wanted == REFUSED;
}

/* ---- What may be deleted ---- */

static bool has_gone(const disk *before, int n) {
    return before->files[n].state && !here->disk.files[n].state;
}

static void assert_spared(const disk *before) {
    for (int n = 1; n < NUMBERS; n++) {
        if (!has_gone(before, n)) continue;
        assert_that(!before->pins[n], "pinned generation %d has gone", n);
        assert_that(before->files[n].harm < BAD_RECORD, "generation %d has gone unread", n);
        seen.deletions++;
    }
}

/* A forked copy's file under an ancestor's number, which the tip's record cannot tell from it. */
static bool is_lookalike(const disk *d, int tip, int n) {
    const int ancestor = ancestor_at(tip, n), state = d->files[n].state;
    if (!ancestor || !state || state == ancestor || ancestor == truths[tip].opened) return false;
    return truths[ancestor].line != truths[tip].line || truths[state].line == truths[tip].line;
}

static int intact_in_line(const disk *d, int tip) {
    int count = 0;
    for (int state = tip; state; state = parent_of(state))
        count += is_intact(d, state) || is_lookalike(d, tip, truths[state].number);
    return count;
}

static void assert_commit_deleted_rightly(const disk *before, int tip) {
    assert_spared(before);
    for (int n = 1; n < NUMBERS; n++)
        if (has_gone(before, n))
            assert_that(ancestor_at(tip, n) == before->files[n].state ||
                            is_lookalike(before, tip, n),
                        "generation %d has gone, and is no ancestor", n);
    assert_true(is_intact(&here->disk, tip));
    if (run.options.keep > 1 && intact_in_line(before, tip) > 0)
        assert_that(intact_in_line(&here->disk, tip) > 1, "nothing is left to fall back to");
}

/* ---- The events ---- */

/* Takes a finished commit back to one of its steps: before it publishes, before it moves latest.h5,
 * or while it prunes. Gives whether it is published. */
static bool undo_part(const disk *before, int number) {
    disk *d = &here->disk;
    const int step = random_below(3);
    for (int n = 1; n < number; n++) {
        if (step < 2 || one_in(2)) d->files[n] = before->files[n];
        if (n <= top_of(before) || n <= before->latest) d->marks[n] |= before->marks[n];
        d->deletions[n] = before->deletions[n];
    }
    if (step < 2) d->latest = before->latest;
    if (step == 0) d->files[number] = (member){0};
    return step > 0;
}

static void commit_or_die(bool dies) {
    if (!run.is_open) restart();
    if (!run.is_open) return;
    const disk before = here->disk;
    const bool pinned = one_in(8);
    const int state = ++state_count, number = commit_state(&here->disk, state, pinned);
    const bool begins = run.options.afresh || !run.state;
    truths[state] = (truth){number, run.state, begins ? state : truths[run.state].line};
    tell("commit", number);
    assert_that(number > here->taken, "number %d is used again", number);
    assert_true(here->disk.latest == number && here->disk.pins[number] == pinned);
    assert_commit_deleted_rightly(&before, state);
    run.state = state;
    run.options.afresh = false;
    if (dies || run.options.is_large) stop();
    if (!dies || undo_part(&before, number)) {
        here->head = state;
        here->taken = number;
        here->tampered &= bit(number) - 1;
        here->own[number] = state;
        for (int adopted = state; adopted; adopted = truths[adopted].opened) {
            const int n = truths[adopted].number;
            if (here->own[n] != adopted) here->tampered |= bit(n);
            here->own[n] = adopted;
        }
    }
    if (dies) tell("killed", number);
}

static void commit(void) { commit_or_die(false); }
static void die_committing(void) { commit_or_die(true); }

/* Of a file that is there, most often a new one; 0 if there is none. */
static int some_number(const disk *d) {
    int chosen = 0;
    for (int n = NUMBERS - 1; n > 0 && (!chosen || !d->files[n].state || one_in(2)); n--)
        if (d->files[n].state) chosen = n;
    return chosen;
}

static void roll_back(void) {
    const int n = some_number(&here->disk);
    if (!n) return;
    const member file = here->disk.files[n];
    assert_int_equal(start((run_options){.generation = n}), file.harm ? REFUSED : file.state);
    if (run.is_open) commit();
}

static void start_afresh(void) {
    if (start((run_options){.afresh = true}) != REFUSED) {
        commit();
        return;
    }
    bool has_unreadable = false;
    for (int n = 1; n < NUMBERS; n++) has_unreadable |= here->disk.files[n].harm == UNREADABLE;
    assert_that(has_unreadable, "a fresh start was refused");
}

static void toggle_pin(void) {
    const int n = some_number(&here->disk);
    if (n) here->disk.pins[n] = !here->disk.pins[n];
    tell("pin", n);
}

/* Only a file that could not be read gets better. */
static void do_harm(void) {
    const int n = some_number(&here->disk);
    member *file = &here->disk.files[n];
    if (n && file->harm != BAD_RECORD)
        file->harm = file->harm == UNREADABLE ? UNHARMED
                     : file->harm == BAD_DATA ? BAD_RECORD
                                              : (harm)random_between(BAD_DATA, UNREADABLE);
    tell("harm", n);
}

/* After another program has been at the directory. */
static void see_what_is_left(const char *event, int number) {
    const disk *d = &here->disk;
    const int top = top_of(d);
    int visible = top > d->latest ? top : d->latest;
    for (int n = visible; n < NUMBERS; n++)
        if (d->deletions[n]) visible = n;
    if (visible < here->taken) {
        here->head = visible == top && has_record(d, top) ? d->files[top].state : UNDECIDABLE;
        while (here->taken > visible) here->own[here->taken--] = 0;
    }
    tell(event, number);
}

static void lose_file(int n) {
    if (here->disk.files[n].state && here->disk.deletions[n]) here->head = UNDECIDABLE;
    here->disk.files[n] = (member){0};
}

/* No marks are kept for what lies before the oldest file. A deleted newest one may come back. */
static void put_file(int n, member file) {
    disk *d = &here->disk;
    int oldest = 1;
    while (oldest < here->taken && !d->files[oldest].state) oldest++;
    if (n < oldest) here->tampered |= bit(oldest + 1) - bit(n);
    d->files[n] = file;
    if (n >= here->taken && !is_stranger(n)) here->head = file.state;
}

static void lose_marks(int n) {
    disk *d = &here->disk;
    if (d->marks[n] || d->deletions[n]) here->tampered |= bit(n);
    d->marks[n] = d->deletions[n] = 0;
}

static void purge(void) {
    stop();
    const int newest = some_number(&here->disk), oldest = one_in(2) ? 1 : newest;
    for (int n = oldest; n <= newest; n++) {
        lose_file(n);
        if (oldest == 1) lose_marks(n);
    }
    see_what_is_left("purge", newest);
}

static void copy_badly(void) {
    stop();
    const bool is_interrupted = one_in(2);
    if (!is_interrupted || one_in(3)) here->disk.latest = 0;
    for (int n = 1; n < NUMBERS && is_interrupted; n++) {
        if (one_in(3)) lose_file(n);
        if (one_in(4)) lose_marks(n);
    }
    see_what_is_left("copy", is_interrupted);
}

static site *other(void) { return &sites[here == sites]; }

static void change_shelf(void) {
    stop();
    if (one_in(2)) *other() = *here;
    here = other();
    tell("change", 0);
}

static void mix_in(void) {
    stop();
    disk *d = &here->disk;
    const disk *from = &other()->disk;
    const bool overwrites = one_in(3);
    for (int n = 1; n < NUMBERS; n++) {
        if (!from->files[n].state || one_in(4) || (d->files[n].state && !overwrites)) continue;
        if (d->files[n].state != from->files[n].state) put_file(n, from->files[n]);
        if (from->marks[n] & ~d->marks[n]) here->tampered |= bit(n);
        d->marks[n] |= from->marks[n];
    }
    see_what_is_left("mix", overwrites);
}

/* Deleting the first generation of a line gives back what its run had open. */
static void delete_one(void) {
    stop();
    const disk before = here->disk;
    const int top = top_of(&before);
    const int n = is_missing_newest(&before) ? before.latest : some_number(&before);
    if (!n) return;
    const bool is_deleted = delete_generation(&here->disk, n);
    if (is_deleted && n >= here->taken && here->head != UNDECIDABLE) {
        const int state = here->head;
        const bool is_known = shows_record(&before, state)
                                  ? truths[state].opened > 0
                                  : parent_of(state) && !(here->tampered & bit(n));
        const bool is_head =
            truths[state].number == n && !has_record(&before, n) == !shows_record(&before, state);
        here->head = is_head && is_known ? truths[state].opened : UNDECIDABLE;
    }
    if (is_deleted && n > here->taken && n == top) here->taken = n;
    tell("delete", n);
    assert_int_equal(is_deleted, !before.pins[n]);
    for (int m = 1; m < NUMBERS; m++)
        assert_int_equal(has_gone(&before, m), m == n && is_deleted && before.files[n].state);
}

static void prune(void) {
    stop();
    const disk before = here->disk;
    const int keep = (int)random_between(1, 3), wanted = right_answer();
    const bool is_pruned = prune_generations(&here->disk, keep);
    tell("prune", keep);
    assert_spared(&before);
    for (int n = 1; n < NUMBERS; n++)
        assert_that(!has_gone(&before, n) || !before.files[n].harm, "damaged %d has gone", n);
    if (wanted <= 0) return;
    assert_true(is_pruned || is_ambiguous());
    assert_that(is_intact(&here->disk, wanted), "state %d, the newest intact, has gone", wanted);
    const int had = intact_in_line(&before, wanted);
    assert_true(is_ambiguous() || intact_in_line(&here->disk, wanted) >= (had < keep ? had : keep));
}

void live_one_history(void) {
    static void (*const usual[])(void) = {
        commit,         commit,  commit,  commit,    commit,       restart,    restart,    restart,
        die_committing, do_harm, do_harm, roll_back, start_afresh, toggle_pin, delete_one, prune};
    static void (*const rare[])(void) = {purge, copy_badly};
    static void (*const mixing[])(void) = {change_shelf, change_shelf, mix_in};
    const bool has_losses = one_in(2), has_strangers = one_in(2);
    memset(sites, 0, sizeof sites);
    here = sites;
    state_count = 0;
    begin_history();
    for (int i = 0; i < EVENTS; i++) {
        if (has_losses && one_in(10))
            RANDOM_ITEM(rare)();
        else if (has_strangers && one_in(6))
            RANDOM_ITEM(mixing)();
        else
            RANDOM_ITEM(usual)();
    }
    restart();
    stop();
}

void assert_histories_were_varied(void) {
    if (getenv("STOW_TEST_CASES")) return;
    printf("%d restores: %d decidable, %d fell back, %d refused; %d deletions\n", seen.restores,
           seen.decided, seen.fallbacks, seen.refusals, seen.deletions);
    assert_true(seen.decided > seen.restores * 3 / 4);
    assert_true(seen.fallbacks > seen.restores / 100 && seen.refusals > seen.restores / 50);
    assert_true(seen.deletions > seen.restores / 10);
}
