#include "lab/judge/unique.h"

#include "base/numbers.h"
#include "lab/judge/digest.h"

#include <ctype.h>

struct pooling {
    struct sorter sorter;
    struct stream_names loaders;
    int loader_of_stream[LEDGER_STREAMS_MAX]; /* its number plus 1; 0 until it is known */
    json_t *begun;                            /* by PID: the kinds of stream that it has begun */
};

/* LOADER@RANK says which loader a stream belongs to. Other streams are ranks of one loader, except
 * where one process begins several whose names differ in more than their digits. */
static int loader_of(struct pooling *pooling, const struct ledger_line *line)
{
    const char *at = strrchr(line->stream, '@');
    int ordinal = 0;
    if (!at && line->verb == LEDGER_BEGIN) {
        AUTO_TEXT struct text kind = {0};
        for (const char *c = line->stream; *c; c++)
            text_add_bytes(&kind, c, !isdigit((unsigned char)*c));
        if (!json_object_get(pooling->begun, line->id))
            json_object_set_new(pooling->begun, line->id, json_object());
        json_t *kinds = json_object_get(pooling->begun, line->id);
        if (!json_object_get(kinds, text_get(&kind)))
            json_object_set_new_nocheck(kinds, text_get(&kind),
                                        json_integer((json_int_t)json_object_size(kinds)));
        ordinal = (int)json_get_integer(kinds, text_get(&kind));
    }
    AUTO_FREE char *name =
        at ? xformat("%.*s@", (int)(at - line->stream), line->stream) : xformat("%d", ordinal);
    return stream_names_number(&pooling->loaders, name);
}

static void feed_line(void *context, const struct ledger_line *line, struct entry *entry)
{
    struct pooling *pooling = context;
    int *loader = &pooling->loader_of_stream[entry->stream];
    if (*loader == 0)
        *loader = loader_of(pooling, line) + 1;
    if (line->verb != LEDGER_SAMPLE)
        return;
    entry->stream = (uint16_t)(*loader - 1);
    entry->digest = entry->id == NO_ID ? digest_hash(line->detail, 0) : 0;
    sorter_add(&pooling->sorter, entry);
}

static bool is_same_epoch(const struct entry *entry, const struct entry *other)
{
    return entry && entry->stream == other->stream && entry->epoch == other->epoch;
}

/* Takes the next sample, and returns its repeats. */
static struct evidence_lines take_repeats(struct sorter *sorter)
{
    struct entry first = sorter_take(sorter);
    struct evidence_lines repeats = {.control_offset = -1};
    for (const struct entry *next; is_same_epoch(next = sorter_peek(sorter), &first) &&
                                   next->id == first.id && next->digest == first.digest;) {
        struct entry entry = sorter_take(sorter);
        repeats.offset = repeats.count++ ? repeats.offset : entry.offset;
    }
    return repeats;
}

/* A dataset may hold equal samples, and then digests cannot tell. But if most of its samples come
 * exactly as often as each other, each worker or rank has delivered all of them. */
static void check_unnamed(struct sorter *sorter, const struct entry *first, struct tally *certain,
                          int64_t *possible)
{
    int64_t distinct = 0, most_alike = 0;
    AUTO_FREE int64_t *with_repeats = NULL; /* by their number, how many samples have them */
    struct tally all = {0};
    for (const struct entry *next;
         is_same_epoch(next = sorter_peek(sorter), first) && next->id == NO_ID; distinct++) {
        struct evidence_lines repeats = take_repeats(sorter);
        tally_add(&all, SAMPLE_DUPLICATED, repeats);
        if (repeats.count == 0 || repeats.count >= LEDGER_STREAMS_MAX)
            continue;
        with_repeats = with_repeats ? with_repeats : xcalloc(LEDGER_STREAMS_MAX, sizeof(int64_t));
        most_alike = greater(most_alike, ++with_repeats[repeats.count]);
    }
    if (most_alike > 1 && 2 * most_alike > distinct)
        tally_add(certain, SAMPLE_DUPLICATED, all.found[SAMPLE_DUPLICATED]);
    else
        *possible += all.found[SAMPLE_DUPLICATED].count;
}

int unique_check(const struct account *trial, const char *directory, struct repeats *repeats,
                 struct error *err)
{
    struct pooling pooling = {.sorter = {.directory = directory}, .begun = json_object()};
    CLEANUP(stream_names_free) struct stream_names names = {0};
    account_visit(trial, &names, &(struct account_visitor){feed_line, NULL, &pooling, NULL});
    sorter_sort(&pooling.sorter);
    struct tally certain = {0};
    for (const struct entry *next; (next = sorter_peek(&pooling.sorter));) {
        struct entry first = *next;
        if (first.id == NO_ID)
            check_unnamed(&pooling.sorter, &first, &certain, &repeats->possible);
        else
            tally_add(&certain, SAMPLE_DUPLICATED, take_repeats(&pooling.sorter));
    }
    repeats->certain = certain.found[SAMPLE_DUPLICATED];
    int result = sorter_check(&pooling.sorter, err);
    sorter_free(&pooling.sorter);
    stream_names_free(&pooling.loaders);
    json_decref(pooling.begun);
    return result;
}
