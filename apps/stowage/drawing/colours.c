#include "drawing/colours.h"

#include <math.h>

static const colour stops[] = {
    {56, 8, 88}, {56, 80, 144}, {32, 144, 144}, {96, 200, 96}, {252, 232, 40}};
static const char characters[] = ".:-=+*#%@";

enum { STOPS = sizeof stops / sizeof *stops, CHARACTERS = sizeof characters - 1 };

/* Which of `count` equal parts of the range holds the shade. */
static int part_of(double shade, int count) { return shade < 1 ? (int)(shade * count) : count - 1; }

static uint8_t mix(int from, int to, double share) {
    return (uint8_t)lround(from + (to - from) * share);
}

colour colour_of(double shade) {
    if (isnan(shade)) return (colour){255, 0, 0};
    int part = part_of(shade, STOPS - 1);
    double share = shade * (STOPS - 1) - part;
    colour from = stops[part], to = stops[part + 1];
    return (colour){mix(from.red, to.red, share), mix(from.green, to.green, share),
                    mix(from.blue, to.blue, share)};
}

/* The colours from 16 on are a cube with the levels 0, 95, 135, 175, 215 and 255. */
static int cube_level(int value) { return value < 48 ? 0 : value < 115 ? 1 : (value - 35) / 40; }

int indexed_colour(colour c) {
    return 16 + 36 * cube_level(c.red) + 6 * cube_level(c.green) + cube_level(c.blue);
}

char character_of(double shade) {
    if (isnan(shade)) return '!';
    return characters[part_of(shade, CHARACTERS)];
}
