#include "support/property.h"

#include "support/check.h"
#include "support/random.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/common_interface_defs.h>
enum { HUNG_AFTER_SECONDS = 480 }; /* the first case may wait for PoCL's compiler, on every rank */
#else
enum { HUNG_AFTER_SECONDS = 120 };
#endif

enum { MOST_KEPT = 64 };

static uint64_t seed;
static char note[160];
static int note_length;

uint64_t case_seed(void) { return seed; }

static void *kept[MOST_KEPT];
static int kept_count;

void free_after_case(void *memory) {
    assert_that(kept_count < MOST_KEPT, "a case keeps too many buffers");
    kept[kept_count++] = memory;
}

void free_case_memory(void) {
    while (kept_count > 0) free(kept[--kept_count]);
}

static void print_note(void) {
    ssize_t unreportable = write(STDERR_FILENO, note, (size_t)note_length);
    (void)unreportable;
}

static void end_with_note(int signal_number) {
    print_note();
    _exit(128 + signal_number);
}

static uint64_t setting(const char *name, uint64_t otherwise) {
    const char *text = getenv(name);
    return text && *text ? strtoull(text, NULL, 10) : otherwise;
}

/* cmocka then turns failed assertions and crashes alike into SIGABRT. */
static void watch_for_failure(void) {
    setenv("CMOCKA_TEST_ABORT", "1", 1);
    signal(SIGABRT, end_with_note);
    signal(SIGALRM, end_with_note);
#ifdef __SANITIZE_ADDRESS__
    __sanitizer_set_death_callback(print_note);
#endif
}

void check_property(int cases, void (*property)(void)) {
    uint64_t first = setting("STOW_TEST_SEED", 0), count = setting("STOW_TEST_CASES", cases);
    watch_for_failure();
    for (uint64_t n = 0; n < count; n++) {
        seed = first + n;
        note_length = snprintf(note, sizeof note,
                               "\ncase %" PRIu64 " failed; run it alone with "
                               "STOW_TEST_SEED=%" PRIu64 " STOW_TEST_CASES=1\n",
                               n, seed);
        alarm(HUNG_AFTER_SECONDS);
        random_seed(seed);
        property();
        free_case_memory();
    }
    alarm(0);
    note_length = 0;
}
