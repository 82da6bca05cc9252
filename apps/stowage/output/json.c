#include "output/json.h"

#include "base/element.h"
#include "base/text.h"

#include <math.h>
#include <string.h>

enum { DEEPEST = 16 };

static char closers[DEEPEST]; /* of the open objects and lists */
static int depth;
static bool has_members; /* the innermost of them */

static void open_container(const char *brackets) {
    putchar(brackets[0]);
    closers[depth++] = brackets[1];
    has_members = false;
}

static void put_string(const char *text) {
    putchar('"');
    put_for_json(stdout, text);
    putchar('"');
}

static void begin_member(const char *key) {
    if (depth == 0) open_container("{}");
    if (has_members) fputs(", ", stdout);
    has_members = true;
    if (!key) return;
    put_string(key);
    fputs(": ", stdout);
}

static void put_member(const char *key, const char *literal) {
    begin_member(key);
    fputs(literal, stdout);
}

void json_begin_object(const char *key) {
    begin_member(key);
    open_container("{}");
}

void json_begin_list(const char *key) {
    begin_member(key);
    open_container("[]");
}

void json_end(void) {
    putchar(closers[--depth]);
    has_members = true;
}

void json_null(const char *key) { put_member(key, "null"); }

void json_bool(const char *key, bool value) { put_member(key, value ? "true" : "false"); }

void json_integer(const char *key, int64_t value) { json_number(key, (long double)value, true); }

void json_integers(const char *key, int count, const int64_t *values) {
    json_begin_list(key);
    for (int i = 0; i < count; i++) json_integer(NULL, values[i]);
    json_end();
}

void json_text(const char *key, const char *text) {
    put_member(key, text ? "" : "null");
    if (text) put_string(text);
}

void json_real(const char *key, double value) {
    if (!isfinite(value)) {
        json_text(key, isnan(value) ? "NaN" : value > 0 ? "Infinity" : "-Infinity");
        return;
    }
    /* Readers that tell integers from reals would lose the sign of -0. */
    phrase digits = number_text(value, STOW_F64);
    if (!strpbrk(digits.text, ".e")) extend(&digits, ".0");
    put_member(key, digits.text);
}

void json_number(const char *key, long double value, bool is_integer) {
    if (is_integer)
        put_member(key, number_text(value, STOW_I64).text);
    else
        json_real(key, (double)value);
}

void json_optional(const char *key, bool is_there, long double value, bool is_integer) {
    if (is_there)
        json_number(key, value, is_integer);
    else
        json_null(key);
}

void json_element(const char *key, stow_dtype dtype, const void *element) {
    if (dtype == STOW_OPAQUE) {
        json_null(key);
    } else if (dtype == STOW_BOOL) {
        json_bool(key, real_part(dtype, element) != 0);
    } else if (is_complex(dtype)) {
        json_begin_object(key);
        json_real("real", (double)real_part(dtype, element));
        json_real("imag", (double)imaginary_part(dtype, element));
        json_end();
    } else {
        json_number(key, real_part(dtype, element), is_integral(dtype));
    }
}

void json_finish(const char *error) {
    if (depth == 0) open_container("{}");
    while (depth > 1) json_end();
    if (error) json_text("error", error);
    json_end();
    putchar('\n');
}
