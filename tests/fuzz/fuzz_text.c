/* Names and other text, in the library and in the command, against the C library's iconv(). */
#include "fuzz.h"
#include "shelf/catalog/names.h"
#include "stowage/base/text.h"

#include <iconv.h>
#include <stdlib.h>
#include <string.h>

static bool iconv_accepts(char *text) {
    static iconv_t converter;
    if (!converter) converter = iconv_open("UTF-16LE", "UTF-8");
    size_t left = strlen(text), room = 4 * left + 4;
    char *converted = malloc(room), *at = converted;
    bool accepts = iconv(converter, &text, &left, &at, &room) != (size_t)-1;
    free(converted);
    return accepts;
}

static void check_escaped(void (*put)(FILE *, const char *), const char *text) {
    char *escaped = NULL;
    size_t bytes = 0;
    FILE *stream = open_memstream(&escaped, &bytes);
    put(stream, text);
    fclose(stream);
    REQUIRE(stow_is_printable(escaped) && bytes >= strlen(text));
    free(escaped);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text = fuzz_text(data, size);
    REQUIRE(stow_is_utf8(text) == iconv_accepts(text));
    REQUIRE(stow_is_printable(stow_printable(text).text));
    if (stow_check_name(text) == STOW_OK)
        REQUIRE(*text != '.' && *text != '/' && !strstr(text, "/.") && !strstr(text, "//"));
    if (stow_check_key(text) == STOW_OK) REQUIRE(strlen(text) <= STOW_MAX_NAME);
    REQUIRE(stow_is_printable(stow_error_message()));
    check_escaped(put_for_terminal, text);
    check_escaped(put_for_json, text);
    if (fits_xml(text)) check_escaped(put_for_xml, text);
    free(text);
    return 0;
}
