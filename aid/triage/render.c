/* A diagnosis for a terminal, or as a reply to post. One outline serves both. */
#include "aid/triage/triage.h"

#include "base/json.h"

#include <inttypes.h>

enum {
    WIDTH = 100
};

struct page {
    struct text *out;
    bool markdown;
};

/* Users' own rules are not trusted to be printable either. */
static void add_words(struct text *out, const char *words, size_t length)
{
    text_add_printable(out, words, length, false);
}

/* The rules' prose marks code with backticks; elsewhere __init__ must not turn bold. */
static void add_markdown_prose(struct text *out, const char *words)
{
    AUTO_TEXT struct text escaped = {0};
    bool in_code = false;
    for (const char *at = words; *at; at++) {
        in_code ^= *at == '`';
        bool doubled = *at == '_' && (at[1] == '_' || (at > words && at[-1] == '_'));
        if (!in_code && (doubled || *at == '*' || *at == '<'))
            text_add(&escaped, "\\");
        text_add_bytes(&escaped, at, 1);
    }
    add_words(out, text_get(&escaped), escaped.length);
}

/* `lead` goes before the first line, and as many spaces before the others. */
static void add_paragraph(const struct page *page, const char *lead, const char *words)
{
    int indent = (int)strlen(lead);
    size_t room = WIDTH - (size_t)indent;
    text_add(page->out, lead);
    while (!page->markdown && strlen(words) > room) {
        const char *space = memrchr(words, ' ', room + 1);
        if (!space)
            break;
        add_words(page->out, words, (size_t)(space - words));
        text_addf(page->out, "\n%*s", indent, "");
        words = space + 1;
    }
    if (page->markdown)
        add_markdown_prose(page->out, words);
    else
        add_words(page->out, words, strlen(words));
    text_add(page->out, "\n");
}

static size_t longest_run_of_backticks(const char *text)
{
    size_t longest = 0;
    for (size_t run = 0; *text; text++) {
        run = *text == '`' ? run + 1 : 0;
        longest = run > longest ? run : longest;
    }
    return longest;
}

static void add_fence(const struct page *page, int indent, const char *contents, const char *info)
{
    if (!page->markdown)
        return;
    text_addf(page->out, "%*s```", indent, "");
    for (size_t i = 2; i < longest_run_of_backticks(contents); i++)
        text_add(page->out, "`");
    text_addf(page->out, "%s\n", info);
}

/* In Markdown a fence longer than any inside it keeps markup and @mentions from acting. */
static void add_verbatim(const struct page *page, int indent, const char *contents)
{
    add_fence(page, indent, contents, "text");
    for (const char *line = contents; *line;) {
        size_t length = strcspn(line, "\n");
        text_addf(page->out, "%*s", indent, "");
        add_words(page->out, line, length);
        text_add(page->out, "\n");
        line += length + (line[length] == '\n');
    }
    add_fence(page, indent, contents, "");
}

static void add_heading(const struct page *page, const char *heading)
{
    text_addf(page->out, page->markdown ? "\n**%s**\n\n" : "\n%s\n", heading);
}

static void add_quoted_line(const struct page *page, int indent, const json_t *quote)
{
    AUTO_FREE char *line = xformat("line %" PRId64 ": %s", json_get_integer(quote, "line"),
                                   json_get_string(quote, "text"));
    add_verbatim(page, indent, line);
}

static void add_quotes(const struct page *page, const char *heading, const json_t *quotes)
{
    size_t i;
    const json_t *quote;
    json_array_foreach (quotes, i, quote) {
        const char *means = json_get_string(quote, "means");
        if (i == 0)
            add_heading(page, heading);
        if (*means)
            add_paragraph(page, page->markdown ? "- " : "  - ", means);
        add_quoted_line(page, page->markdown ? 2 : 6, quote);
    }
}

/* Each step is a string, or has a `text` and perhaps a `command`. */
static void add_steps(const struct page *page, const char *heading, const json_t *steps)
{
    size_t i;
    const json_t *step;
    json_array_foreach (steps, i, step) {
        if (i == 0)
            add_heading(page, heading);
        AUTO_FREE char *lead = xformat("%s%zu. ", page->markdown ? "" : "  ", i + 1);
        add_paragraph(page, lead,
                      json_is_string(step) ? json_string_value(step)
                                           : json_get_string(step, "text"));
        if (*json_get_string(step, "command"))
            add_verbatim(page, (int)strlen(lead) + (page->markdown ? 0 : 2),
                         json_get_string(step, "command"));
    }
}

static void add_rivals(const struct page *page, const json_t *rivals)
{
    size_t i;
    const json_t *rival;
    json_array_foreach (rivals, i, rival) {
        if (i == 0)
            add_heading(page, "It could also be");
        AUTO_FREE char *words =
            xformat(page->markdown ? "`%s`: %s. %s" : "%s: %s. %s", json_get_string(rival, "cause"),
                    json_get_string(rival, "title"), json_get_string(rival, "check"));
        add_paragraph(page, page->markdown ? "- " : "  - ", words);
        const json_t *quote = json_array_get(json_object_get(rival, "evidence"), 0);
        if (quote)
            add_quoted_line(page, page->markdown ? 2 : 6, quote);
    }
}

static char *remedies_heading(const json_t *diagnosis)
{
    static const char *const members[] = {"frameworks", "platforms"};
    AUTO_TEXT struct text names = {0};
    for (size_t member = 0; member < ARRAY_LENGTH(members); member++) {
        size_t i;
        const json_t *name;
        json_array_foreach (json_object_get(diagnosis, members[member]), i, name) {
            text_add(&names, names.length > 0 ? ", " : " (for ");
            add_words(&names, json_string_value(name), json_string_length(name));
        }
    }
    return xformat("Remedies, best first%s%s", text_get(&names), names.length > 0 ? ")" : "");
}

static void add_body(const struct page *page, const json_t *diagnosis)
{
    AUTO_FREE char *remedies = remedies_heading(diagnosis);
    const char *confirm = json_get_string(diagnosis, "confirm");
    const char *reproduce = json_get_string(diagnosis, "reproduce");
    add_quotes(page, "Evidence", json_object_get(diagnosis, "evidence"));
    add_quotes(page, "Against it", json_object_get(diagnosis, "doubts"));
    add_steps(page, "From cause to symptom", json_object_get(diagnosis, "chain"));
    add_quotes(page, "Only symptoms", json_object_get(diagnosis, "symptoms"));
    if (*confirm) {
        add_heading(page, "To confirm it");
        add_paragraph(page, page->markdown ? "" : "  ", confirm);
    }
    add_steps(page, "What would settle it", json_object_get(diagnosis, "ask"));
    add_rivals(page, json_object_get(diagnosis, "rivals"));
    add_steps(page, remedies, json_object_get(diagnosis, "remedies"));
    if (*reproduce) {
        add_heading(page, "To see it happen, and the fix work");
        add_verbatim(page, page->markdown ? 0 : 2, reproduce);
    }
}

static void add_verdict(const struct page *page, const char *lead, const json_t *diagnosis)
{
    AUTO_FREE char *verdict =
        xformat(page->markdown ? "`%s`, with %s confidence: %s." : "%s (%s confidence): %s",
                json_get_string(diagnosis, "cause"), json_get_string(diagnosis, "confidence"),
                json_get_string(diagnosis, "title"));
    add_paragraph(page, lead, verdict);
}

void triage_render_text(const json_t *diagnosis, struct text *out)
{
    struct page page = {out, false};
    add_verdict(&page, "Cause: ", diagnosis);
    add_body(&page, diagnosis);
}

/* reading.json knows the first and the last line, so that a posted reply is not taken for
 * evidence when its thread is triaged again. */
void triage_render_markdown(const json_t *diagnosis, struct text *out)
{
    struct page page = {out, true};
    add_verdict(&page, "**Likeliest cause:** ", diagnosis);
    add_body(&page, diagnosis);
    text_add(out, "\n_Read from the text above by `loaderlab triage`._\n");
}
