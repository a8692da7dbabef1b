#include "aid/triage/excerpt.h"

#include "base/secrets.h"
#include "base/units.h"

#include <ctype.h>
#include <string.h>

#define GAP "\r[...]\r"

enum {
    /* The size of the start and of the end that are kept, and of each step between them. */
    STEP = 96 * KIB,
    SURROUNDINGS = 1000,
    OVERLAP = 4 * KIB,
    OCCURRENCES_KEPT = 3,
    /* Once the excerpt is this long, only a phrase's first occurrence is kept. */
    CROWDED = 512 * KIB,
};

static int64_t count_lines(const char *bytes, size_t length)
{
    int64_t count = 0;
    for (size_t i = 0; i < length; i++)
        count += bytes[i] == '\n';
    return count;
}

static void count_lines_to(struct excerpt *excerpt, size_t offset)
{
    if (offset <= excerpt->counted)
        return;
    excerpt->lines_before_counted +=
        count_lines(excerpt->window.data + excerpt->counted, offset - excerpt->counted);
    excerpt->counted = offset;
}

static void keep(struct excerpt *excerpt, size_t start, size_t end)
{
    if (end <= excerpt->kept)
        return;
    start = start > excerpt->kept ? start : excerpt->kept;
    if (start > excerpt->kept || start == 0) {
        count_lines_to(excerpt, start);
        if (excerpt->passage_count > 0)
            text_add(&excerpt->text, GAP);
        excerpt->passages =
            xrealloc(excerpt->passages, excerpt->passage_count + 1, sizeof(struct passage));
        excerpt->passages[excerpt->passage_count++] =
            (struct passage){excerpt->text.length, excerpt->lines_before_counted + 1};
    }
    text_add_bytes(&excerpt->text, excerpt->window.data + start, end - start);
    excerpt->kept = end;
}

static void keep_surroundings(void *context, size_t id, struct span where)
{
    struct excerpt *excerpt = context;
    int wanted = excerpt->text.length < CROWDED ? OCCURRENCES_KEPT : 1;
    if (where.end <= excerpt->scanned || excerpt->occurrences[id] >= wanted)
        return;
    excerpt->occurrences[id]++;
    keep(excerpt, where.start > SURROUNDINGS ? where.start - SURROUNDINGS : 0,
         where.end + SURROUNDINGS);
}

/* Scans one step of the window, and drops it but for an overlap with the next. */
static void pass_over(struct excerpt *excerpt)
{
    struct text *window = &excerpt->window;
    if (!excerpt->occurrences) {
        excerpt->occurrences = xcalloc(phrases_id_limit(excerpt->phrases) + 1, 1);
        keep(excerpt, 0, STEP + OVERLAP);
    }
    phrases_scan(excerpt->phrases, window->data, STEP + OVERLAP, keep_surroundings, excerpt);
    count_lines_to(excerpt, STEP);
    window->length -= STEP;
    memmove(window->data, window->data + STEP, window->length);
    excerpt->scanned = OVERLAP;
    excerpt->counted -= STEP;
    excerpt->kept = excerpt->kept > STEP ? excerpt->kept - STEP : 0;
}

void excerpt_add(struct excerpt *excerpt, const char *bytes, size_t length)
{
    text_add_bytes(&excerpt->window, bytes, length);
    while (excerpt->window.length > 2 * STEP + OVERLAP)
        pass_over(excerpt);
}

/* A gap may have taken the name or the half by which a secret is known. So the word before it is
 * hidden, and enough words after it for the rest of "Authorization: Bearer VALUE". */
static void hide_around_gap(struct excerpt *excerpt, size_t after_gap)
{
    const char *text = excerpt->text.data;
    for (size_t i = after_gap - strlen(GAP); i > 0 && !isspace((unsigned char)text[i - 1]); i--)
        excerpt->hidden[i - 1] = true;
    int words = 3;
    for (size_t i = after_gap; !strchr("\r\n", text[i]) && (text[i] != ' ' || --words > 0); i++)
        excerpt->hidden[i] = true;
}

void excerpt_finish(struct excerpt *excerpt)
{
    keep(excerpt, 0, excerpt->window.length);
    excerpt->hidden = xcalloc(excerpt->text.length + 1, sizeof(bool));
    AUTO_SECRETS struct secrets secrets =
        secrets_find(text_get(&excerpt->text), excerpt->text.length);
    for (size_t i = 0; i < secrets.count; i++) {
        struct span where = secrets.items[i].where;
        memset(excerpt->hidden + where.start, true, where.end - where.start);
    }
    for (size_t i = 1; i < excerpt->passage_count; i++)
        hide_around_gap(excerpt, excerpt->passages[i].offset);
}

int64_t excerpt_line(const struct excerpt *excerpt, size_t offset)
{
    const struct passage *passage = &excerpt->passages[excerpt->passage_count - 1];
    while (passage->offset > offset)
        passage--;
    return passage->line +
           count_lines(excerpt->text.data + passage->offset, offset - passage->offset);
}

void excerpt_free(struct excerpt *excerpt)
{
    text_free(&excerpt->text);
    text_free(&excerpt->window);
    free(excerpt->passages);
    free(excerpt->hidden);
    free(excerpt->occurrences);
}
