/* dump: all of a file as JSON, read back through shared memory a few assets at a time. The JSON goes to a temporary
 * file first, so that a bad file prints nothing, and one that is replaced meanwhile can be read again. */
#include "ctl/dump.h"
#include "ctl/arguments.h"
#include "ctl/assets.h"
#include "ctl/commands.h"
#include "ctl/output.h"

/* In the order of printing. Lights are checked, and not printed. */
static const struct dump_section {
    const char *key;
    uint32_t kind;
    const char *code;
    bool (*print)(struct ctl *ctl, const wc_frame *frame, uint32_t index, void *context);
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

static struct asset_run run_of(const struct dump_section *section, struct dump *dump)
{
    const wc_file *file = dump->file;
    struct asset_run run = {
        .source = file->source, .kind = section->kind, .code = section->code, .visit = section->print, .context = dump};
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

static bool print_file(struct ctl *ctl, const struct world_info *world, struct dump *dump)
{
    fprintf(dump->out, "{\"version\":[%u,%u]", dump->file->version_major, dump->file->version_minor);
    for (const struct dump_section *section = sections; section < sections + COUNT_OF(sections); section++) {
        struct asset_run run = run_of(section, dump);
        bool is_list = section->print && section->print != dump_head;
        if (section->print)
            fprintf(dump->out, ",\n\"%s\":%s", section->key, is_list ? "[" : "");
        if (!assets_each(ctl, world, &run))
            return false;
        fputs(is_list ? "]" : section->print ? "" : "}\n", dump->out);
        if (fflush(dump->out) != 0 || ferror(dump->out))
            return FAIL_ERRNO(&ctl->error, "cannot write a temporary file; set TMPDIR to a folder with room");
    }
    return true;
}

/* `number` counts from 1, and is 0 where the world should have only one file. */
static bool find_file(struct ctl *ctl, struct world_info *world, uint32_t number, const wc_file **found)
{
    /* Files with a `box` are not opened until someone needs them. */
    json_t *opening = ctl_request(ctl, ctl_operand(ctl, 0), json_pack("{ss}", "command", "open"));
    json_decref(opening);
    while (opening && world_find(ctl, ctl_operand(ctl, 0), world)) {
        const wc_world *entry = &world->entry;
        bool is_opening = entry->state == WC_WORLD_OPENING;
        if (number == 0 && world->files.count > 1)
            return FAIL(&ctl->error, "%s has %zu open files: choose one with --file", world->name, world->files.count);
        VECTOR_EACH (file, &world->files) {
            *found = file;
            if (number ? file->source == number - 1 : file->source == 0 && !is_opening)
                return true;
        }
        if (is_opening && world_pause(ctl, entry))
            continue;
        if (is_opening)
            break;
        if (*entry->error)
            return FAIL(&ctl->error, "%s%s", number ? "no such file is open: " : "", entry->error);
        return FAIL(&ctl->error, "%s has no %s", world->name,
                    number ? "such file" : "file to dump; export writes what is generated");
    }
    return false;
}

static bool read_one_version(struct ctl *ctl, uint32_t number, struct dump *dump)
{
    struct world_info world = {0};
    struct world_changes changes = {.world = ctl_operand(ctl, 0), .only_file = number ? number : 1};
    bool ok = changes_ask(ctl, &changes, 0);
    while (ok && changes.was_replaced) {
        changes.was_replaced = false;
        rewind(dump->out);
        if (find_file(ctl, &world, number, &dump->file) && print_file(ctl, &world, dump))
            ok = changes_ask(ctl, &changes, 0);
        else
            ok = changes_explain_error(ctl, &changes);
        ok = ok && (!changes.was_replaced || changes_allow_retry(ctl, &changes));
    }
    world_free(&world);
    VECTOR_FREE(&changes.boxes);
    return ok;
}

/* What lies past the file's position is from an earlier try. */
static bool copy_out(struct ctl *ctl, FILE *file)
{
    char bytes[1 << 16];
    uint64_t left = (uint64_t)ftello(file);
    rewind(file);
    progress_clear();
    for (size_t length; (length = min_u64(left, sizeof bytes)) > 0 && !ferror(stdout); left -= length) {
        if (fread(bytes, length, 1, file) != 1)
            return FAIL_ERRNO(&ctl->error, "cannot read a temporary file");
        fwrite(bytes, length, 1, stdout);
    }
    return true;
}

static bool run_dump(struct ctl *ctl)
{
    uint32_t number = 0;
    if (option_text(ctl, "file") && !option_whole(ctl, "file", 1, 1e6, &number))
        return false;
    /* The JSON may be gigabytes, and /tmp is often memory. */
    const char *folder = getenv("TMPDIR");
    struct dump dump = {.out = output_temporary(folder && *folder ? folder : "/var/tmp", &ctl->error)};
    if (!dump.out)
        return FAIL_AT(&ctl->error, "set TMPDIR to a folder with room");
    bool ok = ctl_connect(ctl) && read_one_version(ctl, number, &dump) && copy_out(ctl, dump.out);
    fclose(dump.out);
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
