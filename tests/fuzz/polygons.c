/* Any bytes are a PLY file, or an OBJ that is also its own MTL library: a model of sound triangles, or an error. */
#include "bake/import/obj/obj.h"
#include "bake/import/ply/ply.h"
#include "fuzz/model.h"

static bool is_ply;

static bool read_polygons(struct model_builder *builder, struct error *error)
{
    bool is_read = (is_ply ? ply_read : obj_read)(builder, error);
    assert(is_read || *error->text);
    return is_read;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    is_ply = length && *bytes == 'p';
    fuzz_model("model.mtl", bytes, length, read_polygons);
    return 0;
}
