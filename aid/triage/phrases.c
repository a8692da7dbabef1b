#include "aid/triage/phrases.h"

#include <ctype.h>
#include <stdint.h>
#include <string.h>

enum {
    SYMBOLS = 37, /* 0 for all that is passed over, then letters and digits */
    PIECE_LONGEST = 255,
    WHOLE_WORDS_BELOW = 14,
};

/* Marks a transition into a state where some piece ends. */
#define ENDS_A_PIECE UINT32_C(0x80000000)

/* The part of a phrase between two gaps. Those of one phrase are neighbours in the array. */
struct piece {
    size_t id, length;
    uint32_t next; /* 1 + the index of another piece that ends at the same place */
    bool first, last, whole_words;
};

struct phrases {
    uint8_t symbols[256];
    uint32_t *transitions; /* SYMBOLS for each state, each the offset of a state's row */
    uint32_t *endings;     /* for each state, 1 + the index of a piece */
    struct piece *pieces;
    size_t state_count, state_capacity, piece_count, id_limit;
};

static uint32_t add_state(struct phrases *phrases)
{
    size_t state = phrases->state_count++;
    if (state == phrases->state_capacity) {
        size_t capacity = phrases->state_capacity = 2 * state + 1024;
        phrases->transitions = xrealloc(phrases->transitions, capacity, SYMBOLS * sizeof(uint32_t));
        phrases->endings = xrealloc(phrases->endings, capacity, sizeof(uint32_t));
    }
    memset(phrases->transitions + state * SYMBOLS, 0, SYMBOLS * sizeof(uint32_t));
    phrases->endings[state] = 0;
    return (uint32_t)(state * SYMBOLS);
}

struct phrases *phrases_new(void)
{
    struct phrases *phrases = xcalloc(1, sizeof *phrases);
    for (int i = 0; i < 26; i++)
        phrases->symbols['a' + i] = phrases->symbols['A' + i] = (uint8_t)(1 + i);
    for (int i = 0; i < 10; i++)
        phrases->symbols['0' + i] = (uint8_t)(27 + i);
    add_state(phrases);
    return phrases;
}

void phrases_free(struct phrases *phrases)
{
    if (!phrases)
        return;
    free(phrases->transitions);
    free(phrases->endings);
    free(phrases->pieces);
    free(phrases);
}

static int add_piece(struct phrases *phrases, const char *start, const char *end,
                     struct piece piece)
{
    uint32_t row = 0;
    for (const char *at = start; at < end; at++) {
        uint8_t symbol = phrases->symbols[(unsigned char)*at];
        if (!isascii(*at))
            return -1;
        if (symbol == 0)
            continue;
        if (phrases->transitions[row + symbol] == 0) {
            uint32_t added = add_state(phrases);
            phrases->transitions[row + symbol] = added;
        }
        row = phrases->transitions[row + symbol];
        piece.length++;
    }
    if (piece.length == 0 || piece.length > PIECE_LONGEST)
        return -1;
    piece.whole_words = piece.first && piece.last && piece.length < WHOLE_WORDS_BELOW;
    piece.next = phrases->endings[row / SYMBOLS];
    phrases->pieces = xrealloc(phrases->pieces, phrases->piece_count + 1, sizeof piece);
    phrases->pieces[phrases->piece_count++] = piece;
    phrases->endings[row / SYMBOLS] = (uint32_t)phrases->piece_count;
    return 0;
}

int phrases_add(struct phrases *phrases, const char *phrase, size_t id, struct error *err)
{
    phrases->id_limit = id < phrases->id_limit ? phrases->id_limit : id + 1;
    for (const char *start = phrase; start;) {
        const char *gap = strstr(start, "...");
        struct piece piece = {.id = id, .first = start == phrase, .last = !gap};
        if (add_piece(phrases, start, gap ? gap : start + strlen(start), piece) < 0)
            return error_set(err, ERROR_INPUT,
                             "each part of the phrase \"%s\" must be ASCII, with 1 to %d letters "
                             "or digits; else use a /regular expression/",
                             phrase, PIECE_LONGEST);
        start = gap ? gap + 3 : NULL;
    }
    return 0;
}

/* What ends at a suffix of a state ends at that state too. */
static void inherit_endings(struct phrases *phrases, size_t state, size_t suffix)
{
    uint32_t *link = &phrases->endings[state];
    while (*link)
        link = &phrases->pieces[*link - 1].next;
    *link = phrases->endings[suffix];
}

void phrases_prepare(struct phrases *phrases)
{
    uint32_t *transitions = phrases->transitions;
    AUTO_FREE uint32_t *queue = xcalloc(phrases->state_count, sizeof *queue);
    AUTO_FREE uint32_t *suffixes = xcalloc(phrases->state_count, sizeof *suffixes);
    for (size_t head = 0, tail = 1; head < tail; head++) {
        uint32_t row = queue[head], suffix = suffixes[head];
        transitions[row] = row;
        for (size_t symbol = 1; symbol < SYMBOLS; symbol++) {
            uint32_t child = transitions[row + symbol];
            uint32_t fallback = row == 0 ? 0 : transitions[suffix + symbol];
            if (child == 0) {
                transitions[row + symbol] = fallback;
                continue;
            }
            queue[tail] = child;
            suffixes[tail++] = fallback & ~ENDS_A_PIECE;
            inherit_endings(phrases, child / SYMBOLS, (fallback & ~ENDS_A_PIECE) / SYMBOLS);
            if (phrases->endings[child / SYMBOLS])
                transitions[row + symbol] |= ENDS_A_PIECE;
        }
    }
}

size_t phrases_id_limit(const struct phrases *phrases)
{
    return phrases->id_limit;
}

/* The latest place at which a phrase was matched up to the end of some piece. */
struct progress_in_phrase {
    size_t start;   /* the offset of its first piece */
    size_t symbols; /* how many symbols had been read at the end of this piece; 0 for never */
};

struct scan {
    const struct phrases *phrases;
    const unsigned char *text;
    size_t length;
    size_t offsets[PIECE_LONGEST + 1]; /* of the latest symbols, as a ring */
    struct progress_in_phrase *progress;
    phrase_found *found;
    void *context;
};

static bool stands_alone(const struct scan *scan, const struct piece *piece, struct span where)
{
    unsigned char before = where.start > 0 ? scan->text[where.start - 1] : ' ';
    unsigned char after = where.end < scan->length ? scan->text[where.end] : ' ';
    if ((isdigit(before) && isdigit(scan->text[where.start])) ||
        (isdigit(after) && isdigit(scan->text[where.end - 1])))
        return false;
    return !piece->whole_words || !(isalpha(before) || isalpha(after));
}

static void piece_ended(struct scan *scan, size_t index, size_t symbols, size_t end)
{
    const struct piece *piece = &scan->phrases->pieces[index];
    size_t before = symbols - piece->length;
    struct span where = {scan->offsets[before % ARRAY_LENGTH(scan->offsets)], end};
    if (!stands_alone(scan, piece, where))
        return;
    if (!piece->first) {
        struct progress_in_phrase earlier = scan->progress[index - 1];
        if (earlier.symbols == 0 || earlier.symbols > before ||
            before - earlier.symbols > PHRASE_GAP)
            return;
        where.start = earlier.start;
    }
    if (piece->last)
        scan->found(scan->context, piece->id, where);
    else
        scan->progress[index] = (struct progress_in_phrase){where.start, symbols};
}

void phrases_scan(const struct phrases *phrases, const char *text, size_t length,
                  phrase_found *found, void *context)
{
    AUTO_FREE struct progress_in_phrase *progress =
        xcalloc(phrases->piece_count + 1, sizeof *progress);
    struct scan scan = {phrases, (const unsigned char *)text, length, {0}, progress, found,
                        context};
    const uint32_t *transitions = phrases->transitions;
    uint32_t row = 0;
    for (size_t at = 0, symbols = 0; at < length; at++) {
        uint8_t symbol = phrases->symbols[(unsigned char)text[at]];
        scan.offsets[symbols % ARRAY_LENGTH(scan.offsets)] = at;
        symbols += symbol != 0;
        row = transitions[row + symbol];
        if (!(row & ENDS_A_PIECE))
            continue;
        row &= ~ENDS_A_PIECE;
        for (uint32_t i = phrases->endings[row / SYMBOLS]; i; i = phrases->pieces[i - 1].next)
            piece_ended(&scan, i - 1, symbols, at + 1);
    }
}
