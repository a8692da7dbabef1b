#include "lab/evidence/passes.h"

#include "base/numbers.h"
#include "lab/evidence/digest.h"

#include <xxhash.h>

enum {
    PEEK_BATCHES_MAX = 2
};

struct reader {
    const struct account *account;
    struct passes_of_runs runs; /* its history is NULL for one run as it stands */
    int run;
    struct passes passes;
    struct {
        int64_t pid;
        bool shares_draws;
    } begins[LEDGER_STREAMS_MAX];
    size_t open[LEDGER_STREAMS_MAX]; /* each stream's pass, from 1; 0 between passes */
    int64_t batches;
};

/* A watch notes them just before the first sample. */
static const json_t *find_facts(const struct account *account, const char *stream, int64_t line)
{
    const json_t *found = NULL, *note;
    size_t i;
    json_array_foreach (account->notes, i, note) {
        if (json_get_integer(note, "line") > line)
            break;
        if (note_is(note, "epoch") && strcmp(json_get_string(note, "stream"), stream) == 0)
            found = note;
    }
    return found;
}

static bool is_last_run(const struct reader *reader)
{
    return !reader->runs.history || (size_t)reader->run == reader->runs.history->restart_count;
}

static struct pass *open_pass(struct reader *reader, const char *stream, const struct entry *entry)
{
    struct passes *passes = &reader->passes;
    if (reader->open[entry->stream])
        return &passes->items[reader->open[entry->stream] - 1];
    passes->items = xrealloc(passes->items, passes->count + 1, sizeof *passes->items);
    struct pass *pass = &passes->items[passes->count++];
    reader->open[entry->stream] = passes->count;
    *pass = (struct pass){.stream = xstrdup(stream),
                          .facts = find_facts(reader->account, stream, entry->line),
                          .end = reader->account->succeeded && is_last_run(reader) ? EPOCH_COMPLETE
                                                                                   : EPOCH_OPEN,
                          .shares_draws = reader->begins[entry->stream].shares_draws,
                          .run = reader->run,
                          .pid = reader->begins[entry->stream].pid};
    const char *at = strrchr(pass->stream, '@');
    pass->rank = at ? at + 1 : pass->stream;
    pass->kind = xstrndup(stream, !at           ? 0
                                  : pass->facts ? strcspn(stream, ".")
                                                : (size_t)(at - pass->stream));
    pass->shuffles = json_get_bool(pass->facts, "shuffles");
    pass->ahead = json_get_integer(pass->facts, "ahead");
    return pass;
}

static void add_sample(struct reader *reader, struct pass *pass, const struct ledger_line *line,
                       const struct entry *entry)
{
    const char *digest = line->verb == LEDGER_SKIP ? "" : line->detail;
    const char *draw = reader->runs.history ? strstr(line->id, PASS_DRAW_MARK) : NULL;
    pass->draws |= draw != NULL;
    pass->samples = xgrow(pass->samples, pass->sample_count, sizeof *pass->samples);
    pass->samples[pass->sample_count++] = (struct pass_sample){
        draw ? XXH3_64bits(line->id, (size_t)(draw - line->id)) | 1 : entry->id,
        digest_hash(digest, reader->runs.ignored_fields),
        (int64_t)pass->batch_count,
        entry->offset,
        entry->line,
        line->verb};
    if (pass->head.count < PASS_HEAD) {
        strings_add(&pass->head, digest);
        reader->passes.most_fields =
            (int)greater(reader->passes.most_fields, digest_count_fields(digest));
    }
}

static void read_line(void *context, const struct ledger_line *line, struct entry *entry)
{
    struct reader *reader = context;
    for (;
         !is_last_run(reader) && entry->line > reader->runs.history->restarts[reader->run].at.lines;
         reader->run++) {
        memset(reader->open, 0, sizeof reader->open);
        memset(reader->begins, 0, sizeof reader->begins);
    }
    if (line->verb == LEDGER_BEGIN) {
        reader->begins[entry->stream].pid = line->pid;
        reader->begins[entry->stream].shares_draws = ledger_trait(line, LEDGER_SHARES_DRAWS);
    }
    bool ends = line->verb == LEDGER_EPOCH || line->verb == LEDGER_STOP;
    if (line->verb == LEDGER_BEGIN || line->verb == LEDGER_WAIT ||
        (ends && !reader->open[entry->stream]))
        return;
    struct pass *pass = open_pass(reader, line->stream, entry);
    pass->last_line = entry->line;
    if (ends) {
        pass->end = line->verb == LEDGER_EPOCH ? EPOCH_COMPLETE : EPOCH_STOPPED;
        reader->open[entry->stream] = 0;
    } else if (line->verb == LEDGER_BATCH) {
        pass->batches = xgrow(pass->batches, pass->batch_count, sizeof *pass->batches);
        pass->batches[pass->batch_count++] = ++reader->batches;
    } else if (line->verb != LEDGER_PAD || reader->runs.history) {
        add_sample(reader, pass, line, entry);
    }
}

struct pass *pass_of_note(const struct passes *passes, const json_t *note)
{
    for (struct pass *pass = passes->items; pass && pass < passes->items + passes->count; pass++) {
        if (strcmp(pass->stream, json_get_string(note, "stream")) == 0 &&
            pass->last_line >= json_get_integer(note, "line"))
            return pass;
    }
    return NULL;
}

/* Each run numbers its passes anew, so the note is of the latest that has the number. */
static struct pass *find_by_number(const struct passes *passes, const json_t *note)
{
    for (size_t i = passes->count; i-- > 0;) {
        struct pass *pass = &passes->items[i];
        if (strcmp(pass->stream, json_get_string(note, "stream")) == 0 &&
            json_get_integer(pass->facts, "number") == json_get_integer(note, "number") &&
            json_get_integer(pass->facts, "notes") <= json_get_integer(note, "notes"))
            return pass;
    }
    return NULL;
}

/* In a script that has no model, or whose steps cannot be seen, any pass may be the training. */
static void take_notes(struct passes *passes, const struct account *account)
{
    size_t i;
    const json_t *note;
    json_array_foreach (account->notes, i, note) {
        struct pass *shuffled = note_is(note, "shuffles") ? pass_of_note(passes, note) : NULL;
        if (shuffled)
            shuffled->shuffles = true;
        struct pass *noted =
            note_is(note, "trains") || note_is(note, "ahead") ? find_by_number(passes, note) : NULL;
        if (noted && note_is(note, "trains"))
            noted->trains = true;
        else if (noted)
            noted->ahead = json_get_integer(note, "batches");
    }
    bool has_steps = account_find_note(account, "trains");
    for (i = 0; i < passes->count; i++) {
        struct pass *pass = &passes->items[i];
        pass->trains = (pass->trains || !has_steps) && !json_get_bool(pass->facts, "evaluates");
    }
}

struct passes passes_read(const struct account *account)
{
    return passes_read_runs(account, (struct passes_of_runs){0});
}

struct passes passes_read_runs(const struct account *account, struct passes_of_runs how)
{
    AUTO_FREE struct reader *reader = xcalloc(1, sizeof *reader);
    reader->runs = how;
    reader->account = account;
    CLEANUP(stream_names_free) struct stream_names names = {0};
    account_visit(account, &names, &(struct account_visitor){read_line, NULL, reader, NULL});
    take_notes(&reader->passes, account);
    return reader->passes;
}

void passes_free(struct passes *passes)
{
    for (size_t i = 0; i < passes->count; i++) {
        struct pass *pass = &passes->items[i];
        free(pass->stream);
        free(pass->kind);
        free(pass->samples);
        free(pass->batches);
        strings_free(&pass->head);
    }
    free(passes->items);
    *passes = (struct passes){0};
}

bool pass_is_peek(const struct pass *pass)
{
    return pass->end != EPOCH_COMPLETE && pass->batch_count <= PEEK_BATCHES_MAX;
}

int64_t pass_resumes(const struct pass *pass)
{
    int64_t batches = json_get_integer(pass->facts, "resumes");
    return batches > 0 ? batches : 0;
}

bool passes_are_akin(const struct pass *first, const struct pass *second)
{
    const char *group = json_get_string(first->facts, "group");
    if (first->trains != second->trains ||
        json_get_integer(first->facts, "optimizers") !=
            json_get_integer(second->facts, "optimizers") ||
        strcmp(first->rank, second->rank) != 0)
        return false;
    return strcmp(first->stream, second->stream) == 0 ||
           (*group && strcmp(group, json_get_string(second->facts, "group")) == 0 &&
            json_get_integer(first->facts, "length") == json_get_integer(second->facts, "length"));
}

static bool is_epoch(const struct pass *pass)
{
    return !pass_is_peek(pass) && !pass_resumes(pass);
}

const struct pass *pass_successor(const struct passes *passes, const struct pass *pass)
{
    for (const struct pass *next = pass + 1; next < passes->items + passes->count; next++) {
        if (is_epoch(next) && passes_are_akin(pass, next))
            return next;
    }
    return NULL;
}

bool pass_leads(const struct passes *passes, const struct pass *pass)
{
    for (const struct pass *earlier = passes->items; earlier < pass; earlier++) {
        if (is_epoch(earlier) && passes_are_akin(earlier, pass))
            return false;
    }
    return is_epoch(pass);
}
