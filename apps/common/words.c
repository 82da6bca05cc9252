#include "words.h"

#include <stowage/settings.h>
#include <string.h>
#include <sys/stat.h>

bool read_count(const char *text, int64_t least, int64_t *number) {
    return stow_count_parse("the number", text, number) == STOW_OK && *number >= least;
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
