#include "lab/judge/pooling.h"

#include "base/numbers.h"
#include "lab/evidence/digest.h"

#include <ctype.h>

enum {
    PEEK_BATCHES_MAX = 2,
    SOURCES_MAX = 4096, /* a note may say anything */
};

/* The epochs of peeks are numbered apart from the others. */
#define PEEK_EPOCHS (UINT32_C(1) << 31)

struct pooling {
    struct sorter *sorter;
    struct stream_names loaders;
    json_t *begun;   /* by PID or rank: the streams that it has begun, by their kinds */
    json_t *apart;   /* the streams that only evaluate */
    json_t *sources; /* by stream, where a watch has told of them */
    struct pooled_loader *found;
    json_t *stops; /* "STREAM EPOCH" of each that was left */
    json_t *peeks; /* "STREAM EPOCH" of each */
    struct pooled_stream {
        int loader; /* its number plus 1; 0 until it is known */
        bool is_indexed;
        int64_t in_batch; /* samples so far */
        uint32_t last_epoch;
        bool is_last_open; /* that epoch was neither completed nor left */
        int64_t batches;   /* of this epoch */
        uint32_t peeks;    /* before this epoch */
    } streams[LEDGER_STREAMS_MAX];
};

/* How many different names that owner had given before this one. */
static int ordinal_of(struct pooling *pooling, const char *owner, const char *name)
{
    if (!json_object_get(pooling->begun, owner))
        json_object_set_new_nocheck(pooling->begun, owner, json_object());
    json_t *names = json_object_get(pooling->begun, owner);
    if (!json_object_get(names, name))
        json_object_set_new_nocheck(names, name, json_integer((json_int_t)json_object_size(names)));
    return (int)json_get_integer(names, name);
}

/* Ranks' loaders over indices are one if their datasets are as long, in the order of their use.
 * Else LOADER@RANK says so. Other streams are ranks of one loader, except where one process begins
 * several whose names differ in more than their digits. */
static char *name_loader(struct pooling *pooling, const struct ledger_line *line)
{
    const char *at = strrchr(line->stream, '@'), *indices = ledger_trait(line, LEDGER_INDICES);
    /* Each rank may well validate on all of the data. */
    if (json_object_get(pooling->apart, line->stream))
        return xformat("\t%s", line->stream);
    if (indices) {
        long long length = strtoll(indices, NULL, 10);
        AUTO_FREE char *owner = xformat("%s %lld", line->id, length);
        return xformat("%lld %d", length, ordinal_of(pooling, owner, line->stream));
    }
    if (at)
        return xformat("%.*s@", (int)(at - line->stream), line->stream);
    AUTO_TEXT struct text kind = {0};
    for (const char *c = line->stream; *c; c++)
        text_add_bytes(&kind, c, !isdigit((unsigned char)*c));
    return xformat("%d",
                   line->verb == LEDGER_BEGIN ? ordinal_of(pooling, line->id, text_get(&kind)) : 0);
}

static char *name_epoch(const struct entry *entry)
{
    return xformat("%u %u", entry->stream, entry->epoch);
}

/* One rank may look at a batch, as to print its shape, and is then an epoch ahead of the others. */
static void find_peeks(void *context, const struct ledger_line *line, struct entry *entry)
{
    struct pooling *pooling = context;
    int64_t *batches = &pooling->streams[entry->stream].batches;
    *batches += line->verb == LEDGER_BATCH;
    if (line->verb == LEDGER_STOP) {
        AUTO_FREE char *name = name_epoch(entry);
        json_object_set_new(pooling->stops, name, json_true());
        if (*batches <= PEEK_BATCHES_MAX)
            json_object_set_new(pooling->peeks, name, json_true());
    }
    if (line->verb == LEDGER_STOP || line->verb == LEDGER_EPOCH)
        *batches = 0;
}

static void note_ending(void *context, struct entry *summary)
{
    struct pooled_stream *stream = &((struct pooling *)context)->streams[summary->stream];
    stream->last_epoch = summary->epoch;
    stream->is_last_open = summary_of(summary).end == EPOCH_OPEN;
}

static bool lacks_end(const struct pooling *pooling, const struct entry *entry)
{
    const struct pooled_stream *stream = &pooling->streams[entry->stream];
    AUTO_FREE char *name = json_object_size(pooling->stops) ? name_epoch(entry) : NULL;
    return (stream->is_last_open && entry->epoch == stream->last_epoch) ||
           (name && json_object_get(pooling->stops, name));
}

static bool is_peek(const struct pooling *pooling, const struct entry *entry)
{
    AUTO_FREE char *name = json_object_size(pooling->peeks) ? name_epoch(entry) : NULL;
    return name && json_object_get(pooling->peeks, name);
}

static void feed_line(void *context, const struct ledger_line *line, struct entry *entry)
{
    struct pooling *pooling = context;
    struct pooled_stream *stream = &pooling->streams[entry->stream];
    if (stream->loader == 0) {
        AUTO_FREE char *name = name_loader(pooling, line);
        stream->loader = stream_names_number(&pooling->loaders, name) + 1;
        stream->is_indexed = ledger_trait(line, LEDGER_INDICES);
        const char *passes = ledger_trait(line, LEDGER_PASSES);
        struct pooled_loader *joined = &pooling->found[stream->loader - 1];
        joined->passes = passes ? strtoll(passes, NULL, 10) : 1;
        joined->ranks++;
        joined->batch = greater(joined->batch, 1);
        joined->sources = greater(
            joined->sources,
            lesser(greater(json_get_integer(pooling->sources, line->stream), 1), SOURCES_MAX));
    }
    struct pooled_loader *loader = &pooling->found[stream->loader - 1];
    if (line->verb == LEDGER_BATCH)
        loader->batch = greater(loader->batch, stream->in_batch);
    stream->in_batch =
        line->verb == LEDGER_BATCH ? 0 : stream->in_batch + (line->verb <= LEDGER_PAD);
    stream->peeks += line->verb == LEDGER_STOP && is_peek(pooling, entry);
    if (line->verb != LEDGER_SAMPLE)
        return;
    loader->delivered++;
    entry->flags = (stream->is_indexed ? POOLED_BY_INDEX : 0) |
                   (!loader->passes || lacks_end(pooling, entry) ? POOLED_ENDLESS : 0);
    entry->epoch =
        is_peek(pooling, entry) ? PEEK_EPOCHS + stream->peeks : entry->epoch - stream->peeks;
    entry->line = entry->position;
    entry->position = entry->stream;
    entry->stream = (uint16_t)(stream->loader - 1);
    entry->digest = digest_hash(line->detail, 0);
    sorter_add(pooling->sorter, entry);
}

static json_t *find_evaluating(const struct account *account)
{
    json_t *streams = json_object(), *note;
    bool has_steps = account_find_note(account, "trains");
    size_t i;
    json_array_foreach (account->notes, i, note) {
        if (has_steps && note_is(note, "epoch"))
            json_object_set_new_nocheck(streams, json_get_string(note, "stream"), json_true());
    }
    json_array_foreach (account->notes, i, note) {
        if (note_is(note, "trains"))
            json_object_del(streams, json_get_string(note, "stream"));
    }
    return streams;
}

static json_t *find_sources(const struct account *account)
{
    json_t *streams = json_object(), *note;
    size_t i;
    json_array_foreach (account->notes, i, note) {
        if (note_is(note, "epoch"))
            json_object_set_nocheck(streams, json_get_string(note, "stream"),
                                    json_object_get(note, "sources"));
    }
    return streams;
}

struct pooled_loader *pool_samples(const struct account *account, struct sorter *sorter)
{
    AUTO_FREE struct pooling *pooling = xcalloc(1, sizeof *pooling);
    AUTO_JSON json_t *begun = json_object(), *peeks = json_object(),
                     *apart = find_evaluating(account), *stops = json_object(),
                     *sources = find_sources(account);
    pooling->stops = stops;
    pooling->sources = sources;
    pooling->found = xcalloc(LEDGER_STREAMS_MAX, sizeof *pooling->found);
    pooling->apart = apart;
    pooling->sorter = sorter;
    pooling->begun = begun;
    pooling->peeks = peeks;
    CLEANUP(stream_names_free) struct stream_names names = {0};
    account_visit(account, &names,
                  &(struct account_visitor){find_peeks, note_ending, pooling, NULL});
    account_visit(account, &names, &(struct account_visitor){feed_line, NULL, pooling, NULL});
    stream_names_free(&pooling->loaders);
    return pooling->found;
}
