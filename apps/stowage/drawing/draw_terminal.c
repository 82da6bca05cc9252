/* Pictures on stdout. A character is about twice as high as it is wide, so in colour it shows two
 * pixels, one above the other, and without colour a pixel takes two characters. */
#include "drawing/colours.h"
#include "drawing/picture.h"
#include "output/say.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define UPPER_HALF "\xe2\x96\x80"
#define RESET "\033[0m"

enum { FOREGROUND = 38, BACKGROUND = 48, LEAST_LINES = 8, MOST_ZOOM = 8, LEGEND_WIDTH = 18 };

static const char *variable(const char *name) {
    const char *value = getenv(name);
    return value ? value : "";
}

bool takes_escapes(void) { return isatty(STDOUT_FILENO) && strcmp(variable("TERM"), "dumb") != 0; }

static palette find_palette(void) {
    if (!takes_escapes() || *variable("NO_COLOR")) return PLAIN_CHARACTERS;
    const char *depth = variable("COLORTERM");
    return strcmp(depth, "truecolor") == 0 || strcmp(depth, "24bit") == 0 ? TRUE_COLOUR
                                                                          : COLOURS_256;
}

screen find_screen(int lines_of_text) {
    struct winsize size = {0};
    bool is_known = ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 1;
    int64_t columns = is_known ? size.ws_col : 80;
    int64_t lines = is_known ? size.ws_row - lines_of_text : 40;
    if (lines < LEAST_LINES) lines = LEAST_LINES;
    palette colours = find_palette();
    if (colours == PLAIN_CHARACTERS) return (screen){colours, {lines, columns / 2}};
    return (screen){colours, {2 * lines, columns}};
}

static void set_colour(palette colours, int layer, double shade) {
    colour c = colour_of(shade);
    if (colours == TRUE_COLOUR)
        printf("\033[%d;2;%d;%d;%dm", layer, c.red, c.green, c.blue);
    else
        printf("\033[%d;5;%dm", layer, indexed_colour(c));
}

static void draw_characters(const picture *p) {
    for (int64_t row = 0; row < p->pixels[DOWN]; row++) {
        for (int64_t x = 0; x < 2 * p->pixels[ACROSS]; x++)
            putchar(character_of(picture_shade(p, row, x / 2)));
        say("%s", "");
    }
}

static void draw_colours(const picture *p, const screen *on) {
    int64_t zoom = MOST_ZOOM;
    while (zoom > 1 && (zoom * p->pixels[DOWN] > on->pixels[DOWN] ||
                        zoom * p->pixels[ACROSS] > on->pixels[ACROSS]))
        zoom--;
    int64_t zoom_down = p->pixels[DOWN] == 1 ? 4 : zoom, height = zoom_down * p->pixels[DOWN];
    for (int64_t y = 0; y < height; y += 2) {
        for (int64_t column = 0; column < p->pixels[ACROSS]; column++) {
            set_colour(on->palette, FOREGROUND, picture_shade(p, y / zoom_down, column));
            if (y + 1 < height)
                set_colour(on->palette, BACKGROUND, picture_shade(p, (y + 1) / zoom_down, column));
            for (int64_t i = 0; i < zoom; i++) fputs(UPPER_HALF, stdout);
        }
        fputs(RESET, stdout);
        say("%s", "");
    }
}

static void draw_swatch(palette colours, double shade) {
    if (colours == PLAIN_CHARACTERS) {
        putchar(character_of(shade));
        return;
    }
    set_colour(colours, BACKGROUND, shade);
    fputs(" " RESET, stdout);
}

static void draw_legend(const picture *p, palette colours) {
    bool has_finite = p->low <= p->high, has_others = false;
    for (int64_t i = 0; i < p->pixels[DOWN] * p->pixels[ACROSS]; i++)
        has_others |= !isfinite(p->levels[i]);
    if (has_finite) {
        say_part("%g ", p->low);
        for (int i = 0; i < LEGEND_WIDTH; i++) draw_swatch(colours, (i + 0.5) / LEGEND_WIDTH);
        say_part(" %g%s", p->high, has_others ? "   " : "");
    }
    if (has_others) draw_swatch(colours, NAN);
    say("%s", has_others ? " NaN or infinite" : "");
}

void draw_in_terminal(const picture *p, const screen *on) {
    if (on->palette == PLAIN_CHARACTERS)
        draw_characters(p);
    else
        draw_colours(p, on);
    draw_legend(p, on->palette);
}
