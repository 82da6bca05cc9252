#include "core/base/text.h"

#include <stdio.h>
#include <string.h>

/* Returns the code point and moves past it, or returns -1. */
static int32_t next_code_point(const unsigned char **text) {
    static const int32_t least[] = {0, 0x80, 0x800, 0x10000};
    int32_t point = *(*text)++;
    if (point < 0x80) return point;
    if (point < 0xc0 || point >= 0xf8) return -1;
    int more = point >= 0xf0 ? 3 : point >= 0xe0 ? 2 : 1;
    point &= 0x3f >> more;
    for (int i = 0; i < more; i++) {
        if ((**text & 0xc0) != 0x80) return -1;
        point = point << 6 | (*(*text)++ & 0x3f);
    }
    bool is_surrogate = point >= 0xd800 && point < 0xe000;
    return point < least[more] || point > 0x10ffff || is_surrogate ? -1 : point;
}

static bool is_control(int32_t point) { return point < 0x20 || (point >= 0x7f && point < 0xa0); }

static bool is_text(const char *text, bool controls_too) {
    for (const unsigned char *at = (const unsigned char *)text; *at;) {
        int32_t point = next_code_point(&at);
        if (point < 0 || (is_control(point) && !controls_too)) return false;
    }
    return true;
}

stow_text stow_printable(const char *text) {
    stow_text out;
    snprintf(out.text, sizeof out.text, "%s", text);
    for (char *at = out.text; *at;) {
        const unsigned char *next = (const unsigned char *)at;
        int32_t point = next_code_point(&next);
        size_t bytes = (size_t)((const char *)next - at);
        if (point < 0 || is_control(point)) memset(at, '?', bytes);
        at += bytes;
    }
    return out;
}

bool stow_is_utf8(const char *text) { return is_text(text, true); }

bool stow_is_printable(const char *text) { return text && is_text(text, false); }

/* The label is not quoted until it is known to be fit for a terminal. */
stow_status stow_check_label(const char *label, const char *what, size_t limit) {
    if (!label) return STOW_FAIL(STOW_ERR_ARGUMENT, "the %s is NULL", what);
    if (!*label) return STOW_FAIL(STOW_ERR_ARGUMENT, "the %s is empty", what);
    if (!stow_is_printable(label))
        return STOW_FAIL(STOW_ERR_ARGUMENT, "a %s must be UTF-8 text without control characters",
                         what);
    if (strlen(label) > limit)
        return STOW_FAIL(STOW_ERR_ARGUMENT, "the %s has %zu bytes; the limit is %zu", what,
                         strlen(label), limit);
    return STOW_OK;
}
