/* A world's `editable:`, and the keys that go with it. config.h says who owns what is read, and which threads may use
 * it. */
#ifndef CONFIG_EDITING_H
#define CONFIG_EDITING_H

#include "config/replicate.h"
#include "land/kinds.h"
#include "settings/setting.h"
#include "tiles/style.h"

struct config_editing {
    bool has_save; /* `editable` is there: with false, what has been saved is shown and cannot be changed */
    bool is_editable;
    bool is_follower;                   /* it takes changes from elsewhere, and refuses local edits */
    struct config_replicate *replicate; /* or NULL */
    struct day_rates rates;
    double near_m; /* a view this near keeps a transient object */
    uint64_t linger_ms;
    uint64_t carry_over;           /* a save's fingerprint, or 0 */
    struct kind_settings *kinds;   /* NULL without a save */
    struct tile_style *tile_style; /* likewise */
};

/* Asks the map `world` for its keys. For config_editing_free(), also after an error. */
struct config_editing config_read_editing(struct setting *world);
void config_editing_free(struct config_editing *editing);

#endif
