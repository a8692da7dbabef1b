/* The reply for one file: its conditions and its range, as RFC 9110 and S3 have them. */
#pragma once

#include "faults/serve/folder.h"
#include "faults/serve/reply.h"

void object_reply(const struct folder_entry *entry, const struct request *request,
                  struct reply *reply);
