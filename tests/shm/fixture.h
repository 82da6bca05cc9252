/* What the tests of segments share. All of it works in the directory of the SHM_TEST. */
#ifndef TESTS_SHM_FIXTURE_H
#define TESTS_SHM_FIXTURE_H

#include "support/peer.h"

#include <stowage/named.h>
#include <stowage/pack.h>

#define WITH(...) (&(stow_shm_options){__VA_ARGS__})
#define KEPT WITH(.lifetime = STOW_UNTIL_REMOVED)
#define HANDED_OVER WITH(.lifetime = STOW_UNTIL_TAKEN)

/* A marked segment has one number, which is not 0, in each of its words. */
enum { MARKED_WORDS = 1500, MARKED_BYTES = 8 * MARKED_WORDS };

void put_mark(void *data, int64_t mark);
int64_t mark_of(const void *data);

stow_segment *create_marked(const char *name, int64_t mark, const stow_shm_options *options);

/* Attaches, and closes again. */
int64_t read_mark(const char *name, const stow_shm_options *options);

/* Each closes what it gets, and after a failure asserts that it got NULL. */
stow_status try_creating(const char *name, const stow_shm_options *options);
stow_status try_attaching(const char *name, const stow_shm_options *options);

stow_shm_info info_of(const char *name);
#define assert_state(name, wanted) assert_int_equal(info_of(name).state, wanted)

/* A segment's file. Writing makes a new one, on which nobody has a lock. */
typedef struct image {
    unsigned char bytes[4096 + MARKED_BYTES];
    size_t size;
} image;

image read_image(const char *name);
void write_image(const char *name, const image *contents);

/* The same bytes as a killed creator leaves, without the cost of a process. */
image image_of_leftover(const char *name);

int count_descriptors(void);
int count_shm_mappings(void);

#endif
