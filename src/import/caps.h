/* What import refuses, so that a small file cannot take unbounded time or memory. */
#ifndef STOW_IMPORT_CAPS_H
#define STOW_IMPORT_CAPS_H

enum {
    STOW_MOST_MEMBERS = 1000000, /* of all the groups of a file */
    STOW_DEEPEST_GROUP = 128,
    STOW_LONGEST_MEMBER_PATH = 1024,
    STOW_MOST_LINK_HOPS = 16, /* soft and external links on the way to a dataset */
    STOW_DEEPEST_VIRTUAL_DATASET = 8,
    STOW_MOST_NESTED_SOURCES = 20000, /* of the virtual datasets beneath a virtual dataset */
    STOW_LARGEST_FILTERED_CHUNK = 1 << 30,
    STOW_MOST_MARKERS = 16, /* numbers in missing_value */
};

#endif
