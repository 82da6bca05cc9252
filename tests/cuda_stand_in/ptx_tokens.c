/* The text of PTX as words, numbers and punctuation. */
#include "ptx_parser.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

void reject(const parser *in, const char *what) {
    die("line %d of the PTX: %s is not imitated", in->line, what);
}

/* The room is always a power of two. */
void *make_room(void *array, int count, size_t element_bytes) {
    if (count & (count - 1)) return array;
    void *larger = realloc(array, (size_t)(count ? 2 * count : 1) * element_bytes);
    if (!larger) die("the host has no room for the PTX");
    return larger;
}

static bool is_in_word(char c) {
    return isalnum((unsigned char)c) || c == '_' || c == '.' || c == '%' || c == '$';
}

static size_t length_of_token(const char *text) {
    size_t length = 1;
    if (*text == '"') {
        length += strcspn(text + 1, "\"");
        return length + (text[length] == '"');
    }
    while (is_in_word(*text) && is_in_word(text[length])) length++;
    return length;
}

static void skip_newlines(parser *in) {
    for (; *in->token == '\n'; in->token += 2) in->line++;
}

/* Each token becomes a string, and so does each newline. */
char *start_reading(parser *in, const char *text) {
    char *tokens = allocate_or_die(2 * strlen(text) + 1), *to = tokens;
    for (bool is_in_comment = false; *text;) {
        if (*text == '\n') {
            *to = *text++;
            to += 2;
        } else if (strncmp(text, is_in_comment ? "*/" : "/*", 2) == 0) {
            is_in_comment = !is_in_comment;
            text += 2;
        } else if (is_in_comment || isspace((unsigned char)*text)) {
            text++;
        } else if (text[0] == '/' && text[1] == '/') {
            text += strcspn(text, "\n");
        } else {
            for (size_t n = length_of_token(text); n > 0; n--) *to++ = *text++;
            to++;
        }
    }
    in->token = tokens;
    in->line = 1;
    skip_newlines(in);
    return tokens;
}

char *next_token(parser *in) {
    char *token = in->token;
    if (!*token) die("the PTX ends too soon");
    in->token += strlen(token) + 1;
    skip_newlines(in);
    return token;
}

bool skip_if(parser *in, const char *token) {
    return *in->token == *token && strcmp(in->token, token) == 0 && next_token(in);
}

void expect(parser *in, const char *token) {
    if (!skip_if(in, token)) reject(in, *in->token ? in->token : "an end here");
}

void skip_line(parser *in) {
    for (int line = in->line; *in->token && in->line == line;) next_token(in);
}

bool is_at_number(const parser *in) {
    return *in->token == '-' || isdigit((unsigned char)*in->token);
}

/* A whole number, or 0f or 0d and the bits of a real one. */
uint64_t read_number(parser *in) {
    bool is_negative = skip_if(in, "-");
    char *word = next_token(in), *end = NULL;
    bool is_real = word[0] == '0' && word[1] && strchr("fFdD", word[1]);
    uint64_t value = is_real ? strtoull(word + 2, &end, 16) : strtoull(word, &end, 0);
    if (end == word || end[*end == 'U'] || (is_real && is_negative)) reject(in, word);
    return is_negative ? -value : value;
}

bool is_type(const char *word, type *t) {
    if (strcmp(word, "pred") == 0) return *t = (type){'p', 1}, true;
    if (!*word || !strchr("busf", *word)) return false;
    char *end = NULL;
    int bits = (int)strtol(word + 1, &end, 10);
    *t = (type){*word, bits};
    return !*end && (bits == 64 || bits == 32 || (*word != 'f' && (bits == 16 || bits == 8)));
}
