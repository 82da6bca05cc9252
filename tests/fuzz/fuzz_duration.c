/* Durations, from the settings and from squeue, against a regular expression and strtod(). */
#include "fuzz.h"
#include "job/deadline.h"

#include <math.h>
#include <regex.h>
#include <stdlib.h>
#include <string.h>

#define NUMBER "[0-9]{1,15}"
#define SIXTIETHS ":0{0,13}[0-5]?[0-9]"

static bool is_duration(const char *text) {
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
    double seconds = 0;
    bool is_read = stow_read_duration(text, &seconds);
    REQUIRE(is_read == is_duration(text));
    if (is_read) REQUIRE(isfinite(seconds) && fabs(seconds - value_of(text)) <= 1e-12 * seconds);
    free(text);
    return 0;
}
