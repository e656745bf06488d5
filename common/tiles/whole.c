#include "tiles/whole.h"

#include "tiles/stitch.h"

enum {
    CHUNK_UNITS = CHUNK_SIDE * TILE_UNITS,
    /* The faces of a fill join into a few rows, so its patches alone would never end a piece. */
    MOST_PIECE_CHUNKS = 1 << 18,
};

/* ---- Merging ---- */

static struct tile_box bounds_of(const tile_vertices *points)
{
    struct tile_box bounds = {{INT32_MAX, INT32_MAX, INT32_MAX}, {INT32_MIN, INT32_MIN, INT32_MIN}};
    VECTOR_EACH (vertex, points) {
        for (int k = 0; k < 3; k++) {
            int32_t at = vertex->point.at[k];
            bounds.low[k] = at < bounds.low[k] ? at : bounds.low[k];
            bounds.high[k] = at > bounds.high[k] ? at : bounds.high[k];
        }
    }
    return bounds;
}

static void end_piece(struct whole_mesher *mesher)
{
    if (!mesher->patches.count)
        return;
    struct tile_surface surface = merge(&mesher->patches, true);
    struct whole_piece piece = {ftello(mesher->file), mesher->chunks.count, surface.points.count,
                                surface.polygons.count, bounds_of(&surface.points)};
    fwrite(mesher->chunks.items, sizeof *mesher->chunks.items, piece.chunk_count, mesher->file);
    fwrite(surface.points.items, sizeof *surface.points.items, piece.point_count, mesher->file);
    fwrite(surface.polygons.items, sizeof *surface.polygons.items, piece.polygon_count, mesher->file);
    VECTOR_PUSH(&mesher->pieces, piece);
    VECTOR_FREE(&surface.points);
    VECTOR_FREE(&surface.polygons);
    mesher->chunks.count = 0;
}

/* Uses the patches up. */
static void add_patches(struct whole_mesher *mesher, uint64_t number, patch_list *patches)
{
    if (!patches->count)
        return;
    join_rows(patches);
    VECTOR_EACH (patch, patches)
        VECTOR_PUSH(&mesher->patches, *patch);
    VECTOR_FREE(patches);
    VECTOR_PUSH(&mesher->chunks, number);
    bool is_full = mesher->patches.count >= mesher->most_patches;
    if (is_full)
        join_rows(&mesher->patches);
    if ((is_full && mesher->patches.count > mesher->most_patches / 2) || mesher->chunks.count == MOST_PIECE_CHUNKS)
        end_piece(mesher);
}

/* A chunk of intricate composites has millions of faces, so it is taken a row of tiles at a time. */
void whole_add(struct whole_mesher *mesher, uint64_t number, const struct tile_chunk *const around[CHUNK_AROUND],
               const struct tile_palette *palette)
{
    struct tile_box box;
    chunk_box_of(number, &box);
    struct tile_grid *grid = grid_new(around, palette);
    patch_list patches = {0};
    for (int32_t row = 0; row < CHUNK_SIDE * CHUNK_SIDE; row++) {
        int32_t y = row / CHUNK_SIDE, z = row % CHUNK_SIDE;
        cull(grid, &(struct tile_part){.box = {{0, y, z}, {CHUNK_SIDE, y + 1, z + 1}}}, box.low, CULL_AND_CLIP,
             &patches);
        if (patches.count >= mesher->most_patches / 2)
            add_patches(mesher, number, &patches);
    }
    add_patches(mesher, number, &patches);
    VECTOR_FREE(&patches);
    free(grid);
}

size_t whole_finish(struct whole_mesher *mesher)
{
    end_piece(mesher);
    return fflush(mesher->file) == 0 && !ferror(mesher->file) ? mesher->pieces.count : 0;
}

/* ---- Stitching ---- */

/* Fills an empty vector from the file, or leaves it empty. */
#define READ_VECTOR(vector, wanted, file)                                                                 \
    do {                                                                                                  \
        VECTOR_RESERVE(vector, wanted);                                                                   \
        (vector)->count = fread((vector)->items, (wanted) * sizeof *(vector)->items, 1, file) * (wanted); \
    } while (0)

static bool touch(const struct tile_box *a, const struct tile_box *b)
{
    bool touches = true;
    for (int k = 0; k < 3; k++)
        touches &= a->low[k] <= b->high[k] && b->low[k] <= a->high[k];
    return touches;
}

/* Within one of them, or on its border. */
static bool is_in_chunks(const struct map *chunks, struct tile_point point)
{
    struct tile_box places;
    for (int k = 0; k < 3; k++) {
        int32_t rest = point.at[k] & (CHUNK_UNITS - 1), place = (point.at[k] - rest) / CHUNK_UNITS;
        places.low[k] = place - (rest == 0);
        places.high[k] = place + 1;
    }
    TILE_BOX_EACH (place, &places)
        if (map_get_number(chunks, chunk_number_of(place)))
            return true;
    return false;
}

/* The corners of other pieces that may lie on this one's edges. Its box alone could take in any number of them. */
static tile_vertices corners_beside(const struct whole_mesher *mesher, const struct whole_piece *piece,
                                    const chunk_numbers *numbers)
{
    tile_vertices beside = {0}, points = {0};
    struct map chunks = {0};
    for (size_t i = 0; mesher->pieces.count > 1 && i < numbers->count; i++)
        map_put_number(&chunks, numbers->items[i], 1);
    VECTOR_EACH (other, &mesher->pieces) {
        if (other == piece || !touch(&other->bounds, &piece->bounds))
            continue;
        fseeko(mesher->file, other->offset + (off_t)(other->chunk_count * sizeof *numbers->items), SEEK_SET);
        READ_VECTOR(&points, other->point_count, mesher->file);
        VECTOR_EACH (vertex, &points) {
            const int32_t *at = vertex->point.at;
            struct tile_box spot = {{at[0], at[1], at[2]}, {at[0], at[1], at[2]}};
            if (touch(&spot, &piece->bounds) && is_in_chunks(&chunks, vertex->point))
                VECTOR_PUSH(&beside, *vertex);
        }
    }
    VECTOR_FREE(&points);
    map_free(&chunks);
    return beside;
}

struct tile_meshes whole_mesh_piece(const struct whole_mesher *mesher, size_t index, uint32_t vertex_limit)
{
    const struct whole_piece *piece = &mesher->pieces.items[index];
    chunk_numbers numbers = {0};
    struct tile_surface surface = {0};
    fseeko(mesher->file, piece->offset, SEEK_SET);
    READ_VECTOR(&numbers, piece->chunk_count, mesher->file);
    READ_VECTOR(&surface.points, piece->point_count, mesher->file);
    READ_VECTOR(&surface.polygons, piece->polygon_count, mesher->file);
    if (ferror(mesher->file) || feof(mesher->file))
        surface.points.count = surface.polygons.count = 0;
    tile_vertices beside = corners_beside(mesher, piece, &numbers);
    stitch_beside(&surface, &beside);
    VECTOR_FREE(&beside);
    VECTOR_FREE(&numbers);
    return mesh_surface(&surface, vertex_limit);
}

void whole_free(struct whole_mesher *mesher)
{
    VECTOR_FREE(&mesher->patches);
    VECTOR_FREE(&mesher->chunks);
    VECTOR_FREE(&mesher->pieces);
}
