/* Exact sums, and searches. A launch has only as many groups as fill the device, and each takes
 * patch after patch. The results are integers, so the order of the threads does not show. */
#include "core/numerics/limbs.h"
#include "device/kernels/formats.h"

#ifdef __OPENCL_VERSION__
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#endif

#define FOR_EACH_PATCH(number, w)                                                                  \
    ROLLED for (uint32_t number = GROUP_NUMBER; number < (w).patches; number += GROUP_COUNT)

enum {
    FOLD = GROUP < 16 ? GROUP : 16, /* a group's numbers become so many, and then one */
    HEADROOM = 16,                  /* bits by which terms may outgrow those that set the anchors */
    MOST_ANCHORED = 2048            /* terms, each of which adds up to 2^51 */
};

/* A thread totals its terms against two anchors, in registers. Only when a term does not suit them
 * does it go to its limbs, which lie in memory. */
typedef struct total {
    int largest; /* exponent that the anchors serve */
    uint32_t count;
    uint64_t highs, lows;
    int first_limb, end_limb; /* those outside have no value yet */
    uint32_t specials;        /* a bit for each kind that was met */
} total;

STOW_PORTABLE void add_to_limbs(total *t, int64_t *limbs, int64_t value, int position) {
    if (value == 0) return;
    const int first = position / 32;
    if (t->end_limb == 0) t->first_limb = t->end_limb = first;
    ROLLED while (t->first_limb > first) limbs[--t->first_limb] = 0;
    ROLLED while (t->end_limb < first + 3) limbs[t->end_limb++] = 0;
    stow_limbs_add(limbs, value, position);
}

STOW_PORTABLE void empty_anchors(total *t, int64_t *limbs) {
    ROLLED for (int is_low = 0; is_low < 2; is_low++) {
        const int anchor = is_low ? stow_low_anchor(t->largest) : stow_high_anchor(t->largest);
        const uint64_t sum = (is_low ? t->lows : t->highs) - t->count * stow_anchor_bits(anchor);
        add_to_limbs(t, limbs, (int64_t)sum, anchor - 1);
    }
    t->highs = t->lows = t->count = 0;
}

/* False, with nothing added, unless the anchors take all of every term. */
STOW_PORTABLE bool add_anchored(total *t, values terms) {
    const double high = stow_bits_double(stow_anchor_bits(stow_high_anchor(t->largest)));
    const double low = stow_bits_double(stow_anchor_bits(stow_low_anchor(t->largest)));
    const double limit = stow_bits_double((uint64_t)(t->largest + 1) << 52);
    uint64_t highs = t->highs, lows = t->lows;
    bool suits = t->count < MOST_ANCHORED;
    IN_BATCH(k) {
        const double upper = terms.of[k] + high, rest = terms.of[k] - (upper - high);
        const double lower = rest + low;
        highs += stow_double_bits(upper);
        lows += stow_double_bits(lower);
        suits &= (STOW_MATH(fabs)(terms.of[k]) < limit) & (lower - low == rest);
    }
    if (!suits) return false;
    t->highs = highs;
    t->lows = lows;
    t->count += BATCH;
    return true;
}

/* And sets the anchors for terms like these. */
STOW_PORTABLE void add_singly(total *t, int64_t *limbs, values terms) {
    empty_anchors(t, limbs);
    int largest = 0;
    ROLLED for (int turn = 0; turn < BATCH; turn++) {
        const uint64_t bits = stow_double_bits(terms.of[0]);
        UNROLLED for (int k = 1; k < BATCH; k++) terms.of[k - 1] = terms.of[k];
        if (stow_exponent_of(bits) > largest) largest = stow_exponent_of(bits);
        if (stow_exponent_of(bits) == STOW_INFINITE_EXPONENT)
            t->specials |= 1U << stow_special_kind(bits);
        else
            add_to_limbs(t, limbs, stow_mantissa_of(bits), stow_position_of(bits));
    }
    largest += HEADROOM;
    t->largest = largest < STOW_LARGEST_ANCHORED ? largest : STOW_LARGEST_ANCHORED;
}

/* So many bits of an integer's magnitude, in their place, which float64 holds exactly. */
STOW_PORTABLE double piece_of(uint64_t word, stow_number_type type, bool keeps_sign, uint32_t bits,
                              uint32_t piece) {
    const bool is_negative = type.kind == STOW_SIGNED && word >> (8 * type.bytes - 1);
    const uint64_t size = is_negative ? -word : word;
    const double part = (double)(size & (((uint64_t)1 << bits) - 1) << piece * bits);
    return is_negative && keeps_sign ? -part : part;
}

/* Their products need pieces: of 32 bits from one factor, and of 16 from the other. */
STOW_PORTABLE bool is_long(stow_number_type type) { return is_integer(type) && type.bytes >= 4; }

/* An element gives a term for each of its parts or pieces. */
STOW_PORTABLE uint32_t count_terms(stow_number_type type, uint32_t operation) {
    if (is_long(type) && operation == STOW_SUM_PRODUCTS) return is_wide(type) ? 8 : 2;
    return is_wide(type) ? 2 : type.parts;
}

/* The code for a magnitude is long, so it is there once, and the batch turns past it. */
STOW_PORTABLE values magnitudes(values x, values y) {
    ROLLED for (int turn = 0; turn < BATCH; turn++) {
        const double result = stow_magnitude(x.of[0], y.of[0]);
        UNROLLED for (int k = 1; k < BATCH; k++) x.of[k - 1] = x.of[k], y.of[k - 1] = y.of[k];
        x.of[BATCH - 1] = result;
    }
    return x;
}

STOW_PORTABLE values make_terms(line l, GLOBAL const uint8_t *xs, GLOBAL const uint8_t *ys,
                                stow_number_type type, uint32_t operation, uint32_t term,
                                int kind) {
    const uint32_t part = type.parts > 1 ? term : 0;
    const batch words = load_batch(xs + l.to + part * type.bytes, l.to_step, l.count, type.bytes);
    values x;
    if (operation >= STOW_SUM_PRODUCTS) {
        const bool crosses = operation == STOW_SUM_CROSS_PRODUCTS;
        const batch others = load_batch(ys + l.from + (part ^ crosses) * type.bytes, l.from_step,
                                        l.count, type.bytes);
        if (is_long(type)) {
            IN_BATCH(k) {
                x.of[k] = piece_of(words.of[k], type, true, 32, term / 4) *
                          piece_of(others.of[k], type, true, 16, term % 4);
            }
            return x;
        }
        const values y = decode(others, type);
        x = decode(words, type);
        if (operation == STOW_SUM_MAGNITUDES) return magnitudes(x, y);
        IN_BATCH(k) x.of[k] = crosses && part ? -(x.of[k] * y.of[k]) : x.of[k] * y.of[k];
    } else if (is_wide(type)) {
        IN_BATCH(k) x.of[k] = piece_of(words.of[k], type, operation == STOW_SUM_VALUES, 32, term);
    } else {
        x = decode(words, type);
        if (kind != STOW_REAL_SUM)
            IN_BATCH(k) x.of[k] = stow_scaled_square(x.of[k], kind);
        else if (operation == STOW_SUM_SQUARES)
            IN_BATCH(k) x.of[k] *= x.of[k];
        if (operation == STOW_SUM_ABSOLUTES)
            IN_BATCH(k) x.of[k] = STOW_MATH(fabs)(x.of[k]);
    }
    return x;
}

/* Adds up a limb of all threads, and carries once on the way into the results. */
STOW_PORTABLE void gather_limb(int64_t own, SHARED int64_t *room, GLOBAL int64_t *result) {
    room[THREAD] = own;
    BARRIER();
    if (THREAD < FOLD) {
        int64_t sum = 0;
        for (uint32_t i = THREAD; i < GROUP; i += FOLD) sum += room[i];
        room[GROUP + THREAD] = sum;
    }
    BARRIER();
    if (THREAD == 0) {
        int64_t sum = 0;
        for (uint32_t i = 0; i < FOLD; i++) sum += room[GROUP + i];
        ATOMIC_ADD(result, sum & STOW_LIMB_MASK);
        ATOMIC_ADD(result + 1, sum >> 32);
    }
}

/* Adds to the limbs in `results`, which begin at the first operand. The counts of NaNs and
 * infinities follow them. A group whose squares are out of range goes over them again, scaled. */
KERNEL sum(WALK_PARAMETERS) {
    DECLARE_SHARED int64_t room[GROUP + FOLD];
    DECLARE_SHARED int used[3]; /* the group's limbs: minus the first, and the end; its specials */
    int64_t limbs[STOW_EXACT_LIMBS];
    int kind = STOW_REAL_SUM;
    ROLLED do {
        total t = {0, 0, 0, 0, STOW_EXACT_LIMBS, 0, 0};
        GLOBAL int64_t *own = results + w.operands[0] + kind * STOW_SUM_WORDS;
        if (THREAD == 0) used[0] = -STOW_EXACT_LIMBS, used[1] = used[2] = 0;
        BARRIER();
        FOR_EACH_PATCH(number, w) {
            const patch p = find_patch(&w, number);
            FOR_EACH_BATCH(l, p) {
                ROLLED for (uint32_t term = 0; term < count_terms(w.type, w.operation); term++) {
                    const values terms = make_terms(l, to, from, w.type, w.operation, term, kind);
                    if (!add_anchored(&t, terms)) add_singly(&t, limbs, terms);
                }
            }
        }
        empty_anchors(&t, limbs);
        ROLLED for (int special = 0; special < STOW_SPECIAL_KINDS; special++) {
            if (t.specials >> special & 1) ATOMIC_ADD(own + STOW_EXACT_LIMBS + special, (int64_t)1);
        }
        ATOMIC_MAX(used, -t.first_limb);
        ATOMIC_MAX(used + 1, t.end_limb);
        ATOMIC_MAX(used + 2, (int)t.specials);
        BARRIER();
        ROLLED for (int limb = -used[0], end = used[1]; limb < end; limb++) {
            gather_limb(limb >= t.first_limb && limb < t.end_limb ? limbs[limb] : 0, room,
                        own + limb);
        }
        const bool may_scale = kind == STOW_REAL_SUM && w.operation == STOW_SUM_SQUARES;
        const bool is_tiny = w.type.bytes == 8 && used[1] <= STOW_TINY_LIMBS;
        kind = !may_scale ? STOW_REAL_SUM
               : used[2]  ? STOW_HUGE_SQUARES
               : is_tiny  ? STOW_TINY_SQUARES
                          : STOW_REAL_SUM;
        BARRIER();
    }
    while (kind != STOW_REAL_SUM)
        ;
}

typedef struct find {
    int64_t key, place;
    uint64_t word;
} find;

STOW_PORTABLE find better(find a, find b) {
    return b.key > a.key || (b.key == a.key && b.place < a.place) ? b : a;
}

STOW_PORTABLE batch make_keys(batch words, batch imaginary, stow_number_type type, stow_goal goal,
                              stow_number_type target) {
    batch keys;
    const bool is_signed = type.kind == STOW_SIGNED, target_is_signed = target.kind == STOW_SIGNED;
    if (is_wide(type) && goal != STOW_LARGEST_MAGNITUDE) {
        IN_BATCH(k) {
            keys.of[k] = goal == STOW_MISFIT ? !stow_holds_integer(target.bytes, target_is_signed,
                                                                   words.of[k], is_signed)
                                             : words.of[k] ^ stow_integer_key_mask(goal, is_signed);
        }
        return keys;
    }
    values v = decode(words, type);
    if (type.parts > 1) v = magnitudes(v, decode(imaginary, type));
    if (goal == STOW_MISFIT) {
        IN_BATCH(k) keys.of[k] = !stow_holds_double(target.bytes, target_is_signed, v.of[k]);
        return keys;
    }
    const uint64_t kept = goal == STOW_LARGEST_MAGNITUDE ? ~STOW_SIGN_BIT : ~(uint64_t)0;
    const uint64_t flipped = goal == STOW_SMALLEST ? STOW_SIGN_BIT : 0;
    IN_BATCH(k)
        keys.of[k] = stow_key_of(stow_bits_double((stow_double_bits(v.of[k]) & kept) ^ flipped));
    return keys;
}

/* The elements are on the `to` side, and the `from` side counts their places. The first of the
 * results is set if there is a misfit, and each group's find follows. */
KERNEL search(WALK_PARAMETERS) {
    DECLARE_SHARED find room[GROUP];
    find best = {(int64_t)STOW_SIGN_BIT, (int64_t)~STOW_SIGN_BIT, 0};
    const stow_number_type type = w.type;
    FOR_EACH_PATCH(number, w) {
        const patch p = find_patch(&w, number);
        FOR_EACH_BATCH(l, p) {
            const batch words = load_batch(to + l.to, l.to_step, l.count, type.bytes);
            batch imaginary = {{0}};
            if (type.parts > 1)
                imaginary = load_batch(to + l.to + type.bytes, l.to_step, l.count, type.bytes);
            const batch keys =
                make_keys(words, imaginary, type, (stow_goal)w.operation, w.other_type);
            IN_BATCH(k) {
                const find here = {(int64_t)keys.of[k], l.from + k * l.from_step, words.of[k]};
                if (k < l.count) best = better(best, here);
            }
        }
    }
    room[THREAD] = best;
    BARRIER();
    if (THREAD < FOLD) {
        ROLLED for (uint32_t i = THREAD; i < GROUP; i += FOLD) best = better(best, room[i]);
        room[THREAD] = best;
    }
    BARRIER();
    if (THREAD == 0) {
        ROLLED for (uint32_t i = 1; i < FOLD; i++) best = better(best, room[i]);
        ((GLOBAL find *)(results + 1))[GROUP_NUMBER] = best;
        if (w.operation == STOW_MISFIT && best.key > 0) ATOMIC_ADD(results, (int64_t)1);
    }
}
