#include "base/text.h"

#include <inttypes.h>
#include <stdarg.h>
#include <string.h>
#include <strings.h>
#include <time.h>

enum { NOT_UTF8 = -1 };

typedef struct character {
    int32_t point;
    int bytes;
} character;

static character first_character(const char *text) {
    const unsigned char *byte = (const unsigned char *)text;
    const character invalid = {NOT_UTF8, 1};
    if (*byte < 0x80) return (character){*byte, 1};
    if (*byte < 0xc2 || *byte > 0xf4) return invalid;
    character c = {.bytes = 2 + (*byte >= 0xe0) + (*byte >= 0xf0)};
    c.point = *byte & 0x7f >> c.bytes;
    for (int i = 1; i < c.bytes; i++) {
        if (byte[i] >> 6 != 2) return invalid;
        c.point = c.point << 6 | (byte[i] & 0x3f);
    }
    bool is_overlong = c.bytes > 2 && c.point < (c.bytes == 3 ? 0x800 : 0x10000);
    return is_overlong || c.point > 0x10ffff || c.point >> 11 == 0xd800 >> 11 ? invalid : c;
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
        if (c.point == '"' || c.point == '\\') fputc('\\', to);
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
    for (; *text; text += first_character(text).bytes) width++;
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
