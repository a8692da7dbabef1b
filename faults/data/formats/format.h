/* A format of records, as a walk over the pieces of a file. Each format is one file here, and one
 * row in search.c. They only find where things lie, and believe no length or offset. */
#pragma once

#include "faults/data/formats/window.h"

struct span {
    int64_t start, end;
};

/* A line, a tar member, a TFRecord, an Arrow batch or a Parquet row group. */
struct piece {
    struct span whole;
    struct span body; /* a cut that leaves some of it, but not all, is inside a record */
    bool continues;   /* it belongs to the same record as the piece before it */
    /* A cut in the body up to here leaves what no sound file holds. */
    int64_t last_detectable_cut;
};

/* A value: a copy goes on from the same place. */
struct walk {
    const struct format *format;
    struct window *window;
    int64_t next; /* where `next` goes on */
    union {
        struct {
            bool is_json;
            uint8_t delimiter; /* 0 unless it is a table */
            int64_t fields;
            int64_t start; /* after a byte order mark */
        } lines;
        struct {
            uint64_t key; /* of the last member's sample */
        } tar;
        struct {
            bool is_file;
        } arrow;
        struct {
            int64_t footer, schema, groups_left;
        } parquet;
    };
};

struct format {
    /* False if the file has another format. */
    bool (*start)(struct walk *walk);
    /* False at the end, and where the file is not sound. */
    bool (*next)(struct walk *walk, struct piece *piece);
    /* Moves to a piece soon after `offset`, judging by the bytes there. May be NULL. */
    bool (*resume)(struct walk *walk, int64_t offset);
    /* Where the footer starts, without which the file is not sound; -1 if it has none. It is given
     * a walk that has just started. May be NULL. */
    int64_t (*footer)(struct walk *walk);
    /* Finds a page of the piece, if possible near an offset, and says whether zeros in its place
     * would be detectable. It is given the walk as it was before that piece. */
    bool (*page)(struct walk *walk, const struct piece *piece, int64_t near, struct span *page,
                 bool *is_detectable);
};

extern const struct format format_arrow, format_lines, format_parquet, format_tar, format_tfrecord;

/* For `resume`: tries each multiple of `alignment` until two pieces follow one another. It passes
 * both, so that what the walk remembers of the last piece is right. */
static inline bool walk_resume_by_trying(struct walk *walk, int64_t offset, int64_t alignment)
{
    int64_t limit = offset + (4 << 20); /* or bytes that are no records would take minutes */
    for (offset -= offset % alignment; offset < limit && offset < window_size(walk->window);
         offset += alignment) {
        struct piece first, second;
        walk->next = offset;
        if (walk->format->next(walk, &first) && walk->format->next(walk, &second))
            return true;
    }
    return false;
}
