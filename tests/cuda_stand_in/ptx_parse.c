/* From the text of PTX to a program: its entries, declarations and scopes. */
#include "ptx_parser.h"

#include <stdlib.h>
#include <string.h>

/* Variables lie this far apart, so that an overrun of one does not land in the next. */
enum { SPACING = 1 << 20, MOST_SHARED_BYTES = 48 << 10, MOST_PARAMETER_BYTES = 4096 };

static const uint64_t first_global_variable = 1ULL << 62;

static type read_type(parser *in) {
    type t;
    const char *word = next_token(in);
    if (*word != '.' || !is_type(word + 1, &t)) reject(in, word);
    return t;
}

static void read_registers(parser *in) {
    read_type(in);
    do {
        symbol s = {.name = next_token(in), .slot = in->k->slot_count};
        if (skip_if(in, "<")) {
            s.count = (int)read_number(in);
            expect(in, ">");
        }
        in->k->slot_count += s.count ? s.count : 1;
        *APPEND(in->symbols, in->symbol_count) = s;
    } while (skip_if(in, ","));
    expect(in, ";");
}

static void read_initial_values(parser *in, const variable *v, size_t element_bytes) {
    if (v->is_array) expect(in, "{");
    size_t at = 0;
    do {
        if (at == v->bytes) reject(in, "a value too many");
        uint64_t value = read_number(in);
        for (size_t i = 0; i < element_bytes; i++, value >>= 8) v->contents[at++] = (char)value;
    } while (skip_if(in, ","));
    if (v->is_array) expect(in, "}");
}

/* It is aligned as it asks to be, and no better. */
static variable *read_variable(parser *in, space where) {
    uint64_t alignment = skip_if(in, ".align") ? read_number(in) : 0;
    size_t element_bytes = (size_t)read_type(in).bits / 8;
    variable *v = allocate_or_die(sizeof *v);
    *v = (variable){.next = in->result.variables, .where = where, .bytes = element_bytes};
    in->result.variables = v;
    *APPEND(in->symbols, in->symbol_count) = (symbol){.name = next_token(in), .variable = v};
    for (; skip_if(in, "["); expect(in, "]")) {
        v->bytes *= read_number(in);
        v->is_array = true;
    }
    if (v->bytes == 0 || v->bytes > SPACING / 2) reject(in, "a variable of this size");
    v->address = (uint64_t)++in->variable_count * SPACING + (alignment ? alignment : element_bytes);
    if (where == GLOBAL) v->address += first_global_variable;
    v->contents = allocate_or_die(v->bytes * (where == LOCAL ? MOST_BLOCK_THREADS : 1));
    if (skip_if(in, "=")) read_initial_values(in, v, element_bytes);
    return v;
}

/* What may stand both inside and outside an entry. */
static bool read_declaration(parser *in) {
    static const char *const spaces[] = {
        [GLOBAL] = ".global", [SHARED] = ".shared", [LOCAL] = ".local", [CONSTANT] = ".const"};
    if (strcmp(in->token, ".loc") == 0 || strcmp(in->token, ".file") == 0) {
        skip_line(in);
        return true;
    }
    if (skip_if(in, ".pragma")) {
        while (!skip_if(in, ";")) next_token(in);
        return true;
    }
    for (int where = 0; where < COUNT_OF(spaces); where++) {
        if (!spaces[where] || !skip_if(in, spaces[where])) continue;
        read_variable(in, (space)where);
        expect(in, ";");
        return true;
    }
    return false;
}

static void read_scope(parser *in) {
    int outer_symbols = in->symbol_count;
    while (!skip_if(in, "}")) {
        if (skip_if(in, "{")) {
            read_scope(in);
        } else if (skip_if(in, ".reg")) {
            read_registers(in);
        } else if (*in->token == '.') {
            if (!read_declaration(in)) reject(in, in->token);
        } else {
            in->now = (instruction){.line = in->line};
            const char *word = next_token(in);
            if (skip_if(in, ":"))
                *APPEND(in->labels, in->label_count) = (label){word, in->k->step_count};
            else
                read_instruction(in, word);
        }
    }
    in->symbol_count = outer_symbols;
}

static void read_tuning(parser *in) {
    while (!skip_if(in, "{")) {
        if (skip_if(in, ".maxntid")) {
            in->k->most_threads = (unsigned)read_number(in);
            while (skip_if(in, ",")) in->k->most_threads *= (unsigned)read_number(in);
        } else if (skip_if(in, ".minnctapersm") || skip_if(in, ".maxnreg")) {
            read_number(in);
        } else if (!read_declaration(in)) {
            reject(in, in->token);
        }
    }
}

static size_t bytes_in(const kernel *k, space where) {
    size_t bytes = 0;
    for (int i = 0; i < k->variable_count; i++)
        if (k->variables[i]->where == where) bytes += k->variables[i]->bytes;
    return bytes;
}

static void read_entry(parser *in) {
    const char *name = next_token(in);
    kernel *k = allocate_or_die(sizeof *k);
    *k = (kernel){.next = in->result.kernels,
                  .name = memcpy(allocate_or_die(strlen(name) + 1), name, strlen(name)),
                  .most_threads = MOST_BLOCK_THREADS,
                  .slot_count = SPECIAL_SLOTS};
    in->result.kernels = in->k = k;
    int outer_symbols = in->symbol_count;
    expect(in, "(");
    for (; !skip_if(in, ")"); skip_if(in, ",")) {
        expect(in, ".param");
        use_variable(in, read_variable(in, PARAMETER));
    }
    k->parameter_count = k->variable_count;
    read_tuning(in);
    read_scope(in);
    end_kernel(in);
    in->symbol_count = outer_symbols;
    if (bytes_in(k, SHARED) > MOST_SHARED_BYTES || bytes_in(k, PARAMETER) > MOST_PARAMETER_BYTES)
        die("%s has too many bytes of shared memory or of parameters", name);
}

program parse_ptx(const char *text) {
    parser in = {0};
    char *tokens = start_reading(&in, text);
    while (*in.token) {
        if (strcmp(in.token, ".version") == 0 || strcmp(in.token, ".target") == 0)
            skip_line(&in);
        else if (skip_if(&in, ".address_size"))
            expect(&in, "64");
        else if (skip_if(&in, ".entry"))
            read_entry(&in);
        else if (!skip_if(&in, ".visible") && !skip_if(&in, ".weak") && !read_declaration(&in))
            reject(&in, in.token);
    }
    free(in.symbols);
    free(in.labels);
    free(in.branches);
    free(tokens);
    return in.result;
}

void free_ptx(program p) {
    for (kernel *k; (k = p.kernels); free(k)) {
        p.kernels = k->next;
        free(k->name);
        free(k->constants);
        free(k->steps);
    }
    for (variable *v; (v = p.variables); free(v)) {
        p.variables = v->next;
        free(v->contents);
    }
}
