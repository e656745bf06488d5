#include "window.h"

#include <SDL.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "figures.h"
#include "input.h"

#define MIN_UPLOAD_S 0.004
#define MAX_STEP_S 0.25         /* a longer frame moves the player no farther */
#define MIN_FRAME_S (1.0 / 250) /* where the display does not set the pace */

struct viewer_window {
    const struct options *options;
    SDL_Window *sdl;
    SDL_GLContext context;
    int samples;
    struct target target, resolved;
    struct viewer viewer;
    struct viewer_player player;
    struct edit_tools builder;
    struct figures figures;
    wc_error told; /* the error that was last reported */
};

static bool open_window(struct viewer_window *window)
{
    const struct options *options = window->options;
    bool started = SDL_Init(SDL_INIT_VIDEO) == 0;
    /* SDL falls back on these, whose windows nobody can see or close. */
    if (!started || !strcmp(SDL_GetCurrentVideoDriver(), "offscreen") ||
        !strcmp(SDL_GetCurrentVideoDriver(), "dummy")) {
        complain("there is no display for a window: use --screenshot FILE.png");
        return false;
    }
    SDL_GL_SetAttribute(SDL_GL_CONTEXT_MAJOR_VERSION, 3);
    SDL_GL_SetAttribute(SDL_GL_CONTEXT_MINOR_VERSION, 3);
    SDL_GL_SetAttribute(SDL_GL_CONTEXT_PROFILE_MASK, SDL_GL_CONTEXT_PROFILE_CORE);
    SDL_GL_SetAttribute(SDL_GL_DEPTH_SIZE, 0);
    window->sdl =
        SDL_CreateWindow(options->world, SDL_WINDOWPOS_UNDEFINED, SDL_WINDOWPOS_UNDEFINED, options->width,
                         options->height, SDL_WINDOW_OPENGL | SDL_WINDOW_RESIZABLE | SDL_WINDOW_ALLOW_HIGHDPI);
    window->context = window->sdl ? SDL_GL_CreateContext(window->sdl) : NULL;
    if (!window->context) {
        complain("cannot open a window with OpenGL 3.3: %s", SDL_GetError());
        return false;
    }
    SDL_GL_SetSwapInterval(1);
    SDL_StopTextInput();
    return true;
}

static void choose_quality(struct viewer_window *window)
{
    const struct options *options = window->options;
    int antialias = options->antialias ? options->antialias : gl_is_software() ? 1 : 2;
    GLint most;
    glGetIntegerv(GL_MAX_SAMPLES, &most);
    window->samples = antialias > 1 ? SDL_min(2 * antialias, most) : 1;
    if (gl_is_software() && !options->has_shadows)
        window->viewer.settings.shadows_m = 0;
}

static void blit(GLuint from, GLuint to, int width, int height)
{
    glBindFramebuffer(GL_READ_FRAMEBUFFER, from);
    glBindFramebuffer(GL_DRAW_FRAMEBUFFER, to);
    glBlitFramebuffer(0, 0, width, height, 0, 0, width, height, GL_COLOR_BUFFER_BIT, GL_NEAREST);
}

/* Samples can only be resolved into their own format, which the window's need not be. */
static bool present(struct viewer_window *window)
{
    const struct target *target = &window->target;
    if (window->samples > 1) {
        if (!target_fit(&window->resolved, target->width, target->height, 1))
            return false;
        blit(target->framebuffer, window->resolved.framebuffer, target->width, target->height);
        target = &window->resolved;
    }
    glDisable(GL_FRAMEBUFFER_SRGB);
    blit(target->framebuffer, 0, target->width, target->height);
    glEnable(GL_FRAMEBUFFER_SRGB);
    SDL_GL_SwapWindow(window->sdl);
    return gl_is_well();
}

static void set_title(struct viewer_window *window)
{
    char line[256], title[512];
    figures_format(&window->figures, &window->viewer, line, sizeof line);
    snprintf(title, sizeof title, "%s: %s (H for keys)", window->options->world, line);
    SDL_SetWindowTitle(window->sdl, title);
}

/* The rest of the world carries on, and a file that is mended comes back by itself, so the window stays. */
static void report_errors(struct viewer_window *window)
{
    wc_view *view = window->viewer.view;
    wc_error error;
    if (!(wc_view_progress(view, NULL, 0) & WC_STATE_FAILED) ||
        wc_view_wait(view, WC_STATE_COMPLETE, 0, &error) == WC_OK || !strcmp(error.message, window->told.message))
        return;
    complain("%s", error.message);
    window->told = error;
}

static bool tick(struct viewer_window *window, double time_s, double elapsed_s)
{
    struct viewer *viewer = &window->viewer;
    double step_s = fmin(elapsed_s, MAX_STEP_S);
    struct intent intent = input_read_keys(&viewer->camera, step_s);
    player_move(&window->player, &viewer->camera, viewer->newest, intent, step_s, viewer->velocity);

    int width, height;
    SDL_GL_GetDrawableSize(window->sdl, &width, &height);
    report_errors(window);
    builder_tend(&window->builder);
    if (!target_fit(&window->target, SDL_max(width, 1), SDL_max(height, 1), window->samples) ||
        !viewer_follow(viewer, window->target.height))
        return false;
    double upload_s =
        window->options->upload_ms > 0 ? window->options->upload_ms / 1000 : fmax(MIN_UPLOAD_S, elapsed_s / 4);
    viewer_stream(viewer, now_s() + upload_s);

    viewer_draw(viewer, &window->target, time_s);
    if (figures_count(&window->figures, &viewer->progress))
        set_title(window);
    figures_draw(&window->figures, viewer, &window->target, 1);
    builder_draw(&window->builder, &window->target);
    return present(window);
}

static bool loop(struct viewer_window *window)
{
    struct controls controls = {&window->viewer.camera, &window->viewer.settings, &window->player, &window->builder};
    double opened_s = now_s(), last_s = opened_s;
    while (input_handle_events(controls)) {
        double began_s = now_s();
        if (!tick(window, began_s - opened_s, began_s - last_s))
            return false;
        last_s = began_s;
        SDL_Delay((Uint32)(1000 * fmax(0, began_s + MIN_FRAME_S - now_s())));
    }
    return true;
}

int window_run(wc_client *client, const struct options *options, const struct start *start)
{
    struct viewer_window window = {.options = options,
                                   .player = {.walks = options->walk, .fly_m_per_s = start->fly_m_per_s}};
    bool well =
        open_window(&window) && viewer_open(&window.viewer, client, options->world, &start->camera, &start->settings);
    if (well) {
        choose_quality(&window);
        builder_open(&window.builder, &window.viewer, options->world);
        well = loop(&window);
        builder_close(&window.builder);
        target_close(&window.resolved);
        target_close(&window.target);
        viewer_close(&window.viewer);
    }
    if (window.context)
        SDL_GL_DeleteContext(window.context);
    if (window.sdl)
        SDL_DestroyWindow(window.sdl);
    SDL_Quit();
    return well ? EXIT_SUCCESS : EXIT_FAILURE;
}
