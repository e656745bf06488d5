/* Reads the input as a glTF file, through the builder, with all that it does to meshes and pictures. */
#include "bake/import/gltf/gltf.h"
#include "fuzz/model.h"

static bool read_gltf(struct model_builder *builder, struct error *error)
{
    enum gltf_result result = gltf_read(builder, error);
    assert((result == GLTF_ERROR) == (*error->text != '\0'));
    return result == GLTF_READ;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    fuzz_model("model.gltf", bytes, length, read_gltf);
    return 0;
}
