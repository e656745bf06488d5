/* Answers the questions of private/land.h, which come from clients and are not trusted. */
#ifndef LAND_ANSWER_H
#define LAND_ANSWER_H

#include "land/library.h"

struct answer {
    void *bytes; /* for the caller to free */
    size_t length;
};

/* `request` is a struct land_question and what follows it, aligned for a double. False for one that is not valid. */
bool land_answer(const struct land *land, const struct library *library, const void *request, size_t length,
                 struct answer *answer, struct error *error);

#endif
