/* Part of kernel_vector.h: the arrays that surfaces fill. They go out a cache line's worth of vertices at a time,
 * which makes whole lines of them all. */

enum {
    LINE_FLOATS = 16,
    LINE_VECTORS = LINE_FLOATS / LANES,
};

/* The painted arrays' values for the LINE_FLOATS vertices that are under way. */
struct surface_palette {
    lanes values[PAINTED_ARRAYS][3 * LINE_VECTORS];
    size_t written;            /* vertices before them */
    const wc_surface *surface; /* of the vertices that are still to come */
    bool mixed;                /* whether those that are done may have another */
};

/* Gives all but the first `kept` vertices the palette's surface. */
STEP void palette_fill(struct surface_palette *palette, const struct expansion *expansion, int kept)
{
    FOR_UNROLLED (int i = 0; i < PAINTED_ARRAYS; i++) {
        struct painted_array array = painted_arrays[i];
        if (!expansion->out.attributes[array.attribute])
            continue;
        const float *value = painted_value(array, palette->surface);
        lanes *held = palette->values[i], pattern[3];
        if (array.width == 3)
            lanes_repeat_3(pattern, value);
        else
            pattern[0] = lanes_of(*value);
        FOR_UNROLLED (int k = 0; k < array.width * LINE_VECTORS; k++)
            held[k] = kept ? lanes_join(held[k], array.width * kept - k * LANES, pattern[k % array.width])
                           : pattern[k % array.width];
    }
    palette->mixed = kept > 0;
}

/* For the vertices from `first` on. */
STEP void palette_choose(struct surface_palette *palette, const struct expansion *expansion, const wc_surface *surface,
                         size_t first)
{
    if (palette->surface == surface)
        return;
    palette->surface = surface;
    palette_fill(palette, expansion, (int)(first % LINE_FLOATS));
}

/* Call it at least every LINE_FLOATS vertices, and at the end of each copy, with how many are done. */
STEP void palette_catch_up(struct surface_palette *palette, const struct expansion *expansion, size_t done)
{
    size_t first = palette->written;
    if (done < first + LINE_FLOATS)
        return;
    palette->written += LINE_FLOATS;
    FOR_UNROLLED (int i = 0; i < PAINTED_ARRAYS; i++) {
        struct painted_array array = painted_arrays[i];
        float *values = expansion->out.attributes[array.attribute];
        if (!values)
            continue;
        FOR_UNROLLED (int k = 0; k < array.width * LINE_VECTORS; k++)
            stream(values + first * array.width + k * LANES, palette->values[i][k]);
    }
    if (palette->mixed)
        palette_fill(palette, expansion, 0);
}

STEP void palette_finish(const struct surface_palette *palette, const struct expansion *expansion)
{
    size_t left = expansion->out.vertex_count - palette->written;
    for (int i = 0; i < PAINTED_ARRAYS; i++) {
        struct painted_array array = painted_arrays[i];
        float *values = expansion->out.attributes[array.attribute];
        if (values)
            memcpy(values + palette->written * array.width, palette->values[i], left * array.width * sizeof *values);
    }
}
