/* Damaging a shelf, and hearing what the library says about it. */
#ifndef TESTS_SHELF_HARM_H
#define TESTS_SHELF_HARM_H

#include <stowage/shelf.h>

#define CHECKSUM_TABLE "/.stowage/checksums"

enum { BLOCK_BYTES = 262144, INSIDE_SUPERBLOCK = 20 };

/* Local. */
int64_t bytes_in(const char *path);
int64_t offset_in(const char *path, const char *dataset);
int64_t file_bytes(int64_t generation);
int64_t dataset_offset(int64_t generation, const char *dataset);
int64_t offset_of_text(int64_t generation, const char *text);

/* Collective; rank 0 acts. Data is damaged in whichever file it lies. */
void flip_bit_in(const char *path, int64_t offset, int bit);
void truncate_file(const char *path, int64_t bytes);
void delete_file(const char *path);
void flip_bit(int64_t generation, int64_t offset, int bit);
void damage_data(int64_t generation, const char *dataset, int64_t byte);
void damage_metadata(int64_t generation);
void truncate_generation(int64_t generation, int64_t bytes);
void set_format_version(int64_t generation, int64_t version);

/* Local. This rank cannot write beyond `most_bytes` of any file until the limit is lifted. */
void limit_files(int64_t most_bytes);
void lift_limit(void);

/* Collective. A commit during which the limited ranks cannot write beyond `most_bytes`. */
stow_status commit_with_limit(stow_shelf *shelf, bool is_limited, int64_t most_bytes);

/* Local. Gives what went to stderr between the two calls, until the next pair. */
void start_listening(void);
const char *stop_listening(void);

/* Local. Rank 0 heard a warning with these words, and the others nothing. */
void assert_one_rank_warned(const char *heard, const char *words);

#endif
