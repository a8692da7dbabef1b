#include "faults/data/records.h"

#include "faults/data/formats/search.h"

int64_t records_find_cut(int fd, int64_t from, int64_t to, int64_t near, bool between)
{
    AUTO_WINDOW struct window *window = window_on_file(fd);
    struct walk walk;
    struct piece piece;
    if (!walk_start(&walk, window))
        return -1;
    return search_cut(&walk, (struct cut_request){from, to, near, between}, &piece);
}
