/* Replies that list a folder: S3's ListObjects in both versions, and a page of links. */
#pragma once

#include "faults/serve/folder.h"
#include "faults/serve/reply.h"

void listing_of_bucket(const struct folder *folder, const struct request *request,
                       int64_t page_size, struct reply *reply);
/* `key` is a directory's. */
void listing_of_links(const struct folder *folder, const char *key, struct reply *reply);
