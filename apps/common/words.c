#include "words.h"

#include <errno.h>
#include <stdlib.h>
#include <stowage/shelf.h>
#include <string.h>
#include <sys/stat.h>

bool read_number(char **text, int64_t least, int64_t *number) {
    if (**text < '0' || **text > '9') return false;
    errno = 0;
    *number = strtoll(*text, text, 10);
    return errno == 0 && *number >= least;
}

bool read_count(char *text, int64_t least, int64_t *number) {
    return read_number(&text, least, number) && *text == '\0';
}

bool read_keep(char *text, int64_t *keep) {
    *keep = STOW_KEEP_ALL;
    return strcmp(text, "all") == 0 || read_count(text, 1, keep);
}

static bool names_file(char *text, char *end) {
    struct stat about;
    char kept = *end;
    *end = '\0';
    bool found = stat(text, &about) == 0 && !S_ISDIR(about.st_mode);
    *end = kept;
    return found;
}

static char *end_of_file(char *text) {
    char *end = strchr(text, '\0'), *colon = strrchr(text, ':');
    for (char *at = end; at > text; at--)
        if ((at == end || *at == ':') && names_file(text, at)) return at;
    /* There is no such file, so this only decides what the complaint will name. */
    for (char *at = text; (at = strstr(at, ":/")); at++) colon = at;
    return colon ? colon : end;
}

const char *split_dataset(char *text) {
    char *end = end_of_file(text);
    const char *dataset = end[0] && end[1] ? end + 1 : NULL;
    *end = '\0';
    return dataset;
}
