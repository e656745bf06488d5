#include "config/land_file.h"

int config_land_file(location_list *files, struct setting *setting)
{
    char *location = setting_location(setting);
    if (!location)
        return NO_FILE;
    for (size_t i = 0; i < files->count; i++) {
        if (strcmp(files->items[i], location) == 0) {
            free(location);
            return (int)i;
        }
    }
    VECTOR_PUSH(files, location);
    return (int)files->count - 1;
}

struct replacement config_read_replacement(struct setting *setting)
{
    if (setting_is_map(setting))
        return (struct replacement){text_copy(setting_text(setting_require(setting, "material"), "")), 0};
    const char *text = setting_text(setting, "");
    if (text[strspn(text, "0123456789")])
        return (struct replacement){text_copy(text), 0};
    return (struct replacement){NULL, (uint32_t)setting_integer(setting, 0, UINT32_MAX, 0)};
}
