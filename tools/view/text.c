#include "text.h"

#include <ctype.h>
#include <stdlib.h>

enum {
    GLYPH_WIDTH = 5,
    GLYPH_HEIGHT = 7,
    ADVANCE = 6,
    LINE_HEIGHT = 10,
    MARGIN = 3,
    PANEL_ALPHA = 215,
};

/* Rows of dots, from the top. */
static const char *const glyphs[128] = {
    ['0'] = ".###. #...# #..## #.#.# ##..# #...# .###.", ['1'] = "..#.. .##.. ..#.. ..#.. ..#.. ..#.. .###.",
    ['2'] = ".###. #...# ....# ..##. .#... #.... #####", ['3'] = "####. ....# ....# .###. ....# ....# ####.",
    ['4'] = "#..#. #..#. #..#. ##### ...#. ...#. ...#.", ['5'] = "##### #.... ####. ....# ....# ....# ####.",
    ['6'] = ".###. #.... ####. #...# #...# #...# .###.", ['7'] = "##### ....# ...#. ...#. ..#.. ..#.. ..#..",
    ['8'] = ".###. #...# #...# .###. #...# #...# .###.", ['9'] = ".###. #...# #...# #...# .#### ....# .###.",
    ['A'] = ".###. #...# #...# ##### #...# #...# #...#", ['B'] = "####. #...# #...# ####. #...# #...# ####.",
    ['C'] = ".#### #.... #.... #.... #.... #.... .####", ['D'] = "####. #...# #...# #...# #...# #...# ####.",
    ['E'] = "##### #.... #.... ####. #.... #.... #####", ['F'] = "##### #.... #.... ####. #.... #.... #....",
    ['G'] = ".#### #.... #.... #..## #...# #...# .####", ['H'] = "#...# #...# #...# ##### #...# #...# #...#",
    ['I'] = ".###. ..#.. ..#.. ..#.. ..#.. ..#.. .###.", ['J'] = "....# ....# ....# ....# ....# #...# .###.",
    ['K'] = "#...# #..#. #.#.. ##... #.#.. #..#. #...#", ['L'] = "#.... #.... #.... #.... #.... #.... #####",
    ['M'] = "#...# ##.## #.#.# #...# #...# #...# #...#", ['N'] = "#...# ##..# #.#.# #..## #...# #...# #...#",
    ['O'] = ".###. #...# #...# #...# #...# #...# .###.", ['P'] = "####. #...# #...# ####. #.... #.... #....",
    ['Q'] = ".###. #...# #...# #...# #.#.# #..#. .##.#", ['R'] = "####. #...# #...# ####. #..#. #...# #...#",
    ['S'] = ".#### #.... #.... .###. ....# ....# ####.", ['T'] = "##### ..#.. ..#.. ..#.. ..#.. ..#.. ..#..",
    ['U'] = "#...# #...# #...# #...# #...# #...# .###.", ['V'] = "#...# #...# #...# #...# .#.#. .#.#. ..#..",
    ['W'] = "#...# #...# #...# #...# #.#.# ##.## #...#", ['X'] = "#...# #...# .#.#. ..#.. .#.#. #...# #...#",
    ['Y'] = "#...# #...# .#.#. ..#.. ..#.. ..#.. ..#..", ['Z'] = "##### ....# ...#. ..#.. .#... #.... #####",
    ['.'] = "..... ..... ..... ..... ..... ..... .#...", [','] = "..... ..... ..... ..... ..... .#... #....",
    [':'] = "..... ..... .#... ..... ..... .#... .....", ['/'] = "....# ...#. ...#. ..#.. .#... .#... #....",
    ['-'] = "..... ..... ..... .###. ..... ..... .....",
};

/* With no `pixels` it is only measured. */
struct panel {
    uint8_t (*pixels)[4]; /* bottom row first */
    int width, height;
};

static void stamp(struct panel *panel, char letter, int left, int top)
{
    const char *glyph = glyphs[toupper(letter & 0x7F)];
    for (int dot = 0; glyph && dot < GLYPH_WIDTH * GLYPH_HEIGHT; dot++) {
        int x = dot % GLYPH_WIDTH, y = dot / GLYPH_WIDTH;
        uint8_t *pixel = panel->pixels[(panel->height - 1 - top - y) * panel->width + left + x];
        if (glyph[y * (GLYPH_WIDTH + 1) + x] == '#')
            pixel[0] = pixel[1] = pixel[2] = pixel[3] = 255;
    }
}

static void lay_out(struct panel *panel, const char *text, int max_width)
{
    for (int left = MARGIN, top = MARGIN; *text; text++) {
        if (*text == '\n' || left + ADVANCE + MARGIN > max_width) {
            left = MARGIN;
            top += LINE_HEIGHT;
        }
        if (*text == '\n')
            continue;
        if (panel->pixels) {
            stamp(panel, *text, left, top);
        } else {
            panel->height = top + GLYPH_HEIGHT + MARGIN;
            if (panel->width < left + GLYPH_WIDTH + MARGIN)
                panel->width = left + GLYPH_WIDTH + MARGIN;
        }
        left += ADVANCE;
    }
}

void text_draw(struct programs *programs, const struct target *target, const char *text, int scale)
{
    struct panel panel = {0};
    lay_out(&panel, text, target->width / scale);
    if (!panel.width)
        return;
    panel.pixels = allocate((size_t)panel.width * (size_t)panel.height, sizeof *panel.pixels);
    for (int i = 0; i < panel.width * panel.height; i++)
        panel.pixels[i][3] = PANEL_ALPHA;
    lay_out(&panel, text, target->width / scale);

    GLuint texture;
    glGenTextures(1, &texture);
    glBindTexture(GL_TEXTURE_2D, texture);
    glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, panel.width, panel.height, 0, GL_RGBA, GL_UNSIGNED_BYTE, panel.pixels);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MAG_FILTER, GL_NEAREST);
    glViewport(0, target->height - panel.height * scale, panel.width * scale, panel.height * scale);
    glEnable(GL_BLEND);
    glBlendFunc(GL_SRC_ALPHA, GL_ONE_MINUS_SRC_ALPHA);
    programs_copy(programs, texture);
    glDisable(GL_BLEND);
    glDeleteTextures(1, &texture);
    free(panel.pixels);
}
