/* Decides which placements are drawn and which are solid, by what the designer said: Unreal's prefixes, Godot's
 * suffixes, and `collision: false` in extras. docs/baking.md has the rules. One thread. */
#ifndef BAKE_IMPORT_ROLES_H
#define BAKE_IMPORT_ROLES_H

#include "bake/import/model.h"

struct placement_role {
    bool is_drawn;
    bool is_solid;        /* under --collision none too, where it matters to `collision: visible` */
    bool is_exact;        /* its collision is not simplified unless --collision says so */
    bool is_convex;       /* each of its connected pieces is */
    const char *material; /* what a hit on it says; the model's */
};

/* Returns a role for each placement, for free(). It changes the model: convex shapes become placements of their own,
 * and those that are neither drawn nor solid go. Afterwards a part's drawn placements are all solid, or none is. */
struct placement_role *roles_assign(struct imported_model *model, const struct import_options *options,
                                    struct bake_progress *progress);

#endif
