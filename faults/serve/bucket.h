/* Answers a request from the folder of --serve DIR, which is the one bucket. */
#pragma once

#include "faults/serve/folder.h"
#include "faults/serve/reply.h"

void bucket_answer(const struct folder *folder, int64_t page_size, const struct request *request,
                   struct reply *reply);
