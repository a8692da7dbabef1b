/* Parquet: row groups of column chunks of pages, and a footer that says where they lie. No reader
 * can open the file without that footer. */
#include "faults/data/formats/format.h"
#include "faults/data/formats/thrift.h"

#include <sys/param.h>

#define SIGNATURE "PAR1"

enum {
    SIGNATURE_BYTES = sizeof SIGNATURE - 1,
    DEEPEST_SCHEMA = 64,
};

/* From parquet.thrift. */
enum {
    FILE_SCHEMA = 2,
    FILE_ROW_GROUPS = 4
};
enum {
    ELEMENT_REPETITION = 3,
    ELEMENT_CHILDREN = 5
};
enum {
    GROUP_COLUMNS = 1
};
enum {
    CHUNK_METADATA = 3
};
enum {
    COLUMN_CODEC = 4,
    COLUMN_BYTES = 7,
    COLUMN_DATA = 9,
    COLUMN_DICTIONARY = 11
};
enum {
    PAGE_BYTES = 3,
    PAGE_CHECKSUM,
    PAGE_V1,
    PAGE_V2 = 8
};
enum {
    V1_ENCODING = 2
};
enum {
    V2_ENCODING = 4,
    V2_DEFINITION_BYTES,
    V2_REPETITION_BYTES,
    V2_IS_COMPRESSED
};
enum {
    ENCODING_PLAIN = 0,
    ENCODING_BYTE_STREAM_SPLIT = 9
};

struct chunk {
    struct span pages;
    int64_t column;
    bool is_compressed;
};

static int64_t distance(struct span span, int64_t offset)
{
    return MAX(0, MAX(span.start - offset, offset - span.end + 1));
}

static bool read_chunk(const struct walk *walk, int64_t *at, struct chunk *chunk)
{
    struct thrift_struct outer, column;
    if (!thrift_read_struct(walk->window, at, &outer) ||
        !thrift_read_struct(walk->window, &outer.field[CHUNK_METADATA], &column))
        return false;
    int64_t data = column.field[COLUMN_DATA], dictionary = column.field[COLUMN_DICTIONARY];
    chunk->pages.start = dictionary > 0 && (dictionary < data || data <= 0) ? dictionary : data;
    chunk->pages.end = chunk->pages.start + column.field[COLUMN_BYTES];
    chunk->is_compressed = column.field[COLUMN_CODEC] > 0;
    return chunk->pages.start >= 0 && chunk->pages.end <= walk->parquet.footer;
}

/* Gives the span of the next row group, and the chunk in it that is nearest to an offset. */
static bool read_group(struct walk *walk, int64_t near, struct span *span, struct chunk *nearest)
{
    struct thrift_struct group;
    if (walk->parquet.groups_left-- <= 0 || !thrift_read_struct(walk->window, &walk->next, &group))
        return false;
    int64_t at = group.field[GROUP_COLUMNS], columns = thrift_enter_list(walk->window, &at);
    *span = (struct span){WINDOW_LIMIT, 0};
    *nearest = (struct chunk){.pages = {WINDOW_LIMIT, WINDOW_LIMIT}};
    for (struct chunk chunk = {0}; chunk.column < columns; chunk.column++) {
        if (!read_chunk(walk, &at, &chunk))
            return false;
        if (chunk.pages.end <= chunk.pages.start)
            continue;
        *span = (struct span){MIN(span->start, chunk.pages.start), MAX(span->end, chunk.pages.end)};
        if (distance(chunk.pages, near) < distance(nearest->pages, near))
            *nearest = chunk;
    }
    return true;
}

static bool next(struct walk *walk, struct piece *piece)
{
    struct span span;
    struct chunk chunk;
    while (read_group(walk, 0, &span, &chunk)) {
        *piece = (struct piece){span, span, .last_detectable_cut = span.end};
        if (span.end > span.start)
            return true;
    }
    return false;
}

static bool start(struct walk *walk)
{
    struct window *window = walk->window;
    int64_t signature = window_size(window) - SIGNATURE_BYTES;
    if (!window_holds(window, 0, SIGNATURE, SIGNATURE_BYTES) ||
        !window_holds(window, signature, SIGNATURE, SIGNATURE_BYTES))
        return false;
    struct thrift_struct file;
    int64_t at = walk->parquet.footer = signature - 4 - window_number(window, signature - 4, 4);
    if (at < SIGNATURE_BYTES || !thrift_read_struct(window, &at, &file))
        return false;
    walk->parquet.schema = file.field[FILE_SCHEMA];
    walk->next = file.field[FILE_ROW_GROUPS];
    walk->parquet.groups_left = thrift_enter_list(window, &walk->next);
    return true;
}

static int64_t footer(struct walk *walk)
{
    return walk->parquet.footer;
}

/* Whether the column, or a group that it lies in, is optional or repeated. The schema is a tree,
 * listed depth first, whose leaves are the columns. */
static bool has_levels(const struct walk *walk, int64_t column)
{
    struct {
        int64_t children_left;
        bool has_levels;
    } path[DEEPEST_SCHEMA] = {{1, false}};
    int64_t at = walk->parquet.schema, depth = 0;
    struct thrift_struct element;
    for (int64_t left = thrift_enter_list(walk->window, &at);
         left > 0 && depth < DEEPEST_SCHEMA - 1 && thrift_read_struct(walk->window, &at, &element);
         left--) {
        bool has = path[depth].has_levels || (depth > 0 && element.field[ELEMENT_REPETITION] > 0);
        path[depth].children_left--;
        if (element.field[ELEMENT_CHILDREN] > 0) {
            path[++depth].children_left = element.field[ELEMENT_CHILDREN];
            path[depth].has_levels = has;
        } else if (column-- == 0) {
            return has;
        }
        while (depth > 0 && path[depth].children_left == 0)
            depth--;
    }
    return false;
}

/* Zeros decode only as bare values. They are no compressed data, and as levels, as indices into a
 * dictionary or as deltas they give fewer values than the page's header promises. */
static bool zeros_decode(const struct walk *walk, const struct chunk *chunk,
                         struct thrift_struct *header)
{
    struct thrift_struct data;
    int64_t encoding = ENCODING_PLAIN;
    bool is_bare = !chunk->is_compressed;
    if (thrift_read_struct(walk->window, &header->field[PAGE_V1], &data)) {
        encoding = data.field[V1_ENCODING];
        is_bare = is_bare && !has_levels(walk, chunk->column);
    } else if (thrift_read_struct(walk->window, &header->field[PAGE_V2], &data)) {
        encoding = data.field[V2_ENCODING];
        is_bare = (is_bare || data.field[V2_IS_COMPRESSED] == 0) &&
                  data.field[V2_DEFINITION_BYTES] <= 0 && data.field[V2_REPETITION_BYTES] <= 0;
    }
    return is_bare && (encoding == ENCODING_PLAIN || encoding == ENCODING_BYTE_STREAM_SPLIT);
}

/* A page's data; its header stays. */
static bool page(struct walk *walk, const struct piece *piece, int64_t near, struct span *data,
                 bool *is_detectable)
{
    struct span group = {0};
    struct chunk chunk = {0};
    struct thrift_struct header;
    while (group.end != piece->whole.end) {
        if (!read_group(walk, near, &group, &chunk))
            return false;
    }
    int64_t at = chunk.pages.start;
    do {
        if (!thrift_read_struct(walk->window, &at, &header) || header.field[PAGE_BYTES] < 0)
            return false;
        *data = (struct span){at, at + header.field[PAGE_BYTES]};
        at = data->end;
    } while (at <= near && at < chunk.pages.end);
    *is_detectable = header.field[PAGE_CHECKSUM] != -1 || !zeros_decode(walk, &chunk, &header);
    return data->end <= chunk.pages.end;
}

const struct format format_parquet = {start, next, .footer = footer, .page = page};
