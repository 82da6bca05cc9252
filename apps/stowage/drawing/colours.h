/* The colour map. A shade runs from 0 to 1, or is NaN for what is not finite. */
#ifndef COMMAND_COLOURS_H
#define COMMAND_COLOURS_H

#include <stdint.h>

typedef struct colour {
    uint8_t red, green, blue;
} colour;

/* From dark violet through blue and green to yellow, ever lighter; red for NaN. */
colour colour_of(double shade);

/* The nearest of a terminal's 256 colours. */
int indexed_colour(colour c);

/* For output with no colours: ever denser, and '!' for NaN. */
char character_of(double shade);

#endif
