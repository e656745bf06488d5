#include "replication/jetstream.h"

#include <nats/nats.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/text.h"

#define DESCRIPTION "Made by worldcached"

enum {
    WAIT_MS = 2000,
    SLOWEST_BYTES_PER_MS = 64,  /* a long message has that much more time */
    MOST_BYTES = 256 * 1024,    /* so that small messages do not wait long behind one */
    HEADER_BYTES = 512,         /* NATS's own headers count against max_payload */
    LEAST_PAYLOAD_BYTES = 4096, /* of a server */
    HEARTBEAT_S = 5,
    CLUSTER_REPLICAS = 3,
};

struct jetstream {
    natsConnection *connection;
    jsCtx *context;
    natsSubscription *log, *announcements;
    char *url;
    char *streams[2], *subjects[3], *snapshots_subject, *announcements_subject;
    unsigned replicas;
    size_t most_bytes;
};

static const char *stream_of(const struct jetstream *jetstream, enum jetstream_topic topic)
{
    return jetstream->streams[topic != TOPIC_LOG];
}

static int64_t wait_ms_for(size_t bytes)
{
    return WAIT_MS + (int64_t)(bytes / SLOWEST_BYTES_PER_MS);
}

static bool check(const struct jetstream *jetstream, natsStatus status, const char *doing, struct error *error)
{
    if (status == NATS_OK)
        return true;
    natsStatus last = NATS_OK;
    const char *cause = nats_GetLastError(&last), *of_connection = NULL;
    /* libnats puts its own file and line in front. */
    if (last == status && cause && strstr(cause, "): "))
        cause = strstr(cause, "): ") + 3;
    else
        cause = natsStatus_GetText(status);
    if (status == NATS_TIMEOUT)
        cause = "no answer came in time";
    else if (status == NATS_NO_RESPONDERS)
        cause = "JetStream does not answer: it is off, has no quorum or is choosing a leader";
    else if (status == NATS_NO_SERVER)
        cause = "nothing answers there";
    /* A request that the user has no permission for just times out, and the server says why on the side. */
    if (status == NATS_TIMEOUT && jetstream->connection &&
        natsConnection_GetLastError(jetstream->connection, &of_connection) == NATS_NOT_PERMITTED)
        cause = of_connection;
    return FAIL_TRANSIENT(error, "NATS at %s: cannot %s: %s", jetstream->url, doing, cause);
}

/* ---- Connecting ---- */

/* libnats puts a login into JSON as it is. For the caller to free; NULL stays so. */
static char *escaped(const char *text)
{
    char *copy = text ? memory_new(strlen(text) + 1, strlen("\\u0000")) : NULL;
    for (char *end = copy; text && *text; text++)
        end += sprintf(end, *text == '"' || *text == '\\' || (unsigned char)*text < ' ' ? "\\u%04x" : "%c", *text);
    return copy;
}

static natsStatus set_security(natsOptions *options, const struct config_replicate *config,
                               const struct config_nats_server *server)
{
    char *user = escaped(server->user), *password = escaped(server->password), *token = escaped(server->token);
    natsStatus status = natsOptions_SetUserInfo(options, user, password) ?: natsOptions_SetToken(options, token);
    free(user);
    free(password);
    free(token);
    if (!status && config->credentials_file)
        status = natsOptions_SetUserCredentialsFromFiles(options, config->credentials_file, NULL);
    /* libnats does not go by the scheme, and would send the login in the clear to a server that offers no TLS. */
    if (!status && (strncmp(server->url, "tls:", 4) == 0 || config->ca_file || config->cert_file))
        status = natsOptions_SetSecure(options, true);
    if (!status && config->ca_file)
        status = natsOptions_LoadCATrustedCertificates(options, config->ca_file);
    if (!status && config->cert_file)
        status = natsOptions_LoadCertificatesChain(options, config->cert_file, config->key_file);
    return status;
}

static natsStatus open_connection(struct jetstream *jetstream, const struct config_replicate *config,
                                  const struct config_nats_server *server)
{
    natsOptions *options;
    natsStatus status = natsOptions_Create(&options);
    if (status)
        return status;
    natsOptions_SetTimeout(options, WAIT_MS);
    natsOptions_SetWriteDeadline(options, wait_ms_for(MOST_BYTES));
    natsOptions_SetAllowReconnect(options, false);
    natsOptions_SetIgnoreDiscoveredServers(options, true);
    natsOptions_SetSendAsap(options, true);
    natsOptions_SetNoEcho(options, true);
    status = natsOptions_SetURL(options, server->url);
    status = status ?: natsOptions_SetName(options, "worldcached");
    status = status ?: set_security(options, config, server);
    status = status ?: natsConnection_Connect(&jetstream->connection, options);
    natsOptions_Destroy(options);
    status =
        status ?: natsConnection_JetStream(&jetstream->context, jetstream->connection, &(jsOptions){.Wait = WAIT_MS});
    return status
               ?: natsConnection_SubscribeSync(&jetstream->announcements, jetstream->connection,
                                               jetstream->announcements_subject);
}

struct jetstream *jetstream_connect(const struct config_replicate *config, const struct config_nats_server *server,
                                    struct error *error)
{
    const char *name = config->stream;
    struct jetstream *jetstream = NEW(struct jetstream);
    *jetstream = (struct jetstream){
        .url = text_copy(server->url),
        .streams = {text_copy(name), text_format("%s-snapshots", name)},
        .subjects = {[TOPIC_LOG] = text_format("worldcache.%s.log", name),
                     [TOPIC_PART] = text_format("worldcache.%s.snapshots.part", name),
                     [TOPIC_MANIFEST] = text_format("worldcache.%s.snapshots.manifest", name)},
        .snapshots_subject = text_format("worldcache.%s.snapshots.*", name),
        .announcements_subject = text_format("worldcache.%s.players", name),
        .replicas = config->replicas,
    };
    if (check(jetstream, open_connection(jetstream, config, server), "connect", error)) {
        int64_t most = natsConnection_GetMaxPayload(jetstream->connection);
        jetstream->most_bytes = min_u64(MOST_BYTES, (uint64_t)most - HEADER_BYTES);
        if (most >= LEAST_PAYLOAD_BYTES)
            return jetstream;
        error_set_transient(error, "NATS at %s: its max_payload must be at least %d", server->url, LEAST_PAYLOAD_BYTES);
    }
    jetstream_free(jetstream);
    return NULL;
}

void jetstream_interrupt(struct jetstream *jetstream)
{
    natsConnection_Close(jetstream->connection);
}

/* nats_Close() is never called: once TLS has been used, libnats 3.4 then frees memory of OpenSSL's, which crashes at
 * exit. */
void jetstream_free(struct jetstream *jetstream)
{
    if (!jetstream)
        return;
    natsConnection_Close(jetstream->connection);
    natsSubscription_Destroy(jetstream->log);
    natsSubscription_Destroy(jetstream->announcements);
    jsCtx_Destroy(jetstream->context);
    natsConnection_Destroy(jetstream->connection);
    for (size_t i = 0; i < COUNT_OF(jetstream->streams); i++)
        free(jetstream->streams[i]);
    for (size_t i = 0; i < COUNT_OF(jetstream->subjects); i++)
        free(jetstream->subjects[i]);
    free(jetstream->snapshots_subject);
    free(jetstream->announcements_subject);
    free(jetstream->url);
    free(jetstream);
}

/* ---- Streams ---- */

/* Two daemons that make the same stream at once both succeed. A limit that is added later refuses new messages, rather
 * than dropping old ones. */
static natsStatus make_stream(struct jetstream *jetstream, const char *name, const char *subject, jsStreamInfo **info)
{
    jsStreamConfig config;
    jsStreamConfig_Init(&config);
    config.Name = name;
    config.Description = DESCRIPTION;
    config.Subjects = &subject;
    config.SubjectsLen = 1;
    config.Storage = js_FileStorage;
    config.Discard = js_DiscardNew;
    config.Replicas = jetstream->replicas ?: CLUSTER_REPLICAS;
    jsErrCode code = 0;
    natsStatus status = js_AddStream(info, jetstream->context, &config, NULL, &code);
    if (code != JSStreamReplicasNotSupportedErr || jetstream->replicas)
        return status;
    config.Replicas = 1;
    return js_AddStream(info, jetstream->context, &config, NULL, NULL);
}

static bool prepare_stream(struct jetstream *jetstream, const char *name, const char *subject, bool may_make,
                           bool *is_daemon_made, struct error *error)
{
    jsStreamInfo *info = NULL;
    natsStatus status = js_GetStreamInfo(&info, jetstream->context, name, NULL, NULL);
    if (status == NATS_NOT_FOUND && !may_make)
        return FAIL_TRANSIENT(error, "NATS at %s: there is no stream %s yet, and a follower makes none", jetstream->url,
                              name);
    if (status == NATS_NOT_FOUND
            ? !check(jetstream, make_stream(jetstream, name, subject, &info), "make the stream", error)
            : !check(jetstream, status, "find the stream", error))
        return false;
    const jsStreamConfig *config = info->Config;
    bool suits = config && config->SubjectsLen == 1 && strcmp(config->Subjects[0], subject) == 0 &&
                 config->Retention == js_LimitsPolicy;
    *is_daemon_made = config && text_equal(config->Description, DESCRIPTION);
    jsStreamInfo_Destroy(info);
    return suits || FAIL_TRANSIENT(error,
                                   "NATS at %s: the stream %s is in use for something else: it must have just the "
                                   "subject %s, and retention by limits; give replicate.stream another name",
                                   jetstream->url, name, subject);
}

bool jetstream_prepare(struct jetstream *jetstream, bool may_make, bool *is_daemon_made, struct error *error)
{
    return prepare_stream(jetstream, stream_of(jetstream, TOPIC_LOG), jetstream->subjects[TOPIC_LOG], may_make,
                          is_daemon_made, error) &&
           prepare_stream(jetstream, stream_of(jetstream, TOPIC_PART), jetstream->snapshots_subject, may_make,
                          is_daemon_made, error);
}

bool jetstream_span(struct jetstream *jetstream, enum jetstream_topic topic, struct jetstream_span *span,
                    struct error *error)
{
    jsStreamInfo *info = NULL;
    natsStatus status = js_GetStreamInfo(&info, jetstream->context, stream_of(jetstream, topic), NULL, NULL);
    if (!check(jetstream, status, "find the stream", error))
        return false;
    const jsStreamState *state = &info->State;
    *span = (struct jetstream_span){state->Msgs ? state->FirstSeq : state->LastSeq + 1, state->LastSeq, state->Bytes};
    /* A replica that has no leader answers too, with what may be old. */
    bool has_leader =
        !info->Cluster || !info->Cluster->ReplicasLen || (info->Cluster->Leader && *info->Cluster->Leader);
    jsStreamInfo_Destroy(info);
    return has_leader || FAIL_TRANSIENT(error, "NATS at %s: the stream has no leader", jetstream->url);
}

bool jetstream_purge_log(struct jetstream *jetstream, uint64_t before, struct error *error)
{
    assert(before > 1); /* to JetStream, anything less means all */
    jsOptions options = {.Stream.Purge.Sequence = before};
    return check(jetstream, js_PurgeStream(jetstream->context, stream_of(jetstream, TOPIC_LOG), &options, NULL),
                 "purge the stream", error);
}

bool jetstream_delete_part(struct jetstream *jetstream, uint64_t position)
{
    jsErrCode code = 0;
    return js_DeleteMsg(jetstream->context, stream_of(jetstream, TOPIC_PART), position, NULL, &code) == NATS_OK ||
           code == JSSequenceNotFoundErr || code == JSStreamMsgDeleteFailed;
}

/* ---- Messages ---- */

size_t jetstream_most_bytes(const struct jetstream *jetstream)
{
    return jetstream->most_bytes;
}

uint64_t jetstream_put(struct jetstream *jetstream, enum jetstream_topic topic, const void *bytes, size_t length,
                       struct error *error)
{
    jsPubAck *receipt = NULL;
    natsStatus status = js_Publish(&receipt, jetstream->context, jetstream->subjects[topic], bytes, (int)length,
                                   &(jsPubOptions){.MaxWait = wait_ms_for(length)}, NULL);
    uint64_t position = check(jetstream, status, "store a message", error) ? receipt->Sequence : 0;
    jsPubAck_Destroy(receipt);
    if (!status && !position)
        error_set_transient(error, "NATS at %s: a message was acknowledged, but not by its stream", jetstream->url);
    return position;
}

bool jetstream_replace_manifest(struct jetstream *jetstream, uint64_t previous, const void *bytes, size_t length,
                                bool *is_stored, struct error *error)
{
    jsPubOptions options = {
        .MaxWait = wait_ms_for(length), .ExpectLastSubjectSeq = previous, .ExpectNoMessage = !previous};
    jsErrCode code = 0;
    natsStatus status =
        js_Publish(NULL, jetstream->context, jetstream->subjects[TOPIC_MANIFEST], bytes, (int)length, &options, &code);
    *is_stored = status == NATS_OK;
    return code == JSStreamWrongLastSequenceErr || check(jetstream, status, "store a snapshot", error);
}

/* Destroys `from`. The copy is aligned, which a message's own data need not be. */
static struct stored_message take(natsMsg *from, uint64_t position)
{
    size_t length = (size_t)natsMsg_GetDataLength(from);
    struct stored_message message = {position, memory_copy(length ? natsMsg_GetData(from) : "", length), length};
    natsMsg_Destroy(from);
    return message;
}

bool jetstream_get(struct jetstream *jetstream, enum jetstream_topic topic, uint64_t position,
                   struct stored_message *message, struct error *error)
{
    natsMsg *found = NULL;
    jsErrCode code = 0;
    jsOptions options = {.Wait = wait_ms_for(topic == TOPIC_MANIFEST ? 0 : MOST_BYTES)};
    const char *stream = stream_of(jetstream, topic);
    natsStatus status =
        position ? js_GetMsg(&found, jetstream->context, stream, position, &options, &code)
                 : js_GetLastMsg(&found, jetstream->context, stream, jetstream->subjects[topic], &options, &code);
    *message = status ? (struct stored_message){0} : take(found, natsMsg_GetSequence(found));
    return code == JSNoMessageFoundErr || check(jetstream, status, "read the stream", error);
}

/* As an ordered consumer is set up, but libnats is not left to replace it after a gap: that could carry on in a stream
 * that has since been made again. Flow control bounds what waits here to be read. */
bool jetstream_follow(struct jetstream *jetstream, uint64_t after, struct error *error)
{
    assert(!jetstream->log);
    jsSubOptions options;
    jsSubOptions_Init(&options);
    options.Stream = stream_of(jetstream, TOPIC_LOG);
    options.Config.OptStartSeq = after + 1;
    options.Config.AckPolicy = js_AckNone;
    options.Config.MaxDeliver = 1;
    options.Config.FlowControl = true;
    options.Config.Heartbeat = HEARTBEAT_S * NS_PER_S;
    options.Config.MemoryStorage = true;
    options.Config.Replicas = 1;
    natsStatus status =
        js_SubscribeSync(&jetstream->log, jetstream->context, jetstream->subjects[TOPIC_LOG], NULL, &options, NULL);
    return check(jetstream, status ?: natsSubscription_SetPendingLimits(jetstream->log, -1, -1), "follow the stream",
                 error);
}

bool jetstream_next(struct jetstream *jetstream, unsigned wait_ms, struct stored_message *message, struct error *error)
{
    natsMsg *next = NULL;
    jsMsgMetaData *about = NULL;
    natsStatus status = natsSubscription_NextMsg(&next, jetstream->log, wait_ms);
    *message = (struct stored_message){0};
    if (status == NATS_TIMEOUT)
        return true;
    status = status ?: natsMsg_GetMetaData(&about, next);
    if (status)
        natsMsg_Destroy(next);
    else
        *message = take(next, about->Sequence.Stream);
    jsMsgMetaData_Destroy(about);
    return check(jetstream, status, "follow the stream", error);
}

bool jetstream_announce(struct jetstream *jetstream, const void *bytes, size_t length, struct error *error)
{
    return check(jetstream,
                 natsConnection_Publish(jetstream->connection, jetstream->announcements_subject, bytes, (int)length),
                 "reach the other daemons", error);
}

bool jetstream_listen(struct jetstream *jetstream, struct stored_message *message)
{
    natsMsg *next = NULL;
    if (natsSubscription_NextMsg(&next, jetstream->announcements, 0) != NATS_OK)
        return false;
    *message = take(next, 0);
    return true;
}
