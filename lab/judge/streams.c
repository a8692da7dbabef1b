#include "lab/judge/streams.h"

#include <string.h>

/* By rank, the names of its streams in their order. */
static json_t *group_by_rank(const struct strings *streams)
{
    json_t *ranks = json_object();
    for (size_t i = 0; i < streams->count; i++) {
        const char *at = strrchr(streams->items[i], '@'), *rank = at ? at : "";
        if (!json_object_get(ranks, rank))
            json_object_set_new_nocheck(ranks, rank, json_object());
        json_object_set_new_nocheck(json_object_get(ranks, rank), streams->items[i], json_true());
    }
    return ranks;
}

static bool includes(const json_t *names, json_t *others)
{
    for (void *at = json_object_iter(others); at; at = json_object_iter_next(others, at)) {
        if (!json_object_get(names, json_object_iter_key(at)))
            return false;
    }
    return true;
}

/* No stream's name has a tab, so this is nobody's. */
static void set_apart(json_t *aliases, const char *name)
{
    AUTO_FREE char *apart = xformat("%s\t", name);
    json_object_set_new_nocheck(aliases, name, json_string_nocheck(apart));
}

static void pair_in_order(json_t *aliases, json_t *wanted, json_t *given)
{
    for (void *at = json_object_iter(wanted); at; at = json_object_iter_next(wanted, at))
        set_apart(aliases, json_object_iter_key(at));
    void *partner = json_object_iter(wanted);
    for (void *at = json_object_iter(given); at && partner; at = json_object_iter_next(given, at)) {
        json_object_set_new_nocheck(aliases, json_object_iter_key(at),
                                    json_string_nocheck(json_object_iter_key(partner)));
        partner = json_object_iter_next(wanted, partner);
    }
}

json_t *streams_match(const struct account *control, const struct account *other)
{
    AUTO_JSON json_t *wanted = group_by_rank(&control->streams);
    AUTO_JSON json_t *given = group_by_rank(&other->streams);
    json_t *aliases = json_object();
    for (void *at = json_object_iter(given); at; at = json_object_iter_next(given, at)) {
        json_t *these = json_object_iter_value(at);
        json_t *those = json_object_get(wanted, json_object_iter_key(at));
        if (those && !includes(those, these) && !includes(these, those))
            pair_in_order(aliases, those, these);
    }
    return aliases;
}
