#include "shm/fixture.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

void put_mark(void *data, int64_t mark) {
    for (int i = 0; i < MARKED_WORDS; i++) ((int64_t *)data)[i] = mark;
}

int64_t mark_of(const void *data) {
    const int64_t *words = data;
    for (int i = 0; i < MARKED_WORDS; i++)
        assert_that(words[i] && words[i] == words[0], "word %d is %" PRId64, i, words[i]);
    return words[0];
}

stow_segment *create_marked(const char *name, int64_t mark, const stow_shm_options *options) {
    stow_segment *segment = NULL;
    assert_ok(stow_segment_create(name, MARKED_BYTES, options, &segment));
    put_mark(stow_segment_data(segment), mark);
    assert_ok(stow_segment_ready(segment));
    return segment;
}

int64_t read_mark(const char *name, const stow_shm_options *options) {
    stow_segment *segment = NULL;
    assert_ok(stow_segment_attach(name, options, &segment));
    assert_int_equal(stow_segment_bytes(segment), MARKED_BYTES);
    int64_t mark = mark_of(stow_segment_data(segment));
    stow_segment_close(segment);
    return mark;
}

static stow_status close_again(stow_status status, stow_segment *segment) {
    assert_true((status == STOW_OK) == (segment != NULL));
    stow_segment_close(segment);
    return status;
}

stow_status try_creating(const char *name, const stow_shm_options *options) {
    stow_segment *segment = (stow_segment *)&segment;
    stow_status status = stow_segment_create(name, MARKED_BYTES, options, &segment);
    return close_again(status, segment);
}

stow_status try_attaching(const char *name, const stow_shm_options *options) {
    stow_segment *segment = (stow_segment *)&segment;
    stow_status status = stow_segment_attach(name, options, &segment);
    return close_again(status, segment);
}

stow_shm_info info_of(const char *name) {
    stow_shm_info info;
    assert_ok(stow_shm_describe(name, NULL, &info));
    return info;
}

image read_image(const char *name) {
    image contents;
    int file = open(shm_file(name), O_RDONLY);
    ssize_t size = read(file, contents.bytes, sizeof contents.bytes);
    assert_system(size >= 0 && close(file) == 0);
    contents.size = (size_t)size;
    return contents;
}

void write_image(const char *name, const image *contents) {
    unlink(shm_file(name));
    int file = open(shm_file(name), O_WRONLY | O_CREAT | O_EXCL, 0600);
    assert_system(write(file, contents->bytes, contents->size) == (ssize_t)contents->size);
    close(file);
}

image image_of_leftover(const char *name) {
    stow_segment *segment = create_marked(name, -1, NULL);
    image contents = read_image(name);
    stow_segment_close(segment);
    return contents;
}

int count_descriptors(void) {
    DIR *listing = opendir("/proc/self/fd");
    assert_system(listing);
    int count = 0;
    while (readdir(listing)) count++;
    closedir(listing);
    return count;
}

int count_shm_mappings(void) {
    FILE *maps = fopen("/proc/self/maps", "re");
    assert_system(maps);
    int count = 0;
    for (char line[1024]; fgets(line, sizeof line, maps);) count += !!strstr(line, shm_directory());
    fclose(maps);
    return count;
}
