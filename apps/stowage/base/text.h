/* Making arbitrary bytes fit for a terminal, for JSON and for XML; and short texts for numbers. */
#ifndef COMMAND_TEXT_H
#define COMMAND_TEXT_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* Control characters and bytes that are not UTF-8 become \xNN. */
void put_for_terminal(FILE *to, const char *text);

/* For finished JSON, in whose strings json-c leaves some control characters and any bytes that are
 * not UTF-8. The first become escapes, and each of the others U+FFFD. */
void put_for_json(FILE *to, const char *text);

/* XML has no way to write some characters, so the text must pass fits_xml(). */
void put_for_xml(FILE *to, const char *text);
bool fits_xml(const char *text);

/* The columns that put_for_terminal() fills, whatever the locale. */
int text_width(const char *text);

/* Ignoring case. */
bool ends_with(const char *text, const char *ending);

/* Returned by value, so that a call can be an argument of printf(): size_text(n).text */
typedef struct phrase {
    char text[512];
} phrase;

__attribute__((format(printf, 2, 3))) void extend(phrase *p, const char *format, ...);

phrase size_text(int64_t bytes);                      /* 1.5 MiB */
phrase tuple_text(int count, const int64_t *numbers); /* (3, 4) */
phrase date_text(int64_t seconds);                    /* since 1970, as 2026-12-25T08:47:44Z */

#endif
