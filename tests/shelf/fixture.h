/* Every case gets a shelf of its own. A program runs on all ranks or, given --alone, on the NULL
 * team with MPI never initialised. Everything here is collective. */
#ifndef TESTS_SHELF_FIXTURE_H
#define TESTS_SHELF_FIXTURE_H

#include "shelf/stamp.h"
#include "support/crew.h"

#include <stowage/stowage.h>

enum { TEXT_BYTES = 1024, SHELF_PATH_BYTES = 64 };

/* The case must leave no file of its directory open. */
#define SHELF_TEST(name)                                                                           \
    static void name##_body(void);                                                                 \
    TEST(name) { run_case(name##_body); }                                                          \
    static void name##_body(void)

#define RUN_SHELF_TESTS(argc, argv, tests) run_shelf_tests(argc, argv, tests, COUNT_OF(tests))

void run_case(void (*body)(void));
int run_shelf_tests(int argc, char **argv, const struct CMUnitTest *tests, int count);

/* It does not exist when the case begins, but its parent does. */
extern char shelf_path[SHELF_PATH_BYTES];

/* Local. These last until the next call. */
const char *in_shelf(const char *member);
const char *generation_path(int64_t generation);

/* A path in the case's directory, outside the shelf. */
const char *beside_shelf(const char *name);

/* Local. */
void remove_tree(const char *path);

void barrier(void);

/* Runs `part` with `world` standing for its first `ranks` ranks, while the others wait. */
void on_ranks(int ranks, void (*part)(void));

#define KEEPING_ALL ((stow_shelf_options){.keep = STOW_KEEP_ALL})

stow_shelf *open_shelf(void);
stow_shelf *open_with(stow_shelf_options options);

/* Read-only, at that generation or, for 0, the newest that is whole. */
stow_shelf *open_reader(int64_t generation);

/* Row-major int64. */
stow_spec plane(int64_t rows, int64_t columns);

/* The same, with this rank's number of rows. */
stow_spec ragged(int64_t rows, int64_t columns);

stow_array *declare(stow_shelf *shelf, const char *name, stow_spec spec);
stow_shelf_info describe(const stow_shelf *shelf, const char *name);

/* Returns whether it resumed. */
bool restore(stow_shelf *shelf);

stow_array *declare_steady(stow_shelf *shelf, const char *name, stow_spec spec);

/* The first returns while the commit is under way, and the second waits for it. */
void start_commit(stow_shelf *shelf);
stow_commit_info commit_with(stow_shelf *shelf, stow_commit_options options);
stow_commit_info commit(stow_shelf *shelf);
stow_commit_info report_of(const stow_shelf *shelf);

/* Closes the shelf and destroys the arrays. */
#define finish(shelf, ...) finish_run(shelf, (stow_array *[]){__VA_ARGS__, NULL})
void finish_run(stow_shelf *shelf, stow_array **arrays);

/* Whole runs: one that commits a stamped array, and one that checks its stamp. */
void save(const char *name, stow_spec spec, int seed);
void assert_stored(const char *name, int seed);

/* A run that commits `count` times. Each generation has its own number as the stamp of "u", and
 * the stamp STEADY_STAMP in the steady "mesh". */
enum { STEADY_STAMP = 1000 };
void run_series(stow_shelf_options options, int count);

/* Local. */
void assert_same_axis(const stow_axis *got, const stow_axis *wanted);

/* Local. Adds to a list with spaces between, which has room for TEXT_BYTES. */
void append_word(char *text, const char *word);

/* Each is a list with spaces between: the shelf's names, and the directory's members. */
void assert_names(const stow_shelf *shelf, const char *names);
void assert_files(const char *files);

#endif
