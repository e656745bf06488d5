/* Reading a YAML or JSON file of settings, with every key, type and value checked.
 *
 *     struct document *document = document_read(path, error);
 *     if (!document)
 *         return false;
 *     struct setting *lots = setting_get(document_root(document), "lots");
 *     rules->width_m = setting_number(setting_get(lots, "width"), 1, 500, 20);
 *     rules->name = text_copy(setting_text(setting_require(lots, "name"), ""));
 *     return document_close(document, error);
 *
 * Readers need no error handling. Every call takes NULL for a setting that is absent, and returns its fallback for
 * one that is absent, `null` or wrong. The document keeps the first error, and document_close() reports it as
 * "FILE:LINE: lots.width: what is wrong; what to do". A key that nobody asked for is an error too, with the nearest
 * one that was asked for as its suggestion: so ask a map for all its keys, whatever the others say.
 *
 * The document owns its settings and their text until it is closed. One thread at a time. */
#ifndef SETTINGS_SETTING_H
#define SETTINGS_SETTING_H

#include "base/error.h"

struct document;
struct setting;

/* Takes UTF-8, UTF-16 with a byte order mark, anchors and merge keys. Top-level keys that start with "x-" are
 * skipped: they are a place for anchors. */
struct document *document_read(const char *path, struct error *error);
/* The same from memory. `path` is for messages, and for where relative paths start. */
struct document *document_parse(const char *path, const void *bytes, size_t length, struct error *error);
/* Never NULL. An empty file is an empty map. */
struct setting *document_root(struct document *document);
/* Whether all is well so far: for checks that are slow, or that make no sense of fallbacks. */
bool document_is_sound(const struct document *document);
/* Frees the document, and fails if it had an error. */
bool document_close(struct document *document, struct error *error);

/* ---- Maps and lists. A key with nothing after it counts as an empty one. ---- */

/* The value of `key`, or NULL. `key` must outlive the document, as a literal does. */
struct setting *setting_get(struct setting *map, const char *key);
/* The same, and an error if `map` is there without it. */
struct setting *setting_require(struct setting *map, const char *key);

/* How many items a list has. */
size_t setting_list(struct setting *list);
/* How many entries a map has whose keys are the user's own names. None of them is then unknown. */
size_t setting_entries(struct setting *map);
/* An item or entry, in the file's order; NULL past the end. */
struct setting *setting_at(struct setting *list_or_map, size_t index);
/* An entry's key. */
const char *setting_key(const struct setting *entry);

/* For a key that takes more than one form. These never make an error. */
bool setting_is_map(const struct setting *setting);
bool setting_is_list(const struct setting *setting);
bool setting_is_word(const struct setting *setting, const char *word);

/* ---- Values. Ranges include both ends, and numbers are always finite. ---- */

const char *setting_text(struct setting *setting, const char *fallback);
/* Text on one line, without the blanks around it, for the caller to free; or NULL. Its errors never quote it. */
char *setting_line(struct setting *setting);
bool setting_bool(struct setting *setting, bool fallback);
int64_t setting_integer(struct setting *setting, int64_t low, int64_t high, int64_t fallback);
double setting_number(struct setting *setting, double low, double high, double fallback);
/* A list of exactly `count` numbers. Returns false, and leaves `numbers` alone, where the others would fall back. */
bool setting_numbers(struct setting *setting, size_t count, double low, double high, double *numbers);
/* "#rrggbb" or "#rgb", as sRGB from 0 to 1. Returns as setting_numbers() does. */
bool setting_colour(struct setting *setting, double srgb[3]);
/* An index into `words`, which ends with NULL. */
int setting_choice(struct setting *setting, const char *const *words, int fallback);

/* As in quantity.h: "512 MiB", "1h30m" and "12 Mbit/s". "off", "never" and "unlimited", in turn, are 0. */
uint64_t setting_bytes(struct setting *setting, uint64_t low, uint64_t high, uint64_t fallback);
uint64_t setting_duration_ms(struct setting *setting, uint64_t low, uint64_t high, uint64_t fallback);
uint64_t setting_bytes_per_s(struct setting *setting, uint64_t low, uint64_t high, uint64_t fallback);

/* An absolute path, for the caller to free, or NULL. Relative ones start at the document's folder, and "~/" at $HOME.
 */
char *setting_path(struct setting *setting);
/* An http:// or https:// URL with its scheme in lower case, or else an absolute path, from a path or a file: URL.
 * For the caller to free, or NULL. Its errors never quote it. */
char *setting_location(struct setting *setting);
/* A proxy's URL in the same way; empty for `none`. */
char *setting_proxy(struct setting *setting);

/* ---- The caller's own checks. ---- */

/* Makes an error at `setting`, which must not be NULL. The file, line and keys go in front. */
void setting_fail(struct setting *setting, const char *format, ...) PRINTF_LIKE(2, 3);
/* Makes the error that `word`, a `noun` such as "biome", is none of `words`, and suggests the nearest. */
void setting_fail_unknown(struct setting *setting, const char *noun, const char *word, const char *const *words);
/* Makes the error that `map` lacks `keys`, such as "url or files". An unknown key within it is reported instead. */
void setting_fail_missing(struct setting *map, const char *keys);
/* Logs a warning with the same place in front. Does nothing for NULL. */
void setting_notice(const struct setting *setting, const char *format, ...) PRINTF_LIKE(2, 3);

#endif
