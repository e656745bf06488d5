/* What a document is made of, for this folder's files alone. Aliases and merges are spelled out, so each setting has
 * one parent, and one trail of keys that leads to it. */
#ifndef SETTINGS_TREE_H
#define SETTINGS_TREE_H

#include "base/vector.h"
#include "settings/setting.h"

enum setting_type {
    SETTING_BLANK, /* nothing was written */
    SETTING_NULL,  /* `null` or `~` */
    SETTING_TEXT,  /* any other scalar: whoever reads it decides what it means */
    SETTING_LIST,
    SETTING_MAP,
};

struct setting {
    struct document *document;
    struct setting *parent;
    const char *key;  /* NULL unless its parent is a map */
    const char *text; /* empty for lists and maps */
    VECTOR(struct setting *) children;
    VECTOR(const char *) known_keys; /* those that readers asked this map for */
    enum setting_type type;
    unsigned line; /* of its key, if it has one */
    bool quoted, asked_for, required;
};

struct document {
    char *path;
    char *folder; /* absolute */
    struct setting *root;
    VECTOR(struct setting *) settings; /* every one that was made, in the tree or not */
    VECTOR(char *) texts;
    bool faulty;
    struct error fault;
    struct setting *incomplete_map; /* where the fault is a missing key, which a misspelt one would explain */
};

/* Fills in the document's root. `bytes` may be in any encoding that encoding.h takes. */
bool document_build(struct document *document, const void *bytes, size_t length, struct error *error);

enum {
    QUOTE_BYTES = 192
};

/* Puts `text` in quotes for a message; or writes "this" where it is long, or could be part of a URL with a secret. */
const char *quote_unless_secret(char out[QUOTE_BYTES], const char *text);

/* As setting_path(), for a path that was found in `setting`. */
char *path_resolve(struct setting *setting, const char *given);

#endif
