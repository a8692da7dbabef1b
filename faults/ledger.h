/* Reads a ledger (docs/watching.md), even one that still grows, in a fixed amount of memory. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    LEDGER_LINE_MAX = 64 * 1024,
    LEDGER_STREAM_NAME_MAX = 255,
    LEDGER_STREAMS_MAX = 4096,
};

enum ledger_verb {
    LEDGER_SAMPLE,
    LEDGER_PAD,
    LEDGER_SKIP,
    LEDGER_BEGIN,
    LEDGER_WAIT,
    LEDGER_BATCH,
    LEDGER_EPOCH,
    LEDGER_STOP,
    LEDGER_NOTE, /* given out only to a reader that asks for notes */
    LEDGER_MALFORMED,
};

/* What a `begin` may say of its stream after the PID, with commas between. */
#define LEDGER_SHARES_DRAWS "shares-draws"
#define LEDGER_REORDERS "reorders"
#define LEDGER_PASSES "passes="   /* the script has asked for so many in an epoch; 0 for no end */
#define LEDGER_INDICES "indices=" /* its IDs are places in a dataset of that length */

/* Its strings last until the next line is read. */
struct ledger_line {
    enum ledger_verb verb;
    int64_t offset;
    const char *stream;
    const char *id;     /* of a sample, pad or skip; a note's JSON */
    const char *detail; /* its digest or its reason; what a begin says, or NULL */
    int pid;            /* of a begin */
};

/* A place in a ledger, by how much comes before it. */
struct ledger_mark {
    int64_t lines, notes; /* the former are all but notes */
};

struct ledger_reader {
    int fd;
    int64_t offset; /* of the first line that has not been given out */
    size_t start, end;
    bool overlong; /* the rest of the current line is being dropped */
    bool gives_notes;
    char buffer[LEDGER_LINE_MAX];
};

void ledger_reader_start(struct ledger_reader *reader, int fd, int64_t offset);
/* False if the file holds no further whole line before `limit`, for now. */
bool ledger_reader_next(struct ledger_reader *reader, int64_t limit, struct ledger_line *line);

/* What follows that trait in a `begin`, or NULL if the line has none such. */
const char *ledger_trait(const struct ledger_line *line, const char *trait);

/* Numbers the streams in the order in which they are first named. Starts as {0}. */
struct stream_names {
    struct json_t *numbers;
    int count;
};

/* -1 beyond LEDGER_STREAMS_MAX. */
int stream_names_number(struct stream_names *names, const char *stream);
void stream_names_free(struct stream_names *names);
