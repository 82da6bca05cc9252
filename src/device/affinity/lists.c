/* Lists of CPUs and of devices, as people write them. */
#include "core/base/text.h"
#include "device/affinity/plan.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define DIGITS "0123456789"

enum { MOST_DIGITS = 6 };

int stow_list_length(const char *list) {
    int length = 1;
    for (; (list = strchr(list, ';')); list++) length++;
    return length;
}

char *stow_list_item(const char *list, int index, bool repeats) {
    int length = stow_list_length(list);
    if (index >= length && !repeats) return strdup("");
    for (index %= length; index > 0; index--) list += strcspn(list, ";") + 1;
    return strndup(list, strcspn(list, ";"));
}

static bool take_number(const char **at, int *number) {
    *at += strspn(*at, " ");
    size_t digits = strspn(*at, DIGITS);
    if (digits == 0 || digits > MOST_DIGITS) return false;
    *number = (int)strtol(*at, NULL, 10);
    *at += digits + strspn(*at + digits, " ");
    return true;
}

/* hwloc's own reader passes over what it does not understand. */
stow_status stow_parse_cpus(const char *text, hwloc_bitmap_t cpus) {
    hwloc_bitmap_zero(cpus);
    for (const char *at = text; *at; at += *at == ',') {
        int first = 0, last = 0;
        bool is_valid = take_number(&at, &first);
        last = first;
        if (is_valid && *at == '-') is_valid = (at++, take_number(&at, &last)) && last >= first;
        if (!is_valid || (*at && *at != ','))
            return STOW_FAIL(STOW_ERR_ARGUMENT, "\"%s\" is not a set of CPUs such as 0-7,64-71",
                             stow_printable(text).text);
        if (hwloc_bitmap_set_range(cpus, (unsigned)first, last) != 0) return STOW_NO_MEMORY();
    }
    return STOW_OK;
}

/* A PCI id may lack its domain, or have nvidia-smi's eight digits for it. */
static bool is_called(const stow_accelerator *a, int number, const char *word) {
    const char *pci = a->id.pci, *at = word;
    int given = -1;
    if (strncasecmp(word, "GPU-", 4) == 0 || strncasecmp(word, "MIG-", 4) == 0)
        return word[4] && strncasecmp(a->id.uuid, word + 4, strlen(word + 4)) == 0;
    if (!strchr(word, ':')) return take_number(&at, &given) && !*at && given == number;
    if (strncmp(word, "0000", 4) == 0 && strcspn(word, ":") == 8) word += 4;
    return strcasecmp(pci, word) == 0 ||
           (strncmp(pci, "0000:", 5) == 0 && strcasecmp(pci + 5, word) == 0);
}

stow_selection stow_devices_called(const stow_affinity *plan, const stow_selection *among,
                                   const char *word) {
    stow_selection called = {0};
    for (int i = 0; i < among->count; i++)
        if (is_called(&plan->accelerators[among->members[i]], i, word))
            called.members[called.count++] = among->members[i];
    return called;
}

stow_status stow_parse_devices(const stow_affinity *plan, const stow_selection *among,
                               const char *text, stow_selection *named) {
    named->count = 0;
    for (const char *at = text; *(at += strspn(at, " ")); at += *at == ',') {
        char word[64];
        size_t length = strcspn(at, ", ");
        snprintf(word, sizeof word, "%.*s", (int)(length < sizeof word ? length : sizeof word), at);
        at += length + strspn(at + length, " ");
        stow_selection called = stow_devices_called(plan, among, word);
        if (called.count == 0)
            return STOW_FAIL(STOW_ERR_NOT_FOUND,
                             "\"%s\" is none of the %d devices that can be seen",
                             stow_printable(word).text, among->count);
        for (int i = 0; i < called.count; i++)
            if (!stow_selection_has(named, called.members[i]))
                named->members[named->count++] = called.members[i];
    }
    return STOW_OK;
}
