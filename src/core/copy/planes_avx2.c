#include "core/base/cpu.h"
#include "core/copy/planes.h"

#include <immintrin.h>
#include <string.h>

enum {
    LINE = 64,
    SHORTEST_STREAMED_RUN = 256,
    LONGEST_INLINE_RUN = 4096, /* beyond this the C library's memcpy is as good */
    FETCH_AHEAD = 1024,
    TILE_ROWS = 64,
    TILE_LINES_AHEAD =
        8, /* more would crowd one set of the cache, if the pitch is a power of two */
    TILE_ROW_BYTES = 1024,
    TILE_PITCH = TILE_ROW_BYTES + LINE, /* padded, so that a column spreads over the cache's sets */
};

STOW_INLINE __m256i load(const char *from) { return _mm256_loadu_si256((const void *)from); }
STOW_INLINE void store(char *to, __m256i value) { _mm256_storeu_si256((void *)to, value); }

/* Only whole cache lines are streamed: part of one would cost a trip to memory of its own. */
STOW_INLINE void stream_run(char *to, const char *from, int64_t bytes) {
    int64_t at = (int64_t)(-(uintptr_t)to % LINE);
    if (at > 0) memcpy(to, from, (size_t)at);
    for (; at + LINE <= bytes; at += LINE) {
        _mm256_stream_si256((void *)(to + at), load(from + at));
        _mm256_stream_si256((void *)(to + at + 32), load(from + at + 32));
    }
    if (at < bytes) memcpy(to + at, from + at, (size_t)(bytes - at));
}

/* Fetches the lines that lie `ahead` of those that it copies, which is harmless past the end. */
STOW_INLINE void copy_fetching(char *to, const char *from, int64_t bytes, stow_loop ahead) {
    int64_t at = 0;
    for (; at + LINE <= bytes; at += LINE) {
        __builtin_prefetch(stow_beyond(from, at + ahead.from));
        stow_claim_line(stow_beyond(to, at + ahead.to));
        store(to + at, load(from + at));
        store(to + at + 32, load(from + at + 32));
    }
    if (at < bytes) memcpy(to + at, from + at, (size_t)(bytes - at));
}

STOW_INLINE void copy_run(char *to, const char *from, int64_t bytes, bool streaming) {
    if (streaming && bytes >= SHORTEST_STREAMED_RUN) {
        stream_run(to, from, bytes);
    } else if (bytes < 32 || bytes > LONGEST_INLINE_RUN) {
        memcpy(to, from, (size_t)bytes);
    } else {
        for (int64_t at = 0; at < bytes - 32; at += 32) store(to + at, load(from + at));
        store(to + bytes - 32, load(from + bytes - 32));
    }
}

/* How a plane's runs are fetched ahead. */
typedef struct fetching {
    int64_t runs; /* of each row of the plane: those that have something ahead of them */
    stow_loop ahead;
} fetching;

/* The CPU's own prefetcher has hardly started when a short run is over. */
static fetching choose_fetching(const stow_plane *p) {
    const bool is_long = p->run > LONGEST_INLINE_RUN;
    if (p->streaming ? stow_use_streaming_stores() : is_long || !stow_plane_is_wide(p))
        return (fetching){0};
    if (p->run < LINE) return (fetching){0};
    if (is_long) return (fetching){p->inner.count, {.to = FETCH_AHEAD, .from = FETCH_AHEAD}};
    const int64_t runs = stow_divide_up(FETCH_AHEAD, p->run);
    return (fetching){p->inner.count - runs,
                      {.to = runs * p->inner.to, .from = runs * p->inner.from}};
}

STOW_INLINE void copy_piece(char *to, const char *from, int64_t bytes, const stow_loop *ahead,
                            bool streaming) {
    if (ahead)
        copy_fetching(to, from, bytes, *ahead);
    else
        copy_run(to, from, bytes, streaming);
}

/* The pieces end on cache lines of the destination. */
static void stream_run_while_hashing(char *to, const char *from, int64_t bytes, stow_hasher *hasher,
                                     const stow_loop *ahead) {
    for (int64_t at = 0, piece; at < bytes; at += piece) {
        piece = STOW_HASHER_STRIDE + (int64_t)(-(uintptr_t)(to + at) % LINE);
        piece = stow_min64(piece, bytes - at);
        stow_hasher_advance(hasher, piece);
        copy_piece(to + at, from + at, piece, ahead, true);
    }
}

void stow_copy_runs_avx2(const stow_plane *plane, char *to, const char *from) {
    const stow_plane p = *plane;
    const fetching f = choose_fetching(&p);
    for (int64_t i = 0; i < p.outer.count; i++) {
        for (int64_t j = 0; j < p.inner.count; j++) {
            char *to_run = to + i * p.outer.to + j * p.inner.to;
            const char *from_run = from + i * p.outer.from + j * p.inner.from;
            const stow_loop *ahead = j < f.runs ? &f.ahead : NULL;
            if (p.streaming && p.hasher)
                stream_run_while_hashing(to_run, from_run, p.run, p.hasher, ahead);
            else
                copy_piece(to_run, from_run, p.run, ahead, p.streaming);
        }
    }
    if (p.streaming) _mm_sfence();
}

/* Half a vector from each of two source lines; this saves the shuffles across halves. */
STOW_INLINE __m256i load_halves(const char *low, const char *high) {
    return _mm256_inserti128_si256(_mm256_castsi128_si256(_mm_loadu_si128((const void *)low)),
                                   _mm_loadu_si128((const void *)high), 1);
}

/* Turns 16 bytes of each of 4 source lines into 2 rows of the tile. */
STOW_INLINE void turn_8_byte_items(char *tile, const char *from, int64_t pitch) {
    __m256i a = load_halves(from, from + 2 * pitch),
            b = load_halves(from + pitch, from + 3 * pitch);
    store(tile, _mm256_unpacklo_epi64(a, b));
    store(tile + TILE_PITCH, _mm256_unpackhi_epi64(a, b));
}

/* Turns 16 bytes of each of 8 source lines into 4 rows of the tile. */
STOW_INLINE void turn_4_byte_items(char *tile, const char *from, int64_t pitch) {
    __m256i line[4];
    for (int i = 0; i < 4; i++) line[i] = load_halves(from + i * pitch, from + (i + 4) * pitch);
    __m256i low01 = _mm256_unpacklo_epi32(line[0], line[1]);
    __m256i low23 = _mm256_unpacklo_epi32(line[2], line[3]);
    __m256i high01 = _mm256_unpackhi_epi32(line[0], line[1]);
    __m256i high23 = _mm256_unpackhi_epi32(line[2], line[3]);
    store(tile, _mm256_unpacklo_epi64(low01, low23));
    store(tile + TILE_PITCH, _mm256_unpackhi_epi64(low01, low23));
    store(tile + 2 * TILE_PITCH, _mm256_unpacklo_epi64(high01, high23));
    store(tile + 3 * TILE_PITCH, _mm256_unpackhi_epi64(high01, high23));
}

/* Fetches a source line of this tile or, past its last, of the one below. */
STOW_INLINE void fetch_line(const char *from, int64_t pitch, int64_t line, int64_t columns,
                            int64_t bytes) {
    const int64_t start = line < columns ? line * pitch : (line - columns) * pitch + bytes;
    for (int64_t at = 0; at < bytes; at += LINE)
        __builtin_prefetch(stow_beyond(from, start + at), 0, 2);
}

/* `rows` is a multiple of 16 / size and `columns` one of 32 / size. */
STOW_INLINE void fill_tile(char *tile, const char *from, int64_t pitch, int64_t rows,
                           int64_t columns, int64_t size, bool fetches) {
    const int64_t lines = 32 / size;
    for (int64_t j = 0; j < columns; j += lines) {
        for (int64_t k = 0; k < lines && fetches; k++)
            fetch_line(from, pitch, j + k + TILE_LINES_AHEAD, columns, rows * size);
        for (int64_t i = 0; i < rows; i += 16 / size) {
            char *corner = tile + i * TILE_PITCH + j * size;
            if (size == 8)
                turn_8_byte_items(corner, from + j * pitch + i * size, pitch);
            else
                turn_4_byte_items(corner, from + j * pitch + i * size, pitch);
        }
    }
}

STOW_INLINE void transpose_blocks(const stow_plane p, char *to, const char *from, int64_t size) {
    _Alignas(LINE) char tile[TILE_ROWS * TILE_PITCH];
    const bool fetches = stow_plane_is_wide(&p);
    for (int64_t j = 0; j < p.inner.count; j += TILE_ROW_BYTES / size) {
        int64_t columns = stow_min64(TILE_ROW_BYTES / size, p.inner.count - j);
        for (int64_t i = 0; i < p.outer.count; i += TILE_ROWS) {
            int64_t rows = stow_min64(TILE_ROWS, p.outer.count - i);
            fill_tile(tile, from + j * p.inner.from + i * size, p.inner.from, rows, columns, size,
                      fetches);
            for (int64_t r = 0; r < rows; r++)
                copy_run(to + (i + r) * p.outer.to + j * size, tile + r * TILE_PITCH,
                         columns * size, p.streaming);
        }
    }
    if (p.streaming) _mm_sfence();
}

void stow_transpose_avx2(const stow_plane *plane, char *to, const char *from) {
    stow_plane blocks = *plane, right = *plane, below = *plane;
    right.inner.count = plane->inner.count % (32 / plane->run);
    below.outer.count = plane->outer.count % (16 / plane->run);
    blocks.inner.count -= right.inner.count;
    blocks.outer.count -= below.outer.count;
    right.outer.count = blocks.outer.count;
    if (plane->run == 8)
        transpose_blocks(blocks, to, from, 8);
    else
        transpose_blocks(blocks, to, from, 4);
    if (right.inner.count > 0)
        stow_transpose(&right, to + blocks.inner.count * plane->inner.to,
                       from + blocks.inner.count * plane->inner.from);
    if (below.outer.count > 0)
        stow_transpose(&below, to + blocks.outer.count * plane->outer.to,
                       from + blocks.outer.count * plane->outer.from);
}
