/* Arrow IPC: messages, each a FlatBuffer and a body of buffers, with no checksum. A stream may end
 * after any message. A file is a stream between a signature and a footer. */
#include "faults/data/formats/format.h"

#define SIGNATURE "ARROW1"
#define CONTINUATION INT64_C(0xffffffff)

enum {
    SIGNATURE_BYTES = sizeof SIGNATURE - 1,
    ALIGNMENT = 8,
    LAST_VERSION = 15,    /* the fifth is 4 */
    FARTHEST_ROOT = 1024, /* a FlatBuffer is built backwards, so its root comes early */
    BUFFER_ENTRY_BYTES = 16,
};

/* From Arrow's Message.fbs and File.fbs. */
enum {
    FOOTER_BATCHES = 3
};
enum {
    MESSAGE_VERSION,
    MESSAGE_TYPE,
    MESSAGE_HEADER,
    MESSAGE_BODY_LENGTH
};
enum {
    TYPE_SCHEMA = 1,
    TYPE_DICTIONARY,
    TYPE_BATCH
};
enum {
    BATCH_BUFFERS = 2,
    BATCH_COMPRESSION
};

struct message {
    int64_t type;
    int64_t header; /* the offset of its table */
    struct span body;
};

/* The offset of a field of a FlatBuffer table; -1 if it is absent. */
static int64_t find_field(struct window *window, int64_t table, int64_t field)
{
    int64_t back = window_number(window, table, 4);
    int64_t slots = table - (int32_t)back, slot = 4 + 2 * field;
    if (back < 0 || window_number(window, slots, 2) < slot + 2)
        return -1;
    int64_t offset = window_number(window, slots + slot, 2);
    return offset > 0 ? table + offset : -1;
}

static int64_t follow(struct window *window, int64_t pointer)
{
    int64_t offset = window_number(window, pointer, 4);
    return offset > 0 ? pointer + offset : -1;
}

static bool read_message(struct window *window, int64_t at, struct message *message)
{
    /* Before Arrow 0.15 the length came first. */
    if (window_number(window, at, 4) == CONTINUATION)
        at += 4;
    int64_t length = window_number(window, at, 4), body = at + 4 + length;
    if (length <= 0 || body % ALIGNMENT != 0 || body > window_size(window))
        return false;
    int64_t table = follow(window, at + 4);
    if (table < 0 || table >= body || table > at + FARTHEST_ROOT)
        return false;
    int64_t version = window_number(window, find_field(window, table, MESSAGE_VERSION), 2);
    int64_t length_field = find_field(window, table, MESSAGE_BODY_LENGTH);
    int64_t body_length = length_field < 0 ? 0 : window_number(window, length_field, 8);
    message->type = window_number(window, find_field(window, table, MESSAGE_TYPE), 1);
    message->header = follow(window, find_field(window, table, MESSAGE_HEADER));
    message->body = (struct span){body, body + body_length};
    return version > 0 && version <= LAST_VERSION && body_length >= 0 && message->header > 0 &&
           message->header < body && window_reaches(window, message->body.end);
}

/* Passes the dictionaries that come before it. */
static bool read_batch(struct walk *walk, struct message *message)
{
    do {
        if (!read_message(walk->window, walk->next, message))
            return false;
        walk->next = message->body.end;
    } while (message->type == TYPE_DICTIONARY);
    return message->type == TYPE_BATCH;
}

static bool next(struct walk *walk, struct piece *piece)
{
    int64_t first = walk->next;
    struct message message;
    if (!read_batch(walk, &message))
        return false;
    *piece = (struct piece){{first, walk->next}, message.body, .last_detectable_cut = walk->next};
    return true;
}

static int64_t footer(struct walk *walk)
{
    int64_t signature = window_size(walk->window) - SIGNATURE_BYTES;
    if (!walk->arrow.is_file || !window_holds(walk->window, signature, SIGNATURE, SIGNATURE_BYTES))
        return -1;
    int64_t offset = signature - 4 - window_number(walk->window, signature - 4, 4);
    return offset >= walk->next && offset < signature ? offset : -1;
}

/* As the footer tells it; -1 if there is none. */
static int64_t find_first_batch(struct walk *walk)
{
    struct window *window = walk->window;
    int64_t table = follow(window, footer(walk));
    int64_t blocks = follow(window, find_field(window, table, FOOTER_BATCHES));
    return window_number(window, blocks, 4) > 0 ? window_number(window, blocks + 4, 8) : -1;
}

static bool start(struct walk *walk)
{
    struct message schema;
    walk->arrow.is_file = window_holds(walk->window, 0, SIGNATURE, SIGNATURE_BYTES);
    if (read_message(walk->window, walk->arrow.is_file ? ALIGNMENT : 0, &schema) &&
        schema.type == TYPE_SCHEMA)
        walk->next = schema.body.end;
    else /* Some writers pad the signature further, and Polars does not frame its schema. */
        walk->next = find_first_batch(walk);
    return walk->next > 0;
}

static bool resume(struct walk *walk, int64_t offset)
{
    return walk_resume_by_trying(walk, offset, ALIGNMENT);
}

/* The longest buffer, and of equals the last: that is values or offsets, for which zeros are sound,
 * and not a map of nulls, which is counted elsewhere. Zeros do not decompress. */
static bool page(struct walk *walk, const struct piece *piece, int64_t near, struct span *longest,
                 bool *is_detectable)
{
    (void)piece, (void)near;
    struct window *window = walk->window;
    struct message batch;
    if (!read_batch(walk, &batch))
        return false;
    int64_t buffers = follow(window, find_field(window, batch.header, BATCH_BUFFERS));
    int64_t end = buffers + 4 + window_number(window, buffers, 4) * BUFFER_ENTRY_BYTES;
    *longest = (struct span){0};
    for (int64_t at = buffers + 4; at < end && end <= batch.body.start; at += BUFFER_ENTRY_BYTES) {
        int64_t offset = window_number(window, at, 8), length = window_number(window, at + 8, 8);
        struct span buffer = {batch.body.start + offset, batch.body.start + offset + length};
        if (offset >= 0 && length >= longest->end - longest->start && buffer.end <= batch.body.end)
            *longest = buffer;
    }
    *is_detectable = find_field(window, batch.header, BATCH_COMPRESSION) >= 0;
    return longest->end > longest->start;
}

const struct format format_arrow = {start, next, resume, footer, page};
