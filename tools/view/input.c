#include "input.h"

#include <SDL.h>
#include <math.h>
#include <stdio.h>

#include "tiler.h"

#define KEY_TURN_RAD_PER_S 1.5
#define MOUSE_TURN_RAD_PER_PX 0.003
#define CLICK_PX 4 /* a button that moves farther is dragged */
#define WHEEL_STEP 1.3
#define WHEEL_MIN_M_PER_S 0.01
#define WHEEL_MAX_M_PER_S 5000.0

static void turn(struct camera *camera, double left_rad, double up_rad)
{
    camera->heading.yaw_rad += left_rad;
    camera->heading.pitch_rad = fmax(-M_PI / 2, fmin(M_PI / 2, camera->heading.pitch_rad + up_rad));
}

/* As options that give the same view again. */
static void print_camera(const struct camera *camera)
{
    const double *at = camera->position;
    struct axes axes = heading_axes(camera->heading);
    printf("--at %.2f,%.2f,%.2f --look %.2f,%.2f,%.2f\n", at[0], at[1], at[2], at[0] + 100 * axes.forward[0],
           at[1] + 100 * axes.forward[1], at[2] + 100 * axes.forward[2]);
    fflush(stdout);
}

static void toggle(struct settings *settings, uint32_t overlay)
{
    const uint32_t colourings = OVERLAY_LEVELS | OVERLAY_PIECES;
    if (overlay & colourings)
        settings->overlays &= ~colourings | overlay;
    settings->overlays ^= overlay;
}

/* Keys are taken by their place on the keyboard, whatever its layout. */
static bool press(struct controls controls, SDL_Scancode key)
{
    if (key >= SDL_SCANCODE_1 && key <= SDL_SCANCODE_5)
        toggle(controls.settings, 1u << (key - SDL_SCANCODE_1));
    else if (key == SDL_SCANCODE_H || key == SDL_SCANCODE_F1)
        toggle(controls.settings, OVERLAY_KEYS);
    else if (key == SDL_SCANCODE_F)
        controls.player->walks = !controls.player->walks;
    else if (key == SDL_SCANCODE_P)
        print_camera(controls.camera);
    else if (key == SDL_SCANCODE_M || (key == SDL_SCANCODE_ESCAPE && SDL_GetRelativeMouseMode()))
        SDL_SetRelativeMouseMode(!SDL_GetRelativeMouseMode());
    else
        return key != SDL_SCANCODE_ESCAPE;
    return true;
}

/* Strokes repeat while their key is held. */
static void press_to_build(struct edit_tools *builder, SDL_Scancode key, bool is_repeat)
{
    static const SDL_Scancode keys[] = {
        [TOOL_CRATE] = SDL_SCANCODE_C, [TOOL_HUT] = SDL_SCANCODE_B,   [TOOL_REMOVE] = SDL_SCANCODE_X,
        [TOOL_RAISE] = SDL_SCANCODE_R, [TOOL_LOWER] = SDL_SCANCODE_T, [TOOL_LEVEL] = SDL_SCANCODE_L,
        [TOOL_PAINT] = SDL_SCANCODE_V,
    };
    for (enum tool tool = is_repeat ? TOOL_RAISE : TOOL_CRATE; tool < LENGTH(keys); tool++)
        if (key == keys[tool])
            builder_use(builder, tool);
    if (key == SDL_SCANCODE_LEFTBRACKET || key == SDL_SCANCODE_RIGHTBRACKET)
        builder_scale_brush(builder, key == SDL_SCANCODE_LEFTBRACKET ? 0.5f : 2);
}

static void press_for_tiles(struct edit_tools *builder, SDL_Scancode key, bool goes_back)
{
    int step = goes_back ? -1 : 1;
    if (key == SDL_SCANCODE_G)
        tiler_next_shape(builder);
    else if (key == SDL_SCANCODE_O || key == SDL_SCANCODE_N)
        tiler_change(builder, key == SDL_SCANCODE_O ? step : 0, key == SDL_SCANCODE_N ? step : 0);
}

static void use_mouse(struct edit_tools *builder, const SDL_Event *event)
{
    const SDL_MouseButtonEvent *button = &event->button;
    if (event->type == SDL_MOUSEBUTTONDOWN)
        builder->dragged_px = 0;
    if (event->type == SDL_MOUSEMOTION && event->motion.state)
        builder->dragged_px += abs(event->motion.xrel) + abs(event->motion.yrel);
    if (event->type != SDL_MOUSEBUTTONUP || (button->button != SDL_BUTTON_LEFT && button->button != SDL_BUTTON_RIGHT))
        return;
    int width = 1, height = 1;
    SDL_GetWindowSize(SDL_GetWindowFromID(button->windowID), &width, &height);
    if (SDL_GetRelativeMouseMode())
        tiler_click(builder, 0, 0, button->button == SDL_BUTTON_RIGHT);
    else if (builder->dragged_px <= CLICK_PX)
        tiler_click(builder, (2.0 * button->x + 1 - width) / height, (height - 1 - 2.0 * button->y) / height,
                    button->button == SDL_BUTTON_RIGHT);
}

static bool handle(struct controls controls, const SDL_Event *event)
{
    use_mouse(controls.builder, event);
    if (event->type == SDL_KEYDOWN && !(event->key.keysym.mod & (KMOD_ALT | KMOD_GUI | KMOD_CTRL))) {
        press_for_tiles(controls.builder, event->key.keysym.scancode, event->key.keysym.mod & KMOD_SHIFT);
        press_to_build(controls.builder, event->key.keysym.scancode, event->key.repeat);
    }
    if (event->type == SDL_KEYDOWN && !event->key.repeat && !(event->key.keysym.mod & (KMOD_ALT | KMOD_GUI)))
        return press(controls, event->key.keysym.scancode);
    if (event->type == SDL_MOUSEMOTION && (event->motion.state || SDL_GetRelativeMouseMode()))
        turn(controls.camera, -event->motion.xrel * MOUSE_TURN_RAD_PER_PX, -event->motion.yrel * MOUSE_TURN_RAD_PER_PX);
    if (event->type == SDL_MOUSEWHEEL) {
        double m_per_s = controls.player->fly_m_per_s * pow(WHEEL_STEP, event->wheel.y);
        controls.player->fly_m_per_s = fmax(WHEEL_MIN_M_PER_S, fmin(WHEEL_MAX_M_PER_S, m_per_s));
    }
    return event->type != SDL_QUIT;
}

bool input_handle_events(struct controls controls)
{
    for (SDL_Event event; SDL_PollEvent(&event);)
        if (!handle(controls, &event))
            return false;
    return true;
}

struct intent input_read_keys(struct camera *camera, double elapsed_s)
{
    const Uint8 *down = SDL_GetKeyboardState(NULL);
    double turn_rad = KEY_TURN_RAD_PER_S * elapsed_s;
    turn(camera, (down[SDL_SCANCODE_LEFT] - down[SDL_SCANCODE_RIGHT]) * turn_rad,
         (down[SDL_SCANCODE_UP] - down[SDL_SCANCODE_DOWN]) * turn_rad);
    return (struct intent){
        .forward = down[SDL_SCANCODE_W] - down[SDL_SCANCODE_S],
        .right = down[SDL_SCANCODE_D] - down[SDL_SCANCODE_A],
        .up = (down[SDL_SCANCODE_E] | down[SDL_SCANCODE_SPACE]) - down[SDL_SCANCODE_Q],
        .hurry = down[SDL_SCANCODE_LSHIFT] | down[SDL_SCANCODE_RSHIFT],
    };
}
