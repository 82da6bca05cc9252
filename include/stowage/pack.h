/* Packs: ordered maps from keys to lists of arrays, each in one segment. shm.h has the rules for
 * names, lifetimes and failures. An array's rows lie along its axis 0, in either order. */
#ifndef STOWAGE_PACK_H
#define STOWAGE_PACK_H

#include <stowage/shm.h>

#define STOW_MAX_PACK_KEY 255 /* bytes of UTF-8 text, without control characters */
#define STOW_PACK_ALIGNMENT 64

typedef struct stow_pack stow_pack;

/* A key and its list, which may be empty. Give views or forms, not both. */
typedef struct stow_pack_entry {
    const char *key;
    int64_t count;
    const stow_view *views; /* copied in */
    const stow_form *forms; /* left zero, to be filled in place */
    int64_t reserved[4];
} stow_pack_entry;

/* Builds a pack, ready for others to attach. Each array is packed and aligned. */
STOW_CHECKED stow_status stow_pack_create(const char *name, int64_t count,
                                          const stow_pack_entry *entries,
                                          const stow_shm_options *options, stow_pack **out);

/* The same in two steps. Fill its views in between: until then nobody can attach. */
STOW_CHECKED stow_status stow_pack_lay_out(const char *name, int64_t count,
                                           const stow_pack_entry *entries,
                                           const stow_shm_options *options, stow_pack **out);
STOW_CHECKED stow_status stow_pack_ready(stow_pack *pack);

STOW_CHECKED stow_status stow_pack_attach(const char *name, const stow_shm_options *options,
                                          stow_pack **out);

/* Its views become invalid. Packs that were loaded from it live on. */
STOW_API void stow_pack_close(stow_pack *pack);

/* From here to stow_pack_load() the calls are thread-safe, and pointers last as long as the pack.
 */

/* NULL for a loaded pack. */
STOW_API const char *stow_pack_name(const stow_pack *pack);

/* The keys, in the order given. stow_pack_key() gives NULL when `position` is out of range. */
STOW_API int64_t stow_pack_count(const stow_pack *pack);
STOW_API const char *stow_pack_key(const stow_pack *pack, int64_t position);

/* How many arrays a key has; -1 if there is no such key. */
STOW_API int64_t stow_pack_length(const stow_pack *pack, const char *key);

/* pack[key][position], without copying. A negative position counts from the end. */
STOW_CHECKED stow_status stow_pack_view(const stow_pack *pack, const char *key, int64_t position,
                                        stow_view *view);

typedef struct stow_load_options {
    /* A stow_range() of every array's rows, clipped to each, or NULL for all. Arrays of no
     * dimensions come whole. */
    const stow_slice *rows;
    bool copy;       /* into private memory, packed and writable. Default: views of the segment */
    bool sequential; /* a hint that it will be read once, from start to end */
    int64_t reserved[8];
} stow_load_options;

/* Gives a pack with the same keys and no name, which the caller closes. With views, this process
 * stays a user of the segment until then. `options` may be NULL. */
STOW_CHECKED stow_status stow_pack_load(const stow_pack *pack, const stow_load_options *options,
                                        stow_pack **out);

/* Builds a pack whose arrays are those of `sources` joined along their rows, key by key and
 * position by position. Keys and memory orders are the first source's. With `release`, on success
 * each source is closed and set to NULL, and is no longer kept or handed over.
 *
 * STOW_ERR_MISMATCH, naming the key: the keys, the lists' lengths, the dtypes or the shapes beyond
 * axis 0 differ, or an array has no dimensions. After any failure the sources are as they were. */
STOW_CHECKED stow_status stow_pack_merge(const char *name, int64_t count, stow_pack **sources,
                                         bool release, const stow_shm_options *options,
                                         stow_pack **out);

#endif
