/* Putting libyaml's complaints into words that say what to do. Pure functions. */
#ifndef CONFIG_SYNTAX_H
#define CONFIG_SYNTAX_H

#include <yaml.h>

#include "base/error.h"

#define NO_BREAK_SPACE "\xC2\xA0"
#define NO_BREAK_ADVICE "a no-break space, as web pages have, stands where a space should; type it again"

/* Why `parser` failed on `text`. Returns the line to blame. */
size_t syntax_explain(const yaml_parser_t *parser, const char *text, struct error *cause);

#endif
