/* What the parsers make of each form, however it is cased, padded or quoted. */
#include "support/check.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stowage/settings.h>
#include <string.h>

typedef struct form {
    const char *text;
    double value;
    const char *cause; /* if it is refused */
} form;

#define TAKES(text, value)                                                                         \
    { text, value, NULL }
#define REFUSES(text, cause)                                                                       \
    { text, -1, cause }

/* `value` stays -1 if the parser leaves its result alone. */
typedef stow_status parser(const char *text, double *value);

static void check_spelling(parser *parse, const form *f, const char *text) {
    double value = -1;
    const stow_status status = parse(text, &value);
    const char *said = stow_error_message();
    const bool is_right = f->cause ? status == STOW_ERR_ARGUMENT && strstr(said, "--it is \"") &&
                                         strstr(said, f->cause)
                                   : status == STOW_OK;
    if (!is_right || fabs(value - f->value) > 1e-15 * fabs(f->value))
        fail_msg("<%s> gave %.17g; the latest message is: %s", text, value, said);
}

static void check_forms(parser *parse, int count, const form *forms) {
    static const char *const around[][2] = {
        {"", ""}, {" ", "\t "}, {"", "\r"}, {"\"", "\"\r\n"}, {" ' ", " ' "}};
    for (const form *f = forms; f < forms + count; f++)
        for (int a = 0; a < COUNT_OF(around); a++) {
            char text[128];
            snprintf(text, sizeof text, "%s%s%s", around[a][0], f->text, around[a][1]);
            check_spelling(parse, f, text);
            for (char *at = text; *at; at++) *at = (char)toupper((unsigned char)*at);
            check_spelling(parse, f, text);
        }
}

static stow_status parse_switch(const char *text, double *value) {
    bool is_on = false;
    const stow_status status = stow_switch_parse("--it", text, &is_on);
    if (status == STOW_OK || is_on) *value = is_on;
    return status;
}

static stow_status parse_duration(const char *text, double *value) {
    return stow_duration_parse("--it", text, value);
}

static stow_status parse_size(const char *text, double *value) {
    int64_t bytes = -1;
    const stow_status status = stow_size_parse("--it", text, &bytes);
    *value = (double)bytes;
    return status;
}

static stow_status parse_count(const char *text, double *value) {
    int64_t count = -1;
    const stow_status status = stow_count_parse("--it", text, &count);
    *value = (double)count;
    return status;
}

static stow_status parse_choice(const char *text, double *value) {
    int index = -1;
    const stow_status status = stow_choice_parse("--it", text, "avx2|avx|none", &index);
    *value = index;
    return status;
}

static void switches(void **state) {
    (void)state;
    static const form forms[] = {TAKES("on", 1),
                                 TAKES("yes", 1),
                                 TAKES("True", 1),
                                 TAKES("1", 1),
                                 TAKES("y", 1),
                                 TAKES("enabled", 1),
                                 TAKES("off", 0),
                                 TAKES("no", 0),
                                 TAKES("False", 0),
                                 TAKES("0", 0),
                                 TAKES("n", 0),
                                 TAKES("disable", 0),
                                 REFUSES("", "on or off"),
                                 REFUSES("2", "on or off"),
                                 REFUSES("of", "on or off"),
                                 REFUSES("off|on", "on or off")};
    check_forms(parse_switch, COUNT_OF(forms), forms);
}

static void durations(void **state) {
    (void)state;
    static const form forms[] = {TAKES("0", 0),
                                 TAKES("90", 90),
                                 TAKES(".25", 0.25),
                                 TAKES("90s", 90),
                                 TAKES("5 min", 300),
                                 TAKES("1h30m", 5400),
                                 TAKES("1.5h", 5400),
                                 TAKES("1 hour 30 minutes", 5400),
                                 TAKES("1w2d3h4m5s6ms", 788645.006),
                                 TAKES("250us", 0.00025),
                                 TAKES("1:30", 90),
                                 TAKES("90:00", 5400),
                                 TAKES("1:30:00", 5400),
                                 TAKES("0:01.5", 1.5),
                                 TAKES("1-12", 129600),
                                 TAKES("1-12:30", 131400),
                                 TAKES("1-12:00:00", 129600),
                                 REFUSES("", "a duration"),
                                 REFUSES("inf", "a duration"),
                                 REFUSES("1 30", "a duration"),
                                 REFUSES("1:30h", "a duration"),
                                 REFUSES("1:2:3:4", "a duration"),
                                 REFUSES("1.5:00", "a duration"),
                                 REFUSES("1-", "a duration"),
                                 REFUSES("-5s", "negative"),
                                 REFUSES("1,5h", "comma"),
                                 REFUSES("1h30", "needs a unit"),
                                 REFUSES("30m1h", "largest comes first"),
                                 REFUSES("1m1m", "once"),
                                 REFUSES("1e3", "units"),
                                 REFUSES("3 months", "units"),
                                 REFUSES("1:60", "59"),
                                 REFUSES("99999999999999999999", "too large")};
    check_forms(parse_duration, COUNT_OF(forms), forms);
}

static void sizes(void **state) {
    (void)state;
    static const form forms[] = {TAKES("0", 0),
                                 TAKES("4096", 4096),
                                 TAKES("12 bytes", 12),
                                 TAKES("512k", 524288),
                                 TAKES("1.5M", 1572864),
                                 TAKES("4G", 4294967296),
                                 TAKES("4Gi", 4294967296),
                                 TAKES("4 GiB", 4294967296),
                                 TAKES("2T", 0x1p41),
                                 TAKES("8191P", 8191 * 0x1p50),
                                 REFUSES("8192P", "too large"),
                                 REFUSES("4GB", "1000s"),
                                 REFUSES("1.5", "whole"),
                                 REFUSES("1,024", "comma"),
                                 REFUSES("-1k", "negative"),
                                 REFUSES("4X", "units"),
                                 REFUSES("1G512M", "a size"),
                                 REFUSES("G", "a size"),
                                 REFUSES("", "a size")};
    check_forms(parse_size, COUNT_OF(forms), forms);
}

static void counts_and_choices(void **state) {
    (void)state;
    static const form counts[] = {TAKES("0", 0),
                                  TAKES("010", 10),
                                  TAKES("9223372036854775807", 0x1p63),
                                  REFUSES("9223372036854775808", "too large"),
                                  REFUSES("1.0", "whole"),
                                  REFUSES("4k", "whole"),
                                  REFUSES("", "whole")};
    static const form choices[] = {TAKES("avx2", 0), TAKES("avx", 1), TAKES("None", 2),
                                   REFUSES("av", "avx2, avx or none"),
                                   REFUSES("", "avx2, avx or none")};
    check_forms(parse_count, COUNT_OF(counts), counts);
    check_forms(parse_choice, COUNT_OF(choices), choices);
}

static void a_long_text_is_not_cut_into_a_good_one(void **state) {
    (void)state;
    char text[400];
    snprintf(text, sizeof text, "%0300d", 7);
    check_spelling(parse_duration, &(form)REFUSES("", "a duration"), text);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(switches), cmocka_unit_test(durations),
                                       cmocka_unit_test(sizes),
                                       cmocka_unit_test(counts_and_choices),
                                       cmocka_unit_test(a_long_text_is_not_cut_into_a_good_one)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
