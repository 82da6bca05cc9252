#include "base/text.h"

#include <inttypes.h>
#include <stdarg.h>
#include <string.h>
#include <strings.h>
#include <time.h>
#include <utf8proc.h>

enum { NOT_UTF8 = -1, LONGEST_CHARACTER = 4, ESCAPE_WIDTH = sizeof "\\xNN" - 1 };

typedef struct character {
    int32_t point;
    int bytes;
} character;

static character first_character(const char *text) {
    utf8proc_int32_t point = 0;
    const utf8proc_ssize_t bytes = utf8proc_iterate(
        (const utf8proc_uint8_t *)text, (utf8proc_ssize_t)strnlen(text, LONGEST_CHARACTER), &point);
    return bytes > 0 ? (character){point, (int)bytes} : (character){NOT_UTF8, 1};
}

static bool is_printable(character c) {
    return c.point >= 0xa0 || (c.point >= 0x20 && c.point < 0x7f);
}

void put_for_terminal(FILE *to, const char *text) {
    for (character c; *text; text += c.bytes) {
        c = first_character(text);
        if (is_printable(c))
            fwrite(text, 1, (size_t)c.bytes, to);
        else
            for (int i = 0; i < c.bytes; i++) fprintf(to, "\\x%02x", (unsigned char)text[i]);
    }
}

void put_for_json(FILE *to, const char *text) {
    for (character c; *text; text += c.bytes) {
        c = first_character(text);
        if (is_printable(c))
            fwrite(text, 1, (size_t)c.bytes, to);
        else
            fprintf(to, "\\u%04x", c.point == NOT_UTF8 ? 0xfffdU : (unsigned)c.point);
    }
}

void put_for_xml(FILE *to, const char *text) {
    for (; *text; text++) {
        if (strchr("<>&\"'", *text))
            fprintf(to, "&#%d;", *text);
        else
            fputc(*text, to);
    }
}

bool fits_xml(const char *text) {
    for (character c; *text; text += c.bytes) {
        c = first_character(text);
        if (!is_printable(c) || c.point == 0xfffe || c.point == 0xffff) return false;
    }
    return true;
}

int text_width(const char *text) {
    int width = 0;
    for (character c; *text; text += c.bytes) {
        c = first_character(text);
        width += is_printable(c) ? utf8proc_charwidth(c.point) : ESCAPE_WIDTH * c.bytes;
    }
    return width;
}

bool ends_with(const char *text, const char *ending) {
    size_t length = strlen(text), tail = strlen(ending);
    return length >= tail && strcasecmp(text + length - tail, ending) == 0;
}

void extend(phrase *p, const char *format, ...) {
    size_t used = strlen(p->text);
    va_list values;
    va_start(values, format);
    vsnprintf(p->text + used, sizeof p->text - used, format, values);
    va_end(values);
}

phrase size_text(int64_t bytes) {
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    double size = (double)bytes;
    int unit = 0;
    for (; size >= 1023.95; unit++) size /= 1024;
    phrase out = {""};
    extend(&out, "%.*f %s", unit > 0, size, units[unit]);
    return out;
}

phrase tuple_text(int count, const int64_t *numbers) {
    phrase out = {"("};
    for (int i = 0; i < count; i++) extend(&out, "%s%" PRId64, i ? ", " : "", numbers[i]);
    extend(&out, ")");
    return out;
}

phrase date_text(int64_t seconds) {
    phrase out = {""};
    struct tm parts;
    if (gmtime_r(&(time_t){seconds}, &parts))
        strftime(out.text, sizeof out.text, "%Y-%m-%dT%H:%M:%SZ", &parts);
    return out;
}
