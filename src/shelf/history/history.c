#include "shelf/history/history.h"

#include "core/geometry/box.h"

stow_known *stow_history_find(const stow_history *history, int64_t number) {
    return STOW_SEARCH(&history->generations, &number, stow_compare_numbers);
}

static int64_t newest_present(const stow_history *h) {
    return h->generations.count > 0 ? h->generations.items[h->generations.count - 1].number : 0;
}

static const stow_mark *last_deletion(const stow_history *h) {
    for (int64_t i = h->marks.count - 1; i >= 0 && h->marks.items[i].number > newest_present(h);
         i--)
        if (h->marks.items[i].is_deletion) return &h->marks.items[i];
    return NULL;
}

int64_t stow_history_highest(const stow_history *history) {
    const stow_mark *deletion = last_deletion(history);
    return stow_max64(history->latest, deletion ? deletion->number : newest_present(history));
}

static bool has_ancestors_number(int64_t number, const stow_generation *tip) {
    return number <= tip->parent && !stow_spans_have(&tip->passed_over, number);
}

/* It has a number of the tip's line, but came from another shelf, or from a copy of this one. */
static bool is_foreign(const stow_known *known, const stow_generation *tip) {
    const stow_generation *record = known->record;
    if (!record || !has_ancestors_number(known->number, tip)) return false;
    if (known->number == tip->parent && tip->parent_identity)
        return record->id.identity != tip->parent_identity;
    return known->number >= tip->first && record->line && record->line != tip->line;
}

bool stow_leads_to(const stow_known *known, const stow_generation *tip) {
    return known->number == tip->id.generation ||
           (has_ancestors_number(known->number, tip) && !is_foreign(known, tip));
}

/* The mark of a generation, or NULL. Two that disagree are rivals', and end the line. */
static const stow_mark *find_mark(const stow_history *h, int64_t lowest, int64_t highest) {
    static const stow_mark ambiguous;
    const stow_mark *found = NULL;
    STOW_FOR_EACH(mark, h->marks)
        if (!mark->is_deletion && mark->number >= lowest && mark->number <= highest)
            found =
                mark > h->marks.items && mark[-1].number == mark->number && !mark[-1].is_deletion
                    ? &ambiguous
                    : mark;
    return found;
}

/* Nothing but latest.h5 can tell a newer generation from one that was copied in. */
static stow_choice check_newest(const stow_history *h, const stow_known *newest) {
    const stow_generation *child = newest->record;
    for (const stow_known *older = newest; older > h->generations.items;) {
        if ((--older)->number < h->latest || (!h->latest && older < newest - 1)) break;
        if (older->verdict == STOW_UNKNOWN && older->number == h->latest)
            return (stow_choice){STOW_UNREADABLE, older->number};
        if (!older->record && older->verdict > STOW_INTACT) continue;
        if (!older->record) return (stow_choice){STOW_NEEDS_RECORD, older->number};
        if (is_foreign(older, child)) return (stow_choice){STOW_FOREIGN, newest->number};
        if (older->number == child->parent) child = older->record;
    }
    const bool has_gap = stow_history_find(h, h->latest) && child->parent > h->latest &&
                         !stow_history_find(h, child->parent);
    return (stow_choice){has_gap ? STOW_FOREIGN : STOW_CHOSEN, newest->number};
}

/* It walks down the line: by the last record that it has met, and before that by the marks. */
stow_choice stow_history_choose(const stow_history *h) {
    const stow_mark *deletion = last_deletion(h);
    if (h->latest > (deletion ? deletion->number : newest_present(h)))
        return (stow_choice){STOW_MISSING, h->latest};
    if (h->generations.count == 0) return (stow_choice){STOW_EMPTY, 0};
    const stow_generation *guide = NULL;
    int64_t limit = deletion ? deletion->parent : newest_present(h), first = 0;
    for (int64_t i = h->generations.count - 1; i >= 0; i--) {
        const stow_known *known = &h->generations.items[i];
        for (const stow_mark *mark; !guide && (mark = find_mark(h, known->number + 1, limit));)
            limit = mark->parent;
        if (known->number > limit || known->number < first ||
            (guide && !stow_leads_to(known, guide)))
            continue;
        if (known->verdict == STOW_UNKNOWN) return (stow_choice){STOW_UNREADABLE, known->number};
        if (known->verdict != STOW_DAMAGED && !known->record)
            return (stow_choice){STOW_NEEDS_RECORD, known->number};
        stow_choice choice = {STOW_CHOSEN, known->number};
        if (known->record && i == h->generations.count - 1 && !deletion)
            choice = check_newest(h, known);
        if (known->verdict != STOW_DAMAGED || choice.outcome != STOW_CHOSEN) return choice;
        if (known->record) guide = known->record;
        if (guide) first = stow_max64(first, guide->first);
        limit = known->number;
    }
    return (stow_choice){STOW_NONE_INTACT, 0};
}

stow_generation stow_history_extend(const stow_history *history, const stow_generation *parent,
                                    bool afresh, const uint64_t random[2]) {
    const int64_t number = stow_history_highest(history) + 1;
    const bool begins = afresh || parent->id.generation == 0;
    stow_generation next = {.id = {number, random[0], false},
                            .parent = parent->id.generation,
                            .first = begins ? number : parent->first,
                            .parent_identity = parent->id.identity,
                            .line = begins || !parent->line ? random[1] | 1 : parent->line,
                            .passed_over = parent->passed_over};
    stow_spans_add(&next.passed_over, next.parent + 1, number - 1);
    STOW_FOR_EACH(known, history->generations)
        if (known->verdict == STOW_DAMAGED ? known->number != next.parent
                                           : stow_spans_have(&parent->damaged, known->number))
            stow_spans_add(&next.damaged, known->number, known->number);
    return next;
}

/* Deleting the first generation of a run that started afresh gives the run before it back. */
bool stow_history_mark_deletion(const stow_history *history, int64_t number, stow_mark *mark) {
    if (number != stow_history_highest(history)) return false;
    const stow_known *known = stow_history_find(history, number);
    const stow_mark *own = find_mark(history, number, number);
    *mark = (stow_mark){number, own && own->parent ? own->parent : number - 1, true};
    if (known && known->record && known->record->parent) mark->parent = known->record->parent;
    return true;
}

static bool is_damaged(const stow_known *known, const stow_generation *tip) {
    return known->verdict == STOW_DAMAGED ||
           (known->verdict == STOW_UNREAD && stow_spans_have(&tip->damaged, known->number));
}

static stow_fate fate_when_due(const stow_known *known) {
    if (known->is_pinned) return STOW_FATE_PINNED;
    return known->is_in_use ? STOW_FATE_IN_USE : STOW_FATE_DELETED;
}

/* The ancestors come first, so a branch that was left behind never counts in place of one. */
int64_t stow_history_retain(const stow_history *history, const stow_generation *tip,
                            stow_retention retention, stow_fate *fates) {
    int64_t witness = 0, kept = 0;
    bool deletes = false;
    for (int branches = 0; branches < 2; branches++) {
        for (int64_t i = history->generations.count - 1; i >= 0; i--) {
            const stow_known *known = &history->generations.items[i];
            if (stow_leads_to(known, tip) == branches) continue;
            const bool is_spared = known->number == tip->id.generation || is_foreign(known, tip);
            const bool is_due = witness && kept >= retention.keep && !is_spared;
            if (is_damaged(known, tip) || known->verdict == STOW_UNKNOWN) {
                const bool goes = retention.takes_damaged && is_due && is_damaged(known, tip);
                fates[i] = goes ? fate_when_due(known) : STOW_FATE_DAMAGED;
            } else if (is_due && (!branches || retention.takes_branches)) {
                fates[i] = fate_when_due(known);
            } else {
                fates[i] = STOW_FATE_KEPT;
                if (!branches && (known->number >= tip->first || !witness)) witness = known->number;
                kept++;
            }
            deletes |= fates[i] == STOW_FATE_DELETED;
        }
    }
    return deletes ? witness : 0;
}
