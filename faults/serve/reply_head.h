/* The head of a reply from the server of --serve URL. libcurl reads its status and length. */
#pragma once

#include "faults/serve/reply.h"

/* Takes one line, without its end, and changes it. `address` is that server's. */
void reply_head_add(struct reply *reply, const char *address, char *line);
/* `length` is -1 if it is not known. */
void reply_head_end(struct reply *reply, int status, int64_t length);
