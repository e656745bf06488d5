/* PLY's container: a header that declares elements and their properties, and then each element's rows. It knows nothing
 * of what they mean. A file points into the caller's bytes, and cuts their text up in place. Pure. */
#ifndef BAKE_IMPORT_PLY_ELEMENTS_H
#define BAKE_IMPORT_PLY_ELEMENTS_H

#include "bake/import/words.h"
#include "base/error.h"
#include "base/vector.h"

struct ply_type {
    const char *name, *other_name;
    unsigned bytes;
    bool is_signed, is_float;
};

struct ply_property {
    const char *name;
    const struct ply_type *type;
    const struct ply_type *count_type; /* NULL but for a list */
    VECTOR(double) values;             /* of the row last read: exactly one, but for a list */
};

struct ply_element {
    const char *name;
    uint64_t count; /* the file is long enough for this many */
    VECTOR(struct ply_property) properties;
};

struct ply_file {
    VECTOR(struct ply_element) elements;
    VECTOR(const char *) textures; /* from "comment TextureFile NAME" */
    bool is_text, is_big_endian;
    struct text_lines lines; /* `next` is also where binary rows go on */
    char *line;              /* what is left of the line of text */
    const char *end;
};

/* `bytes` has a NUL after its `length`. Close the file whatever the result. */
bool ply_open(struct ply_file *file, char *bytes, size_t length, struct error *error);
void ply_close(struct ply_file *file);

/* The caller reads every row of every element, in their order. */
bool ply_read_row(struct ply_file *file, struct ply_element *element, struct error *error);

/* The first of some names, parted by blanks, that the element has; or NULL. */
const struct ply_property *ply_find(const struct ply_element *element, const char *names, bool is_list);

#endif
