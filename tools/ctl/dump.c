/* dump: all of a file as JSON, read back through shared memory. It holds a few assets at a time, so it reads the file
 * twice: first to have the daemon check all of it, and only then to print. */
#include <unistd.h>

#include "ctl/arguments.h"
#include "ctl/assets.h"
#include "ctl/commands.h"
#include "ctl/dump.h"
#include "ctl/output.h"

/* In the order of printing. Lights are checked, and not printed. */
static const struct section {
    const char *key;
    uint32_t kind;
    const char *code;
    bool (*print)(struct ctl *ctl, const wc_frame *frame, uint32_t index, void *file);
} sections[] = {
    {"head", WC_ASSET_CHUNK, "HEAD", dump_head},
    {"kit", WC_ASSET_CHUNK, "KITS", dump_kit},
    {"meshes", WC_ASSET_MESH, NULL, dump_mesh},
    {"outlines", WC_ASSET_OUTLINE, NULL, dump_mesh},
    {"regions", WC_ASSET_CHUNK, "REGN", dump_region},
    {"instances", WC_ASSET_CHUNK, "INST", dump_instances},
    {"materials", WC_ASSET_CHUNK, "MATL", dump_materials},
    {"textures", WC_ASSET_IMAGE, NULL, dump_texture},
    {"hulls", WC_ASSET_CHUNK, "COLL", dump_hulls},
    {"lights", WC_ASSET_CHUNK, "LITE", NULL},
};

static struct asset_run run_of(const struct section *section, wc_file *file)
{
    struct asset_run run = {.source = file->source, .kind = section->kind, .code = section->code, .context = file};
    if (section->kind == WC_ASSET_MESH)
        run.count = file->mesh_count;
    else if (section->kind == WC_ASSET_OUTLINE)
        run.count = file->outline_count;
    else if (section->kind == WC_ASSET_IMAGE)
        run.count = file->image_count;
    else
        run.count = section->print == dump_region ? file->region_count : ASSETS_UNCOUNTED;
    run.label = run.count == ASSETS_UNCOUNTED ? NULL : section->key;
    return run;
}

static bool check_file(struct ctl *ctl, const struct world *world, wc_file *file)
{
    for (size_t i = 0; i < COUNT_OF(sections); i++) {
        struct asset_run run = run_of(&sections[i], file);
        if (!assets_each(ctl, world, &run))
            return false;
    }
    progress_clear();
    return true;
}

static bool print_file(struct ctl *ctl, const struct world *world, wc_file *file)
{
    printf("{\"version\":[%u,%u]", file->version_major, file->version_minor);
    for (const struct section *section = sections; section->print; section++) {
        struct asset_run run = run_of(section, file);
        run.visit = section->print;
        if (isatty(STDOUT_FILENO))
            run.label = NULL;
        bool is_list = section->print != dump_head;
        printf(",\n\"%s\":%s", section->key, is_list ? "[" : "");
        if (!assets_each(ctl, world, &run))
            return false;
        fputs(is_list ? "]" : "", stdout);
    }
    puts("}");
    return true;
}

/* `number` counts from 1, and is 0 where the world should have only one file. */
static bool dump_world(struct ctl *ctl, const struct world *world, uint32_t number)
{
    if (world->files.count == 0 && !*world->entry.error)
        return FAIL(&ctl->error, "%s has no file to dump; export writes what is generated", world->name);
    if (number == 0 && world->entry.source_count > 1 && world->files.count != 1)
        return FAIL(&ctl->error, "%s has %zu open files: choose one with --file", world->name, world->files.count);
    VECTOR_EACH (file, &world->files)
        if (number == 0 || file->source == number - 1)
            return check_file(ctl, world, file) && print_file(ctl, world, file);
    return FAIL(&ctl->error, "%s has no such file open%s%s", world->name, *world->entry.error ? ": " : "",
                world->entry.error);
}

static bool run_dump(struct ctl *ctl)
{
    double number = 0;
    if (option_text(ctl, "file") && !option_number(ctl, "file", 1, 1e6, &number))
        return false;
    if (number != floor(number))
        return FAIL_USAGE(ctl, "--file needs a whole number");
    struct world world = {0};
    bool ok =
        ctl_connect(ctl) && world_find(ctl, ctl_operand(ctl, 0), &world) && dump_world(ctl, &world, (uint32_t)number);
    world_free(&world);
    return ok;
}

const struct command dump_command = {
    .name = "dump",
    .usage = "WORLD [--file N]",
    .summary = "Checks all of a world's file, and prints it as JSON.",
    .least_operands = 1,
    .most_operands = 1,
    .options = (const struct command_option[]){{"file", "N", "which of the world's files, from 1", 0}, {0}},
    .run = run_dump,
};
