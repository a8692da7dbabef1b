#include "lab/evidence/account.h"

#include "base/numbers.h"

#include <fcntl.h>
#include <string.h>
#include <xxhash.h>

enum {
    NOTES_MAX = 50000
};

struct stream_census {
    bool has_samples, has_stopped;
    int64_t last_epoch_line;
};

static void count_line(struct account *account, const struct ledger_line *line, int64_t number,
                       struct stream_census *stream)
{
    account->lines++;
    account->delivered += line->verb == LEDGER_SAMPLE;
    account->padded += line->verb == LEDGER_PAD;
    account->skipped += line->verb == LEDGER_SKIP;
    if (line->verb <= LEDGER_SKIP && !stream->has_samples) {
        stream->has_samples = true;
        strings_add(&account->streams, line->stream);
    }
    stream->has_stopped |= line->verb == LEDGER_STOP;
    if (line->verb == LEDGER_EPOCH)
        stream->last_epoch_line = number;
}

static void keep_note(struct account *account, const struct ledger_line *line,
                      struct ledger_mark at)
{
    AUTO_JSON json_t *note = json_loads(line->id, 0, NULL);
    if (note_is(note, "step")) {
        account->steps = xgrow(account->steps, account->step_count, sizeof *account->steps);
        account->steps[account->step_count++] = (struct training_step){
            at, json_get_integer(note, "pid"), json_get_bool(note, "update")};
        return;
    }
    if (!json_is_object(note) ||
        (json_array_size(account->notes) >= NOTES_MAX && !note_is(note, "failure")))
        return;
    json_object_set_new(note, "stream", json_string_nocheck(line->stream));
    json_object_set_new(note, "line", json_integer(at.lines + 1));
    json_object_set_new(note, "notes", json_integer(at.notes));
    json_array_append(account->notes, note);
}

bool note_is(const json_t *note, const char *kind)
{
    return strcmp(json_get_string(note, "kind"), kind) == 0;
}

const json_t *account_find_note(const struct account *account, const char *kind)
{
    size_t i;
    const json_t *note;
    json_array_foreach (account->notes, i, note) {
        if (note_is(note, kind))
            return note;
    }
    return NULL;
}

void account_count(struct account *account)
{
    AUTO_CLOSE int fd = open(account->path, O_RDONLY | O_CLOEXEC);
    AUTO_FREE struct stream_census *streams = xcalloc(LEDGER_STREAMS_MAX, sizeof *streams);
    CLEANUP(stream_names_free) struct stream_names names = {0};
    struct ledger_reader reader;
    ledger_reader_start(&reader, fd, 0);
    reader.gives_notes = true;
    account->notes = json_array();
    int64_t number = 0, notes = 0, note_bytes = 0;
    for (struct ledger_line line; ledger_reader_next(&reader, account->bytes, &line);) {
        if (line.verb == LEDGER_NOTE) {
            keep_note(account, &line, (struct ledger_mark){number, notes++});
            note_bytes += reader.offset - line.offset;
            continue;
        }
        number++;
        int stream = line.verb == LEDGER_MALFORMED ? -1 : stream_names_number(&names, line.stream);
        if (stream >= 0)
            count_line(account, &line, number, &streams[stream]);
        else if (line.verb != LEDGER_MALFORMED)
            account->beyond_streams++;
        else if (account->malformed++ == 0)
            account->first_malformed = line.offset;
    }
    account->is_blank = account->bytes == note_bytes;
    account->is_pinned = account_find_note(account, "pinned");
    account->settled_lines = !account->succeeded && !account->streams.count ? 0 : INT64_MAX;
    for (const struct stream_census *each = streams; each < streams + names.count; each++) {
        if (each->has_samples && (each->has_stopped || !account->succeeded))
            account->settled_lines = lesser(account->settled_lines, each->last_epoch_line);
    }
}

void account_free(struct account *account)
{
    strings_free(&account->streams);
    free(take_pointer(&account->steps));
    json_decref(take_pointer(&account->notes));
}

bool account_judges(const struct account *account, const struct entry *entry)
{
    return !account->judged_lines || entry->line <= account->judged_lines;
}

struct place {
    uint32_t epoch;
    struct epoch_summary so_far;
};

/* It travels through the sorter in the members that a summary has no other use for. */
struct epoch_summary summary_of(const struct entry *entry)
{
    return (struct epoch_summary){(enum epoch_end)entry->digest, entry->position,
                                  (int64_t)entry->id, entry->offset};
}

static void end_epoch(const struct account_visitor *visitor, int stream, struct place *place,
                      enum epoch_end end)
{
    struct entry summary = {.kind = ENTRY_SUMMARY,
                            .stream = (uint16_t)stream,
                            .epoch = place->epoch,
                            .digest = end,
                            .position = (uint32_t)place->so_far.samples,
                            .id = (uint64_t)place->so_far.skips,
                            .offset = place->so_far.judged};
    *place = (struct place){.epoch = place->epoch + 1};
    if (visitor->summary)
        visitor->summary(visitor->context, &summary);
}

static void visit_line(const struct account *account, const struct account_visitor *visitor,
                       const struct ledger_line *line, struct entry entry, struct place *place)
{
    static const uint8_t kinds[] = {
        [LEDGER_SAMPLE] = ENTRY_SAMPLE, [LEDGER_PAD] = ENTRY_PAD, [LEDGER_SKIP] = ENTRY_SKIP};
    int stream = entry.stream;
    entry.epoch = place->epoch;
    entry.position = (uint32_t)place->so_far.samples;
    if (line->verb <= LEDGER_SKIP) {
        entry.kind = kinds[line->verb];
        entry.id = strcmp(line->id, "-") == 0 ? NO_ID : XXH3_64bits(line->id, strlen(line->id)) | 1;
    }
    place->so_far.samples += line->verb == LEDGER_SAMPLE;
    place->so_far.judged += line->verb == LEDGER_SAMPLE && account_judges(account, &entry);
    place->so_far.skips += line->verb == LEDGER_SKIP;
    visitor->line(visitor->context, line, &entry);
    if (line->verb == LEDGER_EPOCH || line->verb == LEDGER_STOP)
        end_epoch(visitor, stream, place,
                  line->verb == LEDGER_EPOCH ? EPOCH_COMPLETE : EPOCH_STOPPED);
}

int64_t account_visit(const struct account *account, struct stream_names *names,
                      const struct account_visitor *visitor)
{
    AUTO_CLOSE int fd = open(account->path, O_RDONLY | O_CLOEXEC);
    AUTO_FREE struct place *places = xcalloc(LEDGER_STREAMS_MAX, sizeof *places);
    struct ledger_reader reader;
    ledger_reader_start(&reader, fd, 0);
    int64_t passed_over = 0;
    uint32_t number = 1;
    for (struct ledger_line line; ledger_reader_next(&reader, account->bytes, &line); number++) {
        if (line.verb == LEDGER_MALFORMED)
            continue;
        const char *alias = json_get_string(visitor->aliases, line.stream);
        int stream = stream_names_number(names, *alias ? alias : line.stream);
        struct entry entry = {.stream = (uint16_t)stream, .offset = line.offset, .line = number};
        if (stream >= 0)
            visit_line(account, visitor, &line, entry, &places[stream]);
        else
            passed_over += line.verb == LEDGER_SAMPLE;
    }
    for (int stream = 0; stream < names->count; stream++) {
        if (places[stream].so_far.samples + places[stream].so_far.skips > 0)
            end_epoch(visitor, stream, &places[stream],
                      account->succeeded ? EPOCH_COMPLETE : EPOCH_OPEN);
    }
    return passed_over;
}

bool account_read(const struct account *account, int64_t offset, struct ledger_reader *reader,
                  struct ledger_line *line)
{
    AUTO_CLOSE int fd = open(account->path, O_RDONLY | O_CLOEXEC);
    ledger_reader_start(reader, fd, offset);
    return ledger_reader_next(reader, account->bytes, line) && line->verb <= LEDGER_SKIP;
}
