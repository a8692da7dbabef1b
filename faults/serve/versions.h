/* The `replace` action. It lies between the client and the source, which never changes.
 *
 * A replaced object gets a new ETag and date for good. Only the reply that the fault strikes has
 * other bytes, and the object is then replaced again, by the original. So a client that notices and
 * starts over gets the control's samples, and one that does not has joined two objects. */
#pragma once

#include "faults/serve/reply.h"

void versions_replace(const char *path);
/* Rewrites the request's conditions, which are about the current version, for the source. */
void versions_translate(const char *path, struct evkeyvalq *headers);
/* Gives the source's reply the current version's ETag and date. */
void versions_stamp(const char *path, struct reply *reply);
/* The current ETag, from the source's. The caller frees it. */
NEVER_NULL char *versions_tag(const char *path, const char *tag);
/* Makes these bytes another version's. Text stays text, and a number in it stays a number. */
void versions_change(uint8_t *bytes, size_t length, bool is_first_piece);
