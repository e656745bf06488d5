/* libpng's simple interface would apply the file's gamma, and heights are not light. So this uses the full one. */
#include <png.h>
#include <stdlib.h>
#include <string.h>

#include "bake/heights/grid.h"

struct png_input {
    const uint8_t *bytes;
    size_t left;
    uint8_t *pixels;
    struct error *error;
};

static void take_bytes(png_struct *png, png_byte *out, size_t length)
{
    struct png_input *input = png_get_io_ptr(png);
    if (length > input->left)
        png_error(png, "it is cut short");
    memcpy(out, input->bytes, length);
    input->bytes += length;
    input->left -= length;
}

static void on_error(png_struct *png, const char *message)
{
    error_set(((struct png_input *)png_get_error_ptr(png))->error, "cannot read it as a PNG: %s", message);
    png_longjmp(png, 1);
}

static void on_warning(UNUSED png_struct *png, UNUSED const char *message)
{
}

static bool read_rows(struct height_grid *grid, png_struct *png, png_info *info, struct png_input *input)
{
    png_read_info(png, info);
    png_set_expand(png);
    int passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
    struct sample_type type = {SAMPLE_UNSIGNED, png_get_bit_depth(png, info) / 8, true};
    if (!grid_start(grid, png_get_image_width(png, info), png_get_image_height(png, info), type, input->error))
        return false;
    /* Each pass over an interlaced picture adds to every row, so all its rows are kept. */
    size_t row_bytes = png_get_rowbytes(png, info), stride = passes > 1 ? row_bytes : 0;
    if (!(input->pixels = malloc(row_bytes + stride * grid->rows)))
        return FAIL_ERRNO(input->error, "cannot hold its pixels");
    for (int pass = 1; pass <= passes; pass++) {
        for (uint32_t row = 0; row < grid->rows; row++) {
            uint8_t *pixels = input->pixels + row * stride;
            png_read_row(png, pixels, NULL);
            if (pass == passes &&
                !grid_put(grid, 0, row, pixels, grid->columns, png_get_channels(png, info), input->error))
                return false;
        }
    }
    png_read_end(png, NULL);
    return true;
}

static bool read_guarded(struct height_grid *grid, png_struct *png, png_info *info, struct png_input *input)
{
    if (setjmp(png_jmpbuf(png)))
        return false;
    png_set_read_fn(png, input, take_bytes);
    return read_rows(grid, png, info, input);
}

bool grid_read_png(struct height_grid *grid, const uint8_t *bytes, size_t length, struct error *error)
{
    struct png_input input = {bytes, length, NULL, error};
    png_struct *png = png_create_read_struct(PNG_LIBPNG_VER_STRING, &input, on_error, on_warning);
    png_info *info = png_create_info_struct(png);
    bool is_read = info ? read_guarded(grid, png, info, &input) : FAIL_ERRNO(error, "cannot start libpng");
    png_destroy_read_struct(&png, &info, NULL);
    free(input.pixels);
    return is_read;
}
