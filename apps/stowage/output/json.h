/* The one JSON object that a subcommand prints. `key` is NULL for a member of a list. */
#ifndef COMMAND_JSON_H
#define COMMAND_JSON_H

#include <stdbool.h>
#include <stdint.h>
#include <stowage/dtype.h>

void json_begin_object(const char *key);
void json_begin_list(const char *key);
void json_end(void);

void json_null(const char *key);
void json_boolean(const char *key, bool value);
void json_integer(const char *key, int64_t value);
void json_integers(const char *key, int count, const int64_t *values);
void json_text(const char *key, const char *text); /* null for NULL */

/* NaN and the infinities, for which JSON has no numbers, become strings. */
void json_real(const char *key, double value);
void json_number(const char *key, long double value, bool is_integer);
void json_optional(const char *key, bool is_there, long double value,
                   bool is_integer); /* or null */

/* One element of any dtype; null for an opaque one. */
void json_element(const char *key, stow_dtype dtype, const void *element);

/* Ends whatever is open, adds the member "error" unless that is NULL, and prints the object. */
void json_finish(const char *error);

#endif
