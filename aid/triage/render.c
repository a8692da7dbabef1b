/* A diagnosis for a terminal, or as a reply to post. One outline serves both. */
#include "aid/triage/diagnosis.h"

#include <inttypes.h>
#include <string.h>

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

static void add_quoted_line(const struct page *page, const struct quote *quote)
{
    AUTO_FREE char *line = xformat("line %" PRId64 ": %s", quote->line, quote->text);
    add_verbatim(page, page->markdown ? 2 : 6, line);
}

static void add_quotes(const struct page *page, const char *heading, const struct quotes *quotes)
{
    for (size_t i = 0; i < quotes->count; i++) {
        if (i == 0)
            add_heading(page, heading);
        const struct quote *quote = &quotes->items[i];
        const char *words = quote->line ? quote->means : quote->text;
        if (words)
            add_paragraph(page, page->markdown ? "- " : "  - ", words);
        if (quote->line)
            add_quoted_line(page, quote);
    }
}

static void add_steps(const struct page *page, const char *heading, const struct steps *steps)
{
    for (size_t i = 0; i < steps->count; i++) {
        const struct step *step = &steps->items[i];
        if (i == 0)
            add_heading(page, heading);
        AUTO_FREE char *lead = xformat("%s%zu. ", page->markdown ? "" : "  ", i + 1);
        add_paragraph(page, lead, step->text);
        if (step->command && *step->command)
            add_verbatim(page, (int)strlen(lead) + (page->markdown ? 0 : 2), step->command);
    }
}

static void add_rivals(const struct page *page, const struct diagnosis *diagnosis)
{
    for (size_t i = 0; i < diagnosis->rival_count; i++) {
        const struct rival *rival = &diagnosis->rivals[i];
        if (i == 0)
            add_heading(page, "It could also be");
        AUTO_FREE char *words = xformat(page->markdown ? "`%s`: %s. %s" : "%s: %s. %s",
                                        rival->cause, rival->title, rival->check);
        add_paragraph(page, page->markdown ? "- " : "  - ", words);
        if (rival->evidence.count > 0)
            add_quoted_line(page, &rival->evidence.items[0]);
    }
}

static void add_names(struct text *out, const struct strings *names)
{
    for (size_t i = 0; i < names->count; i++) {
        text_add(out, out->length > 0 ? ", " : " (for ");
        add_words(out, names->items[i], strlen(names->items[i]));
    }
}

static void add_body(const struct page *page, const struct diagnosis *diagnosis)
{
    AUTO_TEXT struct text names = {0};
    add_names(&names, &diagnosis->frameworks);
    add_names(&names, &diagnosis->platforms);
    AUTO_FREE char *remedies =
        xformat("Remedies, best first%s%s", text_get(&names), names.length > 0 ? ")" : "");
    add_quotes(page, "Evidence", &diagnosis->evidence);
    add_quotes(page, "Against it", &diagnosis->doubts);
    add_steps(page, "From cause to symptom", &diagnosis->chain);
    add_quotes(page, "Only symptoms", &diagnosis->symptoms);
    if (*diagnosis->confirm) {
        add_heading(page, "To confirm it");
        add_paragraph(page, page->markdown ? "" : "  ", diagnosis->confirm);
    }
    add_steps(page, "What would settle it", &diagnosis->ask);
    add_rivals(page, diagnosis);
    add_steps(page, remedies, &diagnosis->remedies);
    if (diagnosis->reproduce) {
        add_heading(page, "To see it happen, and the fix work");
        add_verbatim(page, page->markdown ? 0 : 2, diagnosis->reproduce);
    }
}

static void add_verdict(const struct page *page, const char *lead,
                        const struct diagnosis *diagnosis)
{
    AUTO_FREE char *verdict =
        xformat(page->markdown ? "`%s`, with %s confidence: %s." : "%s (%s confidence): %s",
                diagnosis->cause, confidence_names[diagnosis->confidence], diagnosis->title);
    add_paragraph(page, lead, verdict);
}

void diagnosis_render_text(const struct diagnosis *diagnosis, struct text *out)
{
    struct page page = {out, false};
    add_verdict(&page, "Cause: ", diagnosis);
    add_body(&page, diagnosis);
}

/* reading.json knows the first and the last line, so that a posted reply is not taken for
 * evidence when its thread is triaged again. */
void diagnosis_render_markdown(const struct diagnosis *diagnosis, struct text *out)
{
    struct page page = {out, true};
    add_verdict(&page, "**Likeliest cause:** ", diagnosis);
    add_body(&page, diagnosis);
    text_add(out, "\n_Read from the text above by `loaderlab triage`._\n");
}
