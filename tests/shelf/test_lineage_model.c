/* The pure functions of the history, given no more than they ask for. What the storage does around
 * them is imitated here, and real in test_lineage_files.c. */
#include "shelf/history/history.h"
#include "shelf/lineage.h"
#include "support/check.h"
#include "support/property.h"
#include "support/random.h"

static stow_generation records[STATES], current;
static stow_known knowns[NUMBERS];
static stow_mark marks[4 * NUMBERS];
static stow_history history;
static run_options options;

void begin_history(void) {}
void end_run(void) {}

static void list(const disk *d) {
    history = (stow_history){{knowns, 0, NUMBERS}, {marks, 0, COUNT_OF(marks)}, d->latest};
    for (int n = 1; n < NUMBERS; n++) {
        if (d->files[n].state)
            knowns[history.generations.count++] = (stow_known){n, .is_pinned = d->pins[n]};
        for (int parent = 0; (d->marks[n] | d->deletions[n]) >> parent; parent++) {
            if (d->marks[n] & bit(parent))
                marks[history.marks.count++] = (stow_mark){n, parent, false};
            if (d->deletions[n] & bit(parent))
                marks[history.marks.count++] = (stow_mark){n, parent, true};
        }
    }
}

static bool read_record(const disk *d, stow_known *known) {
    const member file = d->files[known->number];
    if (file.harm >= BAD_RECORD)
        known->verdict = file.harm == UNREADABLE ? STOW_UNKNOWN : STOW_DAMAGED;
    else
        known->record = &records[file.state];
    return known->record;
}

static bool read_data(const disk *d, stow_known *known) {
    if (read_record(d, known))
        known->verdict = d->files[known->number].harm ? STOW_DAMAGED : STOW_INTACT;
    return known->verdict == STOW_INTACT;
}

typedef enum purpose { TO_RESTORE, TO_OPEN, TO_PRUNE } purpose;

static stow_choice choose(const disk *d, purpose why) {
    for (int asked = 0; asked <= 2 * NUMBERS; asked++) {
        const stow_choice choice = stow_history_choose(&history);
        stow_known *known = stow_history_find(&history, choice.number);
        if (choice.outcome == STOW_NEEDS_RECORD) {
            if (!read_record(d, known) && why == TO_PRUNE) known->verdict = STOW_DAMAGED;
        } else if (choice.outcome != STOW_CHOSEN || why != TO_RESTORE || read_data(d, known)) {
            return choice;
        }
    }
    fail_at(__FILE__, __LINE__, "the history asks for ever");
}

int begin_run(disk *d, run_options given) {
    options = given;
    list(d);
    stow_choice choice = {STOW_CHOSEN, options.generation};
    if (!options.generation)
        choice = choose(d, options.afresh ? TO_OPEN : TO_RESTORE);
    else if (!read_data(d, stow_history_find(&history, options.generation)))
        return REFUSED;
    const bool is_open = choice.outcome == STOW_CHOSEN || choice.outcome == STOW_EMPTY;
    if (!is_open && (!options.afresh || choice.outcome == STOW_UNREADABLE)) return REFUSED;
    if (is_open && !options.generation &&
        stow_history_find(&history, stow_history_highest(&history)))
        d->latest = top_of(d);
    const int state = choice.outcome == STOW_CHOSEN ? d->files[choice.number].state : 0;
    current = records[state];
    return state;
}

/* Marks that a killed commit left. */
static void clear_leftovers(disk *d) {
    for (int n = NUMBERS - 1; n > top_of(d) && n > d->latest && !d->deletions[n]; n--)
        d->marks[n] = 0;
}

static void sweep_marks(disk *d) {
    const int top = top_of(d);
    for (int n = 1; n < top; n++) d->deletions[n] = 0;
    for (int n = 1; n <= top && !d->files[n - 1].state; n++) d->marks[n] = 0;
}

/* It reads the witness, and of those that would go only the records, unless told to read all. */
static void retain(disk *d, const stow_generation *tip, stow_retention retention, bool reads_all) {
    stow_fate fates[NUMBERS];
    for (bool has_news = true; has_news;) {
        const int64_t witness = stow_history_retain(&history, tip, retention, fates);
        has_news = false;
        for (int64_t i = 0; i < history.generations.count; i++) {
            stow_known *known = &knowns[i];
            if (known->verdict != STOW_UNREAD) continue;
            if (reads_all || known->number == witness)
                read_data(d, known);
            else if (fates[i] == STOW_FATE_DELETED && !known->record)
                read_record(d, known);
            else
                continue;
            has_news = true;
        }
    }
    for (int64_t i = 0; i < history.generations.count; i++)
        if (fates[i] == STOW_FATE_DELETED) d->files[knowns[i].number] = (member){0};
}

int commit_state(disk *d, int state, bool pinned) {
    clear_leftovers(d);
    bool was_damaged[NUMBERS] = {false};
    STOW_FOR_EACH(known, history.generations)
        was_damaged[known->number] = known->verdict == STOW_DAMAGED;
    list(d);
    STOW_FOR_EACH(known, history.generations)
        if (was_damaged[known->number]) read_data(d, known);
    current = records[state] = stow_history_extend(&history, &current, options.afresh,
                                                   (uint64_t[]){random_bits(), random_bits()});
    options.afresh = false;
    const int number = d->latest = (int)current.id.generation;
    const int64_t parent = current.first == number ? 0 : current.parent;
    if (parent != number - 1) d->marks[number] |= bit(parent);
    d->files[number] = (member){state, UNHARMED};
    d->pins[number] = pinned;
    knowns[history.generations.count++] = (stow_known){number, .is_pinned = pinned};
    retain(d, &current, (stow_retention){.keep = options.keep}, false);
    sweep_marks(d);
    return number;
}

/* latest.h5 must not be left naming what has gone. */
static void tidy(disk *d, bool moves_latest) {
    if (moves_latest) {
        list(d);
        history.latest = 0;
        const stow_choice choice = choose(d, TO_PRUNE);
        d->latest = (int)choice.number;
    }
    sweep_marks(d);
}

bool delete_generation(disk *d, int number) {
    if (d->pins[number]) return false;
    clear_leftovers(d);
    list(d);
    stow_known *known = stow_history_find(&history, number);
    stow_mark mark;
    if (known) read_record(d, known);
    const bool needs_mark = stow_history_mark_deletion(&history, number, &mark);
    if (needs_mark) d->deletions[mark.number] |= bit(mark.parent);
    d->files[number] = (member){0};
    tidy(d, needs_mark || number == d->latest);
    return true;
}

bool prune_generations(disk *d, int keep) {
    list(d);
    const stow_choice choice = choose(d, TO_PRUNE);
    if (choice.outcome == STOW_MISSING || choice.outcome == STOW_FOREIGN) return false;
    const bool had_latest = d->files[d->latest].state;
    retain(d, &records[d->files[choice.number].state],
           (stow_retention){keep, .takes_branches = true}, true);
    clear_leftovers(d);
    tidy(d, had_latest && !d->files[d->latest].state);
    return true;
}

TEST(histories_keep_the_invariants) {
    check_property(20000, live_one_history);
    assert_histories_were_varied();
}

/* The invariants would allow these to go. */
TEST(what_is_in_use_or_known_to_be_damaged_or_another_shelfs_stays) {
    disk d = {0};
    begin_run(&d, (run_options){.keep = NUMBERS});
    for (int n = 1; n <= 6; n++) commit_state(&d, n, false);
    list(&d);
    STOW_FOR_EACH(known, history.generations) read_record(&d, known);
    records[2].line ^= 2;
    knowns[2].is_in_use = true;
    stow_spans_add(&current.damaged, 5, 5);
    stow_fate fates[6];
    const stow_fate wanted[] = {STOW_FATE_DELETED, STOW_FATE_KEPT,    STOW_FATE_IN_USE,
                                STOW_FATE_KEPT,    STOW_FATE_DAMAGED, STOW_FATE_KEPT};
    const stow_retention two = {2, .takes_branches = true};
    assert_int_equal(stow_history_retain(&history, &current, two, fates), 4);
    assert_memory_equal(fates, wanted, sizeof wanted);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(histories_keep_the_invariants),
        cmocka_unit_test(what_is_in_use_or_known_to_be_damaged_or_another_shelfs_stays),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
