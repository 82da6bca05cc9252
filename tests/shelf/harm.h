/* Damaging a shelf, and hearing what the library says about it. */
#ifndef TESTS_SHELF_HARM_H
#define TESTS_SHELF_HARM_H

#include <stowage/shelf.h>

#define CHECKSUM_TABLE "/.stowage/checksums"

/* Local. */
int64_t file_bytes(int64_t generation);
int64_t dataset_offset(int64_t generation, const char *dataset);
int64_t offset_of_text(int64_t generation, const char *text);

/* Collective; rank 0 acts. */
void flip_bit(int64_t generation, int64_t offset, int bit);
void damage_data(int64_t generation, const char *dataset, int64_t byte);
void damage_metadata(int64_t generation);
void truncate_generation(int64_t generation, int64_t bytes);
void set_format_version(int64_t generation, int64_t version);

/* Collective. A commit during which the limited ranks cannot write beyond `most_bytes`. */
stow_status commit_with_limit(stow_shelf *shelf, bool is_limited, int64_t most_bytes);

/* Local. Gives what went to stderr between the two calls, until the next pair. */
void start_listening(void);
const char *stop_listening(void);

#endif
