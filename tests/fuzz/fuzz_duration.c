/* Durations and sizes. The forms that squeue prints are held against a regular expression and
 * strtod(); of the rest, a result must be in range and a refusal must leave it alone. */
#include "fuzz.h"

#include <math.h>
#include <regex.h>
#include <stdlib.h>
#include <stowage/settings.h>
#include <string.h>

#define NUMBER "[0-9]{1,15}"
#define SIXTIETHS ":0{0,13}[0-5]?[0-9]"

static bool is_clock(const char *text) {
    static regex_t form;
    static bool is_compiled;
    if (!is_compiled)
        REQUIRE(regcomp(&form,
                        "^(" NUMBER "(" SIXTIETHS "){0,2}|" NUMBER "-" NUMBER "(" SIXTIETHS "){2})"
                        "(\\." NUMBER ")?$",
                        REG_EXTENDED | REG_NOSUB) == 0);
    is_compiled = true;
    return regexec(&form, text, 0, NULL, 0) == 0;
}

static double value_of(char *text) {
    double days = strchr(text, '-') ? strtod(strsep(&text, "-"), NULL) : 0, seconds = 0;
    while (text) seconds = 60 * seconds + strtod(strsep(&text, ":"), NULL);
    return 86400 * days + seconds;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text = fuzz_text(data, size);
    double seconds = -1;
    int64_t bytes = -1;
    const bool is_size = stow_size_parse("it", text, &bytes) == STOW_OK;
    const bool is_duration = stow_duration_parse("it", text, &seconds) == STOW_OK;
    REQUIRE(is_size ? bytes >= 0 : bytes == -1);
    REQUIRE(is_duration ? isfinite(seconds) && seconds >= 0 : seconds == -1);
    if (is_clock(text)) REQUIRE(is_duration && fabs(seconds - value_of(text)) <= 1e-12 * seconds);
    free(text);
    return 0;
}
