/* What a reply says about which version the server has. These run inside libcurl, so they start and stop no transfer.
 * The request owns what they work on. Only the loop's thread may call them. */
#ifndef FETCH_PROBE_H
#define FETCH_PROBE_H

#include "fetch/request.h"

/* Sets the request's `stamp`, from a 200, 206, 304 or 416. */
void probe_read_stamp(struct http_request *request);

/* A probe's reply has come, and for a 206 its `partial` has started. This either judges it, has it sent again, or has
 * it await the file's head. */
void probe_take_reply(struct http_request *probe);
/* The same for a reply in the search for the size. False if it is of no use. */
bool probe_take_size(struct http_request *probe);
bool probe_has_whole_head(const struct http_request *request);
/* Judges a request that has awaited the head. Returns whether its bytes are now those of its `version`. A probe that
 * still `is_probe` then is bringing a whole file of unknown size, and needs probe_confirm() at the end. */
bool probe_judge_head(struct http_request *request);
void probe_confirm(struct http_request *probe, struct version *version);
/* Takes the bytes that a new version's probe delivers, for the version's stamp. */
void probe_measure_head(struct http_request *probe, uint64_t offset, const uint8_t *bytes, size_t length);

/* Whether a read's reply is of its version. If not, it has been dealt with as by probe_note_miss(). */
bool probe_accepts_read(struct http_request *read);
/* A read's reply is of another version, or may be. Its bytes are asked for again, after a probe if need be. */
void probe_note_miss(struct http_request *read);
/* It had a web page in place of the file. */
void probe_note_web_page(struct http_request *request);

#endif
