#include "lab/suite/fetches.h"

#include "base/text.h"

#include <fnmatch.h>
#include <string.h>

enum {
    STATUS_OK = 200,
    STATUS_PARTIAL = 206
};

bool request_got_object(const struct request_entry *request)
{
    return (request->status == STATUS_OK || request->status == STATUS_PARTIAL) &&
           *request->path == '/' && !ends_with(request->path, "/");
}

struct fetch_habits fetch_habits_of(const struct requests *requests, const char *glob)
{
    struct fetch_habits habits = {0};
    AUTO_JSON json_t *last_ranges = json_object(); /* by path; "" for the whole */
    for (size_t i = 0; i < requests->count; i++) {
        const struct request_entry *request = &requests->items[i];
        if (!request_got_object(request) || strcmp(request->method, "GET") != 0 ||
            fnmatch(glob, request->path, 0) != 0)
            continue;
        const char *last = json_string_value(json_object_get(last_ranges, request->path));
        const char *range = request->range ? request->range : "";
        habits.probes |= last && !*last && *range;
        habits.reads_ranges |= last && *last && *range && strcmp(last, range) != 0;
        json_object_set_new_nocheck(last_ranges, request->path, json_string_nocheck(range));
    }
    return habits;
}
