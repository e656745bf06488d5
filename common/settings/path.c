/* Reading settings that name a file on this machine. */
#include <limits.h>

#include "settings/tree.h"

/* Drops "." and doubled slashes. ".." stays, since what comes before it may be a link. */
static void tidy(char *path)
{
    char *out = path;
    for (const char *in = path + strspn(path, "/"); *in; in += strspn(in, "/")) {
        size_t length = strcspn(in, "/");
        if (length != 1 || in[0] != '.') {
            *out++ = '/';
            memmove(out, in, length);
            out += length;
        }
        in += length;
    }
    if (out == path)
        *out++ = '/';
    *out = '\0';
}

char *path_resolve(struct setting *setting, const char *given)
{
    const char *start = given[0] == '/' ? "" : setting->document->folder;
    if (!*given) {
        setting_fail(setting, "is empty; give a path");
        return NULL;
    }
    if (strcmp(given, "~") == 0 || strncmp(given, "~/", 2) == 0) {
        start = getenv("HOME");
        given++;
        if (!start || start[0] != '/') {
            setting_fail(setting, "starts with ~, but $HOME is not set; give the whole path");
            return NULL;
        }
    }
    char *path = text_format("%s/%s", start, given);
    tidy(path);
    if (strlen(path) < PATH_MAX)
        return path;
    setting_fail(setting, "is longer than the %d bytes that a path may have", PATH_MAX - 1);
    free(path);
    return NULL;
}

char *setting_path(struct setting *setting)
{
    const char *given = setting_text(setting, NULL);
    return given ? path_resolve(setting, given) : NULL;
}
