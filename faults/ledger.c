#include "faults/ledger.h"

#include "base/json.h"
#include "base/units.h"

static const char *const verbs[] = {"sample", "pad",   "skip", "begin", "wait",
                                    "batch",  "epoch", "stop", "note",  NULL};

/* Fields beyond those that we know are left for later releases. */
static enum ledger_verb parse_fields(char *rest, struct ledger_line *line)
{
    int verb = index_of(verbs, strsep(&rest, "\t"));
    line->stream = strsep(&rest, "\t");
    line->id = strsep(&rest, "\t");
    line->detail = strsep(&rest, "\t");
    if (verb < 0 || !line->stream || !*line->stream ||
        strlen(line->stream) > LEDGER_STREAM_NAME_MAX)
        return LEDGER_MALFORMED;
    if ((verb <= LEDGER_BEGIN || verb == LEDGER_NOTE) && (!line->id || !*line->id))
        return LEDGER_MALFORMED;
    if (verb <= LEDGER_PAD && (!line->detail || !*line->detail))
        return LEDGER_MALFORMED;
    if (verb == LEDGER_BEGIN) {
        struct error ignored;
        int64_t pid;
        if (parse_integer(line->id, 1, INT32_MAX, &pid, &ignored) < 0)
            return LEDGER_MALFORMED;
        line->pid = (int)pid;
    }
    return verb;
}

void ledger_reader_start(struct ledger_reader *reader, int fd, int64_t offset)
{
    reader->fd = fd;
    reader->offset = offset;
    reader->start = reader->end = 0;
    reader->overlong = reader->gives_notes = false;
}

static bool refill(struct ledger_reader *reader, int64_t limit)
{
    size_t kept = reader->end - reader->start;
    if (kept == sizeof reader->buffer) {
        reader->overlong = true;
        reader->offset += (int64_t)kept;
        kept = 0;
    }
    memmove(reader->buffer, reader->buffer + reader->start, kept);
    reader->start = 0;
    reader->end = kept;
    int64_t at = reader->offset + (int64_t)kept, room = (int64_t)(sizeof reader->buffer - kept);
    if (room > limit - at)
        room = limit - at;
    ssize_t got = room > 0 ? pread(reader->fd, reader->buffer + kept, (size_t)room, at) : 0;
    reader->end += got > 0 ? (size_t)got : 0;
    return got > 0;
}

bool ledger_reader_next(struct ledger_reader *reader, int64_t limit, struct ledger_line *line)
{
    for (;;) {
        char *text = reader->buffer + reader->start;
        char *newline = memchr(text, '\n', reader->end - reader->start);
        if (!newline) {
            if (!refill(reader, limit))
                return false;
            continue;
        }
        size_t length = (size_t)(newline - text);
        *line = (struct ledger_line){.verb = LEDGER_MALFORMED, .offset = reader->offset};
        reader->start += length + 1;
        reader->offset += (int64_t)length + 1;
        length -= length > 0 && text[length - 1] == '\r';
        text[length] = '\0';
        if (length == 0 && !reader->overlong)
            continue;
        if (!reader->overlong && strlen(text) == length)
            line->verb = parse_fields(text, line);
        reader->overlong = false;
        if (line->verb != LEDGER_NOTE || reader->gives_notes)
            return true;
    }
}

const char *ledger_trait(const struct ledger_line *line, const char *trait)
{
    const char *found =
        line->verb == LEDGER_BEGIN && line->detail ? strstr(line->detail, trait) : NULL;
    return found ? found + strlen(trait) : NULL;
}

int stream_names_number(struct stream_names *names, const char *stream)
{
    if (!names->numbers)
        names->numbers = json_object();
    const json_t *known = json_object_get(names->numbers, stream);
    if (known)
        return (int)json_integer_value(known);
    if (names->count == LEDGER_STREAMS_MAX)
        return -1;
    json_object_set_new_nocheck(names->numbers, stream, json_integer(names->count));
    return names->count++;
}

void stream_names_free(struct stream_names *names)
{
    json_decref(names->numbers);
    *names = (struct stream_names){0};
}
