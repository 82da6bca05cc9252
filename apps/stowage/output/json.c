#include "output/json.h"

#include "base/allocate.h"
#include "base/element.h"
#include "base/text.h"

#include <json-c/json.h>
#include <math.h>
#include <string.h>

enum { DEEPEST = 16 };

/* The objects and lists that have begun and not ended. The first owns the others. */
static json_object *unfinished[DEEPEST];
static int depth;

static json_object *innermost(void) {
    if (depth == 0) unfinished[depth++] = unless_null(json_object_new_object());
    return unfinished[depth - 1];
}

/* To json-c, a NULL value is null. */
static void add(const char *key, json_object *value) {
    const int failed = key ? json_object_object_add(innermost(), key, value)
                           : json_object_array_add(innermost(), value);
    if (failed) unless_null(NULL);
}

static void begin(const char *key, json_object *container) {
    add(key, unless_null(container));
    unfinished[depth++] = container;
}

/* It lasts as long as the value. */
static const char *text_of(json_object *value) {
    const char *text = json_object_to_json_string_ext(value, JSON_C_TO_STRING_SPACED |
                                                                 JSON_C_TO_STRING_NOSLASHESCAPE);
    return text ? text : unless_null(NULL);
}

/* A value that is written as the given text. */
static json_object *verbatim(const char *text) {
    return unless_null(json_object_new_double_s(0, text));
}

void json_begin_object(const char *key) { begin(key, json_object_new_object()); }

void json_begin_list(const char *key) { begin(key, json_object_new_array()); }

/* Only the text is kept of a list's member, as a list of damaged blocks grows with the arrays. */
void json_end(void) {
    json_object *ended = unfinished[--depth], *around = innermost();
    if (json_object_is_type(around, json_type_array))
        json_object_array_put_idx(around, json_object_array_length(around) - 1,
                                  verbatim(text_of(ended)));
}

void json_null(const char *key) { add(key, NULL); }

void json_boolean(const char *key, bool value) {
    add(key, unless_null(json_object_new_boolean(value)));
}

void json_integer(const char *key, int64_t value) { json_number(key, (long double)value, true); }

void json_integers(const char *key, int count, const int64_t *values) {
    json_begin_list(key);
    for (int i = 0; i < count; i++) json_integer(NULL, values[i]);
    json_end();
}

void json_text(const char *key, const char *text) {
    add(key, text ? unless_null(json_object_new_string(text)) : NULL);
}

void json_real(const char *key, double value) {
    if (!isfinite(value)) {
        json_text(key, isnan(value) ? "NaN" : value > 0 ? "Infinity" : "-Infinity");
        return;
    }
    /* Readers that tell integers from reals would lose the sign of -0. */
    phrase digits = number_text(value, STOW_F64);
    if (!strpbrk(digits.text, ".e")) extend(&digits, ".0");
    add(key, verbatim(digits.text));
}

void json_number(const char *key, long double value, bool is_integer) {
    if (is_integer)
        add(key, verbatim(number_text(value, STOW_I64).text));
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
        json_boolean(key, real_part(dtype, element) != 0);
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
    if (depth > 1) depth = 1;
    if (error) json_text("error", error);
    put_for_json(stdout, text_of(innermost()));
    putchar('\n');
    json_object_put(unfinished[--depth]);
}
