/* What a reply means for its request: whether its bytes may be used, and what it shows of the server. Most of it runs
 * inside libcurl, so an error is only noted there, and is acted on when the transfer has ended. The request is freed
 * then. Only the loop's thread may call it. */
#ifndef FETCH_RESPONSE_H
#define FETCH_RESPONSE_H

#include "fetch/request.h"

/* Sends a new request, and sees it through. A whole file arrives only while `lets_flow` says so; after that the caller
 * resumes its transfer in due course. */
void response_await(struct http_request *request, bool (*lets_flow)(struct http_request *stream));

#endif
