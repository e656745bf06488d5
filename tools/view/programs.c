#include "programs.h"

#include <stdio.h>
#include <stdlib.h>

/* A string for each file in shaders/, made by the Makefile. */
#include "tools/view/shaders.inc"

static const struct {
    const char *vertex, *fragment;
} sources[] = {
    [PROGRAM_SURFACE] = {surface_vertex_glsl, surface_fragment_glsl},
    [PROGRAM_SKY] = {screen_vertex_glsl, sky_fragment_glsl},
    [PROGRAM_LINE] = {line_vertex_glsl, line_fragment_glsl},
    [PROGRAM_COPY] = {screen_vertex_glsl, copy_fragment_glsl},
};

/* In the order of their bits, and of their units. */
static const char *const feature_names[] = {"ALBEDO_MAP", "EMISSIVE_MAP", "NORMAL_MAP", "ORM_MAP", "INSTANCED",
                                            "CUTOUT",     "BLEND",        "WATER",      "SHADOWS", "DEPTH_ONLY"};
static const char *const sampler_names[] = {"albedo_map", "emissive_map", "normal_map", "orm_map", "shadow_maps"};

void programs_open(struct programs *programs)
{
    *programs = (struct programs){.clip_control = epoxy_has_gl_extension("GL_ARB_clip_control")};
    glGenVertexArrays(1, &programs->no_vertices);
    glGenBuffers(1, &programs->pass_buffer);
    glBindBufferBase(GL_UNIFORM_BUFFER, 0, programs->pass_buffer);
    programs_set_pass(programs, &(struct pass){0});
}

void programs_close(struct programs *programs)
{
    while (programs->all) {
        struct program *program = programs->all;
        programs->all = program->next;
        glDeleteProgram(program->name);
        id_cache_release(program);
        free(program);
    }
    glDeleteBuffers(1, &programs->pass_buffer);
    glDeleteVertexArrays(1, &programs->no_vertices);
}

void programs_set_pass(struct programs *programs, const struct pass *pass)
{
    glBindBuffer(GL_UNIFORM_BUFFER, programs->pass_buffer);
    glBufferData(GL_UNIFORM_BUFFER, sizeof *pass, pass, GL_STREAM_DRAW);
}

static void add_shader(GLuint program, GLenum stage, const char *macros, const char *source)
{
    GLuint shader = glCreateShader(stage);
    glShaderSource(shader, 3, (const char *[]){macros, common_glsl, source}, NULL);
    glCompileShader(shader);
    GLint compiled;
    glGetShaderiv(shader, GL_COMPILE_STATUS, &compiled);
    if (!compiled) {
        char log[1024];
        glGetShaderInfoLog(shader, sizeof log, NULL, log);
        complain("%s", log);
    }
    glAttachShader(program, shader);
    glDeleteShader(shader);
}

static GLuint link_program(enum program_kind kind, uint32_t features, bool own_depth)
{
    char macros[512];
    int length = snprintf(macros, sizeof macros, "#version 330 core\n#define OWN_DEPTH %d\n", own_depth);
    for (size_t i = 0; i < LENGTH(feature_names); i++)
        length += snprintf(macros + length, sizeof macros - (size_t)length, "#define %s %u\n", feature_names[i],
                           features >> i & 1);
    GLuint name = glCreateProgram();
    add_shader(name, GL_VERTEX_SHADER, macros, sources[kind].vertex);
    add_shader(name, GL_FRAGMENT_SHADER, macros, sources[kind].fragment);
    glLinkProgram(name);
    GLint linked;
    glGetProgramiv(name, GL_LINK_STATUS, &linked);
    if (!linked) {
        char log[1024];
        glGetProgramInfoLog(name, sizeof log, NULL, log);
        complain("%s refused a shader: %s", (const char *)glGetString(GL_RENDERER), log);
        exit(EXIT_FAILURE);
    }
    return name;
}

static struct program *find_program(struct programs *programs, wc_id id, enum program_kind kind, uint32_t features)
{
    struct program *program = id_cache_hold(&programs->store, id, sizeof *program);
    if (program->name) {
        id_cache_release(program);
        return program;
    }
    program->name = link_program(kind, features, !programs->clip_control);
    program->offset = glGetUniformLocation(program->name, "offset");
    program->paint = glGetUniformLocation(program->name, "paint");
    glUseProgram(program->name);
    for (size_t unit = 0; unit < LENGTH(sampler_names); unit++)
        glUniform1i(glGetUniformLocation(program->name, sampler_names[unit]), (GLint)unit);
    program->next = programs->all;
    programs->all = program;
    return program;
}

const struct program *programs_use(struct programs *programs, enum program_kind kind, uint32_t features)
{
    wc_id id = (wc_id)kind << 32 | features;
    if (!programs->current || programs->current->stored.id != id) {
        programs->current = find_program(programs, id, kind, features);
        glUseProgram(programs->current->name);
    }
    return programs->current;
}

static void fill_viewport(struct programs *programs, enum program_kind kind)
{
    programs_use(programs, kind, 0);
    glDisable(GL_CULL_FACE);
    glBindVertexArray(programs->no_vertices);
    glDrawArrays(GL_TRIANGLES, 0, 3);
}

void programs_copy(struct programs *programs, GLuint texture)
{
    glBindTexture(GL_TEXTURE_2D, texture);
    fill_viewport(programs, PROGRAM_COPY);
}

void programs_sky(struct programs *programs)
{
    fill_viewport(programs, PROGRAM_SKY);
}
