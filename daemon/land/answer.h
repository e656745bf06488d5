/* Answers the questions of private/land.h, which come from clients and are not trusted. Pure; the caller owns the
 * results. */
#ifndef LAND_ANSWER_H
#define LAND_ANSWER_H

#include "land/library.h"

struct land_answer {
    void *bytes; /* for the caller to free */
    size_t length;
};

/* `request` is a struct land_question and what follows it, aligned for a double. */
wc_result land_answer(const struct land *land, const struct library *library, const void *request, size_t length,
                      struct land_answer *answer, struct error *error);
/* The absence that keeps a question from being answered, or NULL. */
const struct error *land_answer_lacks(const struct land *land, const struct library *library, const void *request,
                                      size_t length);

#endif
