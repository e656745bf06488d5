/* What a document is made of, for this folder's files alone. Aliases and merges are spelled out, so each setting has
 * one parent, and one trail of keys that leads to it. The document owns it all, and one thread uses it at a time. */
#ifndef SETTINGS_TREE_H
#define SETTINGS_TREE_H

#include "base/error.h"
#include "base/vector.h"

enum {
    DOCUMENT_MAX_BYTES = 4 << 20,
    DOCUMENT_MAX_SETTINGS = 200000, /* with aliases spelled out */
    DOCUMENT_MAX_DEPTH = 32,
};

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
    bool has_error;
    struct error error;
    struct setting *incomplete_map; /* where the error is a missing key, which a misspelt one would explain */
};

/* Fills in the document's root. `bytes` are UTF-8, or UTF-16 with a byte order mark. */
bool document_build(struct document *document, const void *bytes, size_t length, struct error *error);

#endif
