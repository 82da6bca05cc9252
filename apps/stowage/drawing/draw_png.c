/* Pictures as PNG files, written a row at a time. */
#include "drawing/colours.h"
#include "drawing/picture.h"
#include "output/outfile.h"
#include "output/say.h"

#include <errno.h>
#include <png.h>
#include <stdlib.h>
#include <string.h>

_Static_assert(sizeof(colour) == 3, "a row of colours is a row of the image");

static void on_error(png_structp png, png_const_charp message) {
    const outfile *out = png_get_error_ptr(png);
    fail("cannot write %s: %s", out->path, ferror(out->stream) ? strerror(errno) : message);
    png_longjmp(png, 1);
}

static void write_image(png_structp png, png_infop info, const picture *p, colour *line) {
    png_set_IHDR(png, info, (png_uint_32)p->pixels[ACROSS], (png_uint_32)p->pixels[DOWN], 8,
                 PNG_COLOR_TYPE_RGB, PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT,
                 PNG_FILTER_TYPE_DEFAULT);
    png_set_filter(png, PNG_FILTER_TYPE_BASE, PNG_FILTER_NONE); /* best for few colours */
    png_write_info(png, info);
    for (int64_t row = 0; row < p->pixels[DOWN]; row++) {
        for (int64_t column = 0; column < p->pixels[ACROSS]; column++)
            line[column] = colour_of(picture_shade(p, row, column));
        png_write_row(png, (png_const_bytep)line);
    }
    png_write_end(png, NULL);
}

/* libpng reports a failure by jumping back here. */
static bool try_writing(png_structp png, png_infop info, const picture *p, colour *line) {
    if (setjmp(png_jmpbuf(png))) return false;
    write_image(png, info, p, line);
    return true;
}

bool draw_png(const picture *p, const char *path) {
    outfile out;
    if (!outfile_open(path, &out)) return false;
    colour *line = zeroed(p->pixels[ACROSS], sizeof *line);
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, &out, on_error, NULL);
    png_infop info = png_create_info_struct(png);
    png_init_io(png, out.stream);
    bool is_whole = info ? try_writing(png, info, p, line) : fail("libpng cannot start");
    png_destroy_write_struct(&png, &info);
    free(line);
    return outfile_close(&out, is_whole);
}
