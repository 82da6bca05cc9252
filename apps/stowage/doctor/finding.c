#include "finding.h"

static finding compose(verdict v, const char *cure, const char *format, va_list values) {
    finding f = {.verdict = v};
    vsnprintf(f.found.text, sizeof f.found.text, format, values);
    extend(&f.cure, "%s", cure);
    return f;
}

finding skipped(const char *format, ...) {
    va_list values;
    va_start(values, format);
    finding f = compose(SKIPPED, "", format, values);
    va_end(values);
    return f;
}

finding fine(const char *format, ...) {
    va_list values;
    va_start(values, format);
    finding f = compose(OK, "", format, values);
    va_end(values);
    return f;
}

finding warning(const char *cure, const char *format, ...) {
    va_list values;
    va_start(values, format);
    finding f = compose(WARNING, cure, format, values);
    va_end(values);
    return f;
}

finding failure(const char *cure, const char *format, ...) {
    va_list values;
    va_start(values, format);
    finding f = compose(FAILED, cure, format, values);
    va_end(values);
    return f;
}
