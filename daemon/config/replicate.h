/* A world's `replicate:`, which docs/multiplayer.md describes. Part of config.h, and owned and shared as it says. */
#ifndef CONFIG_REPLICATE_H
#define CONFIG_REPLICATE_H

#include "base/vector.h"
#include "settings/setting.h"

struct config_nats_server {
    char *url;             /* "nats://HOST:PORT" or "tls://HOST:PORT". It has no login, so it may be shown */
    char *user, *password; /* secrets: from the URL or from the keys; or NULL */
    char *token;           /* likewise */
};

struct config_replicate {
    VECTOR(struct config_nats_server) servers; /* at least one */
    char *stream;
    char *credentials_file;               /* a user's JWT and NKey seed; or NULL */
    char *ca_file, *cert_file, *key_file; /* each may be NULL. With any, every connection uses TLS */
    unsigned replicas;                    /* of a stream that is made; 0 for three in a cluster, and otherwise one */
    uint64_t snapshot_bytes;              /* of the stream, between snapshots */
};

/* NULL where `map` is. For config_replicate_free(), also after an error. */
struct config_replicate *config_read_replicate(struct setting *map);
struct config_replicate *config_replicate_copy(const struct config_replicate *replicate);
/* These two take NULL. */
bool config_replicate_equal(const struct config_replicate *a, const struct config_replicate *b);
void config_replicate_free(struct config_replicate *replicate);

#endif
