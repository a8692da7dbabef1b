/* Lines of text: JSONL, a table such as CSV, whose quoted fields may span lines, or plain text.
 * Nothing marks the end, and the last line needs no newline. */
#include "faults/data/formats/format.h"

#include <string.h>
#include <sys/param.h>

enum {
    SNIFFED_BYTES = 4096,
    SNIFFED_ROWS = 8,
    PAGE_BYTES = 4096,
    TRIED_LINES = 1000,
};

struct line {
    struct span text; /* without the blanks around it */
    int64_t end;
    int64_t fields, last_delimiter;
};

static bool is_blank(int64_t byte)
{
    return byte == ' ' || byte == '\t' || byte == '\r' || byte == '\n';
}

/* The offset of the next newline, or of the end. */
static int64_t find_newline(struct window *window, int64_t at)
{
    const uint8_t *view;
    for (size_t length; (length = window_view(window, at, &view)) > 0; at += (int64_t)length) {
        const uint8_t *newline = memchr(view, '\n', length);
        if (newline)
            return at + (newline - view);
    }
    return at;
}

/* The same for a row, whose fields it counts. A quote opens only at the start of a field. */
static int64_t find_row_end(const struct walk *walk, int64_t at, struct line *line)
{
    bool is_quoted = false, may_open = true;
    const uint8_t *view;
    for (size_t length; (length = window_view(walk->window, at, &view)) > 0;) {
        for (size_t i = 0; i < length; i++, at++) {
            if (view[i] == '"' && (is_quoted || may_open)) {
                is_quoted = !is_quoted;
                may_open = true; /* a doubled quote */
            } else if (!is_quoted && view[i] == '\n') {
                return at;
            } else if (!is_quoted && (may_open = view[i] == walk->lines.delimiter)) {
                line->fields++;
                line->last_delimiter = at;
            }
        }
    }
    return at;
}

static bool read_line(struct walk *walk, struct line *line)
{
    int64_t at = walk->next, byte;
    while (is_blank(byte = window_number(walk->window, at, 1)) && byte != walk->lines.delimiter)
        at++;
    if (byte < 0)
        return false;
    *line = (struct line){.text.start = at, .fields = 1};
    at = walk->lines.delimiter ? find_row_end(walk, at, line) : find_newline(walk->window, at);
    walk->next = line->end = at + window_reaches(walk->window, at + 1);
    while (at > line->text.start && is_blank(window_number(walk->window, at - 1, 1)))
        at--;
    line->text.end = at;
    return true;
}

static bool next(struct walk *walk, struct piece *piece)
{
    struct line line;
    int64_t first = walk->next;
    if (!read_line(walk, &line))
        return false;
    *piece = (struct piece){{first, line.end}, .body = line.text};
    /* Half a JSON value is not sound, nor a row with fewer fields than the one before it. Half of a
     * plain line, or of the last field, is. */
    if (walk->lines.is_json)
        piece->last_detectable_cut = line.end;
    else if (first > walk->lines.start && line.fields == walk->lines.fields)
        piece->last_detectable_cut = line.last_delimiter;
    return true;
}

static bool looks_like_text(struct window *window)
{
    for (int64_t at = 0, byte; at < SNIFFED_BYTES && (byte = window_number(window, at, 1)) >= 0;
         at++) {
        if (byte < ' ' && !is_blank(byte) && byte != '\f' && byte != '\033')
            return false;
    }
    return true;
}

/* How many of the next rows there are, up to a few; -1 if one has the wrong number of fields. */
static int count_even_rows(struct walk walk)
{
    struct line line;
    int rows = 0;
    for (; rows < SNIFFED_ROWS && read_line(&walk, &line); rows++) {
        if (line.fields != walk.lines.fields)
            return -1;
    }
    return rows;
}

static void find_delimiter(struct walk *walk)
{
    for (const char *delimiter = "\t,;|"; *delimiter; delimiter++) {
        struct walk table = *walk;
        struct line head;
        table.lines.delimiter = (uint8_t)*delimiter;
        if (!read_line(&table, &head) || head.fields < 2)
            continue;
        table.lines.fields = head.fields;
        if (count_even_rows(table) > 0) {
            walk->lines = table.lines;
            return;
        }
    }
}

/* One line is not a file of records, nor is one JSON document that is spread over many. */
static bool start(struct walk *walk)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    if (window_holds(walk->window, 0, byte_order_mark, strlen(byte_order_mark)))
        walk->next = walk->lines.start = (int64_t)strlen(byte_order_mark);
    struct walk ahead = *walk;
    struct line first, second;
    if (!looks_like_text(walk->window) || !read_line(&ahead, &first) || !read_line(&ahead, &second))
        return false;
    int64_t opening = window_number(walk->window, first.text.start, 1);
    int64_t closing = window_number(walk->window, first.text.end - 1, 1);
    if (opening != '{' && opening != '[') {
        find_delimiter(walk);
        return true;
    }
    walk->lines.is_json = closing == (opening == '{' ? '}' : ']') &&
                          window_number(walk->window, second.text.start, 1) == opening;
    return walk->lines.is_json;
}

/* In a table a newline may lie inside quotes, but then the rows after it come out uneven. */
static bool resume(struct walk *walk, int64_t offset)
{
    walk->next = offset;
    for (int i = 0; i < TRIED_LINES; i++) {
        walk->next = find_newline(walk->window, walk->next) + 1;
        struct line line;
        if (!walk->lines.delimiter || count_even_rows(*walk) > 0)
            return read_line(walk, &line);
    }
    return false;
}

/* Text holds no zeros. */
static bool page(struct walk *walk, const struct piece *piece, int64_t near, struct span *run,
                 bool *is_detectable)
{
    (void)piece;
    *run = (struct span){near, MIN(near + PAGE_BYTES, window_size(walk->window))};
    *is_detectable = true;
    return true;
}

const struct format format_lines = {start, next, resume, .page = page};
