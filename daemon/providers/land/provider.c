#include "providers/land/provider.h"

#include "providers/land/source.h"
#include "providers/loader.h"

/* The pool starts a thread for each job, so that no world waits for another. This bounds one world's share of them. */
enum {
    MOST_QUESTIONS_RUNNING = 2
};

struct question {
    struct job job;
    struct land_provider *land; /* NULL once that has closed */
    struct land_asking *asking;
    struct terrain *terrain;  /* NULL for a question that is refused */
    struct save_state *state; /* or NULL */
    void *request;
    size_t length;
    wc_result result;
    struct land_answer answer;
    struct error error;
    struct list link;
};

struct land_provider {
    struct provider provider;
    struct editor *editor; /* or NULL */
    struct loader *loader;
    VECTOR(struct land_source *) sources;
    struct list waiting, running; /* of questions */
    size_t running_count;
    struct editor_waiter save_opening;
};

static struct land_provider *land_of(const struct provider *provider)
{
    return CONTAINER_OF(provider, struct land_provider, provider);
}

/* ---- Questions ---- */

static void answer_question(struct job *job)
{
    struct question *question = CONTAINER_OF(job, struct question, job);
    const struct terrain *terrain = question->terrain;
    question->result = WC_ERROR_FAILED;
    if (!terrain)
        return;
    struct land land = save_state_land(question->state, &terrain->land);
    question->result =
        land_answer(&land, terrain->library, question->request, question->length, &question->answer, &question->error);
}

static void serve_questions(struct land_provider *land);

static void finish_question(struct job *job)
{
    struct question *question = CONTAINER_OF(job, struct question, job);
    list_remove(&question->link);
    if (question->land) {
        question->land->running_count--;
        serve_questions(question->land);
    }
    question->asking->done(question->asking, question->result, &question->answer, &question->error);
    terrain_release(question->terrain);
    save_state_release(question->state);
    free(question->answer.bytes);
    free(question->request);
    free(question);
}

/* One that is refused goes by way of the pool too, so that it never comes from inside a call. */
static void start_question(struct land_provider *land, struct question *question, const char *why_not)
{
    question->terrain = terrain_hold(loader_terrain(land->loader));
    question->state = land->editor ? save_state_hold(editor_state(land->editor)) : NULL;
    error_set(&question->error, "%s", why_not ? why_not : "");
    list_remove(&question->link);
    list_push_back(&land->running, &question->link);
    land->running_count++;
    pool_submit(land->provider.host->context->background, &question->job);
}

static bool is_ready_for(struct land_provider *land, const struct question *question)
{
    const struct terrain *terrain = loader_terrain(land->loader);
    const struct error *absence =
        terrain ? land_answer_lacks(&terrain->land, terrain->library, question->request, question->length) : NULL;
    if (loader_is_opening(land->loader) || (absence && absence_is_pending(absence)))
        return false;
    struct error damage;
    list_remove(&land->save_opening.link);
    return !land->editor || editor_status(land->editor).state != WC_WORLD_OPENING ||
           !editor_await(land->editor, &land->save_opening, &damage);
}

static void serve_questions(struct land_provider *land)
{
    LIST_EACH (question, &land->waiting, struct question, link) {
        if (land->running_count == MOST_QUESTIONS_RUNNING)
            return;
        if (is_ready_for(land, question))
            start_question(land, question, loader_error(land->loader));
    }
}

static void save_opened(struct editor_waiter *waiter)
{
    serve_questions(CONTAINER_OF(waiter, struct land_provider, save_opening));
}

void land_provider_ask(struct provider *provider, const void *request, size_t length, struct land_asking *asking)
{
    struct question *question = NEW(struct question);
    *question = (struct question){.job = {.run = answer_question, .done = finish_question},
                                  .land = land_of(provider),
                                  .asking = asking,
                                  .request = memory_copy(request, length),
                                  .length = length};
    list_push_back(&question->land->waiting, &question->link);
    serve_questions(question->land);
}

/* ---- Sources ---- */

/* A source in service that is the same stays, and so do its blocks. */
static struct land_source *source_for(const struct land_provider *land, struct land_source description)
{
    const struct source *wanted = &description.generated.source;
    VECTOR_EACH (known, &land->sources)
        if ((*known)->generated.source.ops == wanted->ops &&
            generated_source_serves(&(*known)->generated, wanted->identity))
            return *known;
    return land_source_new(&description, land->editor);
}

static void follow_loader(struct provider *provider)
{
    struct land_provider *land = land_of(provider);
    struct terrain *terrain = loader_terrain(land->loader);
    const struct edit_rules *rules = land->editor ? editor_rules(land->editor) : NULL;
    if (terrain && (rules || !land->editor)) {
        __typeof__(land->sources) sources = {0};
        VECTOR_PUSH(&sources, source_for(land, land_chunks(terrain)));
        VECTOR_PUSH(&sources, source_for(land, land_solids(terrain, rules ? rules->kinds : NULL)));
        VECTOR_PUSH(&sources, source_for(land, land_images(terrain)));
        for (size_t pack = 0; pack < terrain->settings->packs.count; pack++)
            VECTOR_PUSH(&sources, source_for(land, land_pack(terrain, pack)));
        VECTOR_FREE(&land->sources);
        land->sources = sources;
    }
    serve_questions(land);
}

/* ---- The provider ---- */

static void edited(struct provider *provider, const struct world_change *change)
{
    VECTOR_EACH (source, &land_of(provider)->sources)
        if ((*source)->objects.kinds)
            land_solids_follow(*source, change);
    loader_edited(land_of(provider)->loader);
    follow_loader(provider);
}

static bool reconfigure(struct provider *provider, const struct config_world *config, UNUSED size_t index)
{
    return loader_configure(land_of(provider)->loader, config);
}

static void close_land(struct provider *provider)
{
    struct land_provider *land = land_of(provider);
    LIST_EACH (question, &land->waiting, struct question, link)
        start_question(land, question, "the world has been removed");
    LIST_EACH (question, &land->running, struct question, link) {
        list_remove(&question->link);
        question->land = NULL;
    }
    list_remove(&land->save_opening.link);
    loader_close(land->loader);
    VECTOR_FREE(&land->sources);
    free(land);
}

static struct provider_status status(const struct provider *provider)
{
    return loader_status(land_of(provider)->loader);
}

static void sources(struct provider *provider, member_list *members)
{
    const struct land_provider *land = land_of(provider);
    VECTOR_EACH (source, &land->sources)
        VECTOR_PUSH(members, (struct member){.source = &(*source)->generated.source});
    if (!land->sources.count)
        VECTOR_PUSH(members, (struct member){.error = loader_error(land->loader)});
}

/* The box of sculpted ground runs from the most that is taken away to the most that is added. */
static void widen(struct provider *provider, struct box *box)
{
    const struct land_provider *land = land_of(provider);
    const struct index *patches = land->editor ? editor_state(land->editor)->layers[RECORDS_HEIGHTS] : NULL;
    if (patches && land->sources.count) {
        box->min[1] += patches->box.min[1];
        box->max[1] += patches->box.max[1];
    }
}

static struct origin *origin(const struct provider *provider, size_t index)
{
    return loader_origin(land_of(provider)->loader, index);
}

static void update(struct provider *provider)
{
    loader_update(land_of(provider)->loader);
}

static const struct provider_ops ops = {.reconfigure = reconfigure,
                                        .close = close_land,
                                        .status = status,
                                        .sources = sources,
                                        .box = widen,
                                        .origin = origin,
                                        .update = update,
                                        .edited = edited};

static struct provider *open_land(struct provider_host *host, const struct config_world *config, UNUSED size_t index)
{
    struct land_provider *land = NEW(struct land_provider);
    *land = (struct land_provider){.provider = {&ops, host}, .editor = host->editor, .save_opening.wake = save_opened};
    list_init(&land->waiting);
    list_init(&land->running);
    list_init(&land->save_opening.link);
    land->loader = loader_open(&land->provider, RULES_TERRAIN, config, follow_loader);
    return &land->provider;
}

static size_t count(const struct config_world *config)
{
    return config->land != NULL;
}

const struct provider_kind land_provider_kind = {count, open_land, &ops, .is_ground = true};
