/* Recognises a file's format, and finds the piece of it that lies nearest to an offset. */
#pragma once

#include "faults/data/formats/format.h"

struct cut_request {
    int64_t from, to; /* the cut lies strictly between them */
    int64_t near;
    bool between; /* two records; otherwise inside one */
};

/* False if the format is not known. */
bool walk_start(struct walk *walk, struct window *window);
/* The nearest cut, or -1. `piece` is the one that it cuts, or cuts off. The walk must have just
 * started, and is left as it was before that piece. */
int64_t search_cut(struct walk *walk, struct cut_request request, struct piece *piece);
