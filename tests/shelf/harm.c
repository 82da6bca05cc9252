#include "shelf/harm.h"

#include "shelf/fixture.h"
#include "shelf/survey.h"

#include <fcntl.h>
#include <hdf5.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

int64_t bytes_in(const char *path) {
    struct stat info;
    assert_int_equal(stat(path, &info), 0);
    return info.st_size;
}

int64_t file_bytes(int64_t generation) { return bytes_in(generation_path(generation)); }

int64_t offset_in(const char *path, const char *dataset) {
    hid_t file = H5Fopen(path, H5F_ACC_RDONLY, H5P_DEFAULT);
    hid_t handle = H5Dopen2(file, dataset, H5P_DEFAULT);
    int64_t offset = (int64_t)H5Dget_offset(handle);
    assert_that(offset > 0, "cannot find %s", dataset);
    H5Dclose(handle);
    H5Fclose(file);
    return offset;
}

int64_t dataset_offset(int64_t generation, const char *dataset) {
    return offset_in(generation_path(generation), dataset);
}

int64_t offset_of_text(int64_t generation, const char *text) {
    int64_t bytes = file_bytes(generation);
    char *contents = allocate(bytes);
    int file = open(generation_path(generation), O_RDONLY);
    assert_int_equal(read(file, contents, (size_t)bytes), bytes);
    close(file);
    const char *found = memmem(contents, (size_t)bytes, text, strlen(text));
    int64_t offset = found ? found - contents : -1;
    free(contents);
    assert_that(offset >= 0, "cannot find \"%s\"", text);
    return offset;
}

void flip_bit_in(const char *path, int64_t offset, int bit) {
    barrier();
    if (world.rank == 0) {
        uint8_t byte = 0;
        int file = open(path, O_RDWR);
        assert_int_equal(pread(file, &byte, 1, offset), 1);
        byte ^= 1U << bit;
        assert_int_equal(pwrite(file, &byte, 1, offset), 1);
        close(file);
    }
    barrier();
}

void flip_bit(int64_t generation, int64_t offset, int bit) {
    flip_bit_in(generation_path(generation), offset, bit);
}

void damage_data(int64_t generation, const char *dataset, int64_t byte) {
    pathname file = file_of(generation, dataset);
    flip_bit_in(file.text, world.rank == 0 ? offset_in(file.text, dataset) + byte : 0, 3);
}

void damage_metadata(int64_t generation) { flip_bit(generation, INSIDE_SUPERBLOCK, 0); }

void truncate_file(const char *path, int64_t bytes) {
    barrier();
    if (world.rank == 0) assert_int_equal(truncate(path, bytes), 0);
    barrier();
}

void truncate_generation(int64_t generation, int64_t bytes) {
    truncate_file(generation_path(generation), bytes);
}

void delete_file(const char *path) {
    barrier();
    if (world.rank == 0) assert_int_equal(unlink(path), 0);
    barrier();
}

void set_format_version(int64_t generation, int64_t version) {
    barrier();
    if (world.rank == 0) {
        hid_t file = H5Fopen(generation_path(generation), H5F_ACC_RDWR, H5P_DEFAULT);
        hid_t group = H5Gopen2(file, "/.stowage", H5P_DEFAULT);
        hid_t attribute = H5Aopen(group, "format", H5P_DEFAULT);
        assert_true(H5Awrite(attribute, H5T_NATIVE_INT64, &version) >= 0);
        H5Aclose(attribute);
        H5Gclose(group);
        H5Fclose(file);
    }
    barrier();
}

void limit_files(int64_t most_bytes) {
    struct rlimit limit;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &limit), 0);
    signal(SIGXFSZ, SIG_IGN);
    limit.rlim_cur = most_bytes < 0 ? limit.rlim_max : (rlim_t)most_bytes;
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &limit), 0);
}

void lift_limit(void) { limit_files(-1); }

stow_status commit_with_limit(stow_shelf *shelf, bool is_limited, int64_t most_bytes) {
    if (is_limited) limit_files(most_bytes);
    stow_status status = stow_shelf_commit(shelf);
    lift_limit();
    return status;
}

static int real_stderr;

void start_listening(void) {
    int recording = memfd_create("stderr", 0);
    real_stderr = dup(STDERR_FILENO);
    assert_int_equal(dup2(recording, STDERR_FILENO), STDERR_FILENO);
    close(recording);
}

const char *stop_listening(void) {
    static char heard[4096];
    ssize_t bytes = pread(STDERR_FILENO, heard, sizeof heard - 1, 0);
    dup2(real_stderr, STDERR_FILENO);
    close(real_stderr);
    assert_that(bytes >= 0, "cannot read the recording of stderr");
    heard[bytes] = '\0';
    return heard;
}

void assert_one_rank_warned(const char *heard, const char *words) {
    if (world.rank == 0)
        assert_that(strstr(heard, "warning") && strstr(heard, words), "no \"%s\" in \"%s\"", words,
                    heard);
    else
        assert_string_equal(heard, "");
}
