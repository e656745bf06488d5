/* Sends a copy of a database down a socket, as private/edits.h lays out, in flat memory and with no room on any disk.
 * The caller owns the socket, and gives it a time limit for sending. Any thread. */
#ifndef SAVE_SENDER_H
#define SAVE_SENDER_H

#include "save/database.h"

/* Of the transaction that is open. Errors are left in the database. */
void sender_copy(struct database *database, int socket);
/* One part of any other file. False with errno set. */
bool sender_part(int socket, uint64_t offset, const void *bytes, size_t length);
/* `error` is NULL where the copy is whole. */
void sender_end(int socket, const struct error *error);

#endif
