/* Around libyaml, which reads YAML 1.1: the two things that JSON and YAML 1.2 allow and it does not, and its complaints
 * in words that say what to do. Pure functions. */
#ifndef SETTINGS_SYNTAX_H
#define SETTINGS_SYNTAX_H

#include <yaml.h>

#include "base/error.h"

/* Rewrites terminated text in place, with every line where it was, and returns its new length. */
size_t syntax_bridge(char *text, size_t length);

/* What to do about a line or an unquoted value that pasting has spoilt; or NULL. libyaml stumbles over such a line
 * only later, or blames something else. */
const char *syntax_pasting_advice(const char *line, size_t length);

/* Why `parser` failed on `text`. Returns the line to blame. */
size_t syntax_explain(const yaml_parser_t *parser, const char *text, struct error *cause);

#endif
