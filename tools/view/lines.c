#include "lines.h"

#include "palette.h"

#define HIDDEN_ALPHA 0.06f

/* The `paint` of shaders/line_vertex.glsl. */
struct ink {
    struct color color;
    float scale[4];
};

static void draw_wire(const struct surfaces *surfaces, const struct wireframe *wire, const double origin[3],
                      const float bounds[6], struct ink ink)
{
    float box[6], offset[3];
    camera_box(surfaces->camera, origin, bounds, box);
    if (!projection_sees(&surfaces->projection, box))
        return;
    const struct program *program = programs_use(surfaces->programs, PROGRAM_LINE, 0);
    camera_offset(surfaces->camera, origin, offset);
    glUniform3fv(program->offset, 1, offset);
    glUniform4fv(program->paint, sizeof ink / sizeof(float[4]), (const float *)&ink);
    wire_draw(wire);
}

static void draw_cells(const struct surfaces *surfaces, const struct wireframe *box)
{
    const wc_list *cells = &surfaces->scene->frame->cells;
    for (uint32_t i = 0; i < cells->count; i++) {
        const wc_cell *cell = wc_list_at(cells, i);
        struct ink ink = {.color = color_of_cell(cell)};
        float bounds[6] = {0};
        for (int k = 0; k < 3; k++)
            ink.scale[k] = bounds[k + 3] = (float)(cell->box[k + 3] - cell->box[k]);
        draw_wire(surfaces, box, cell->box, bounds, ink);
    }
}

static void draw_collision(const struct surfaces *surfaces, float alpha)
{
    const struct scene *scene = surfaces->scene;
    for (uint32_t i = 0; i < scene->wire_count; i++) {
        const wc_shape *shape = wc_list_at(&scene->frame->shapes, i);
        struct ink ink = {color_of_shape(shape), {1, 1, 1}};
        ink.color.alpha = alpha;
        draw_wire(surfaces, scene->wires[i], shape->origin, shape->bounds, ink);
    }
}

void lines_draw(const struct surfaces *surfaces, const struct wireframe *box)
{
    glBlendFunc(GL_SRC_ALPHA, GL_ONE_MINUS_SRC_ALPHA);
    if (surfaces->settings->overlays & OVERLAY_CELLS)
        draw_cells(surfaces, box);
    if (surfaces->settings->overlays & OVERLAY_COLLISION) {
        draw_collision(surfaces, 1);
        /* Collision often lies just inside what is drawn, so what is hidden shows faintly. */
        glDepthFunc(GL_LESS);
        draw_collision(surfaces, HIDDEN_ALPHA);
    }
}
