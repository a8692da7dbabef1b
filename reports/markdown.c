#include "reports/render.h"

#include "base/units.h"

/* GitHub drops a step summary of over 1 MiB. What is left is room for the closing note. */
#define SIZE_LIMIT ((size_t)(1000 * KIB))
#define OUTPUT_SHOWN 2000
#define CIRCUMSTANCES_SHOWN 40

struct page {
    struct text *out;
    bool full;
};

/* The page grows by whole pieces, so that a full one never ends inside a row or a fence. */
static void add_piece(struct page *page, const struct text *piece)
{
    page->full |= page->out->length + piece->length > SIZE_LIMIT;
    if (!page->full)
        text_add(page->out, text_get(piece));
}

static void add_words(struct text *out, const char *words)
{
    AUTO_TEXT struct text printable = {0};
    text_add_printable(&printable, words, strlen(words), false);
    for (const char *c = text_get(&printable); *c; c++) {
        if (strchr("<>&", *c))
            text_addf(out, "&#%d;", *c);
        else
            text_addf(out, "%s%c", strchr("\\`*_[]|#~$!@", *c) ? "\\" : "", *c);
    }
}

static void add_code_block(struct text *out, const char *code)
{
    AUTO_TEXT struct text fence = {0};
    text_add(&fence, "```");
    while (strstr(code, text_get(&fence)))
        text_add(&fence, "```");
    text_addf(out, "\n%s\n", text_get(&fence));
    text_add_printable(out, code, strlen(code), true);
    text_addf(out, "%s%s\n", ends_with(code, "\n") ? "" : "\n", text_get(&fence));
}

/* Takes ownership of `words`. */
static void add_cell(struct text *out, char *words, bool strong)
{
    text_add(out, strong ? " **" : " ");
    add_words(out, words);
    text_add(out, strong ? "** |" : " |");
    free(words);
}

static bool stands_out(const struct record *record)
{
    return record && (record->verdict == VERDICT_FAIL || record->baseline.failure);
}

static void add_table(struct page *page, const struct board_table *table)
{
    AUTO_TEXT struct text head = {0};
    text_add(&head, "\n## ");
    add_words(&head, table->family);
    text_add(&head, "\n\n| Scenario |");
    for (size_t column = 0; column < table->column_count; column++)
        add_cell(&head, board_heading(table, column), false);
    text_add(&head, " Checked | Fidelity |\n|");
    for (size_t column = 0; column < table->column_count + 3; column++)
        text_add(&head, "---|");
    text_add(&head, "\n");
    add_piece(page, &head);

    for (const struct board_row *row = table->rows; row < table->rows + table->row_count; row++) {
        AUTO_TEXT struct text line = {0};
        text_add(&line, "|");
        add_cell(&line, xstrdup(row->title), false);
        for (size_t column = 0; column < table->column_count; column++)
            add_cell(&line, board_cell(table, row, column), stands_out(row->cells[column]));
        add_cell(&line, board_checked(table, row), false);
        add_cell(&line, board_fidelity(table, row), false);
        text_add(&line, "\n");
        add_piece(page, &line);
    }
}

static void add_detail(struct page *page, const struct record *record)
{
    const char *replay = record->replay;
    const char *output = record->output_tail;
    if (strlen(output) > OUTPUT_SHOWN)
        output += strlen(output) - OUTPUT_SHOWN;
    while ((*output & 0xc0) == 0x80)
        output++;
    AUTO_TEXT struct text detail = {0};
    const char *gate_failure = record->baseline.failure;
    text_addf(&detail, "\n### %s: ",
              gate_failure ? change_names[record->baseline.change]
                           : verdict_names[record->verdict]);
    add_words(&detail, record->name);
    text_add(&detail, "\n\nReason: ");
    add_words(&detail, gate_failure ? gate_failure : record->summary);
    AUTO_FREE char *cause = record_describe_cause(record);
    if (cause) {
        text_add(&detail, "\n\nCause: ");
        add_words(&detail, cause);
    }
    text_add(&detail, "\n");
    if (*replay)
        add_code_block(&detail, replay);
    if (*output)
        add_code_block(&detail, output);
    add_piece(page, &detail);
}

static void add_skips(struct page *page, const struct board *board)
{
    AUTO_STRINGS struct strings skips = render_skip_reasons(board);
    AUTO_TEXT struct text table = {0};
    text_add(&table, "\n## Skipped\n\n| Reason | Trials |\n|---|---|\n");
    for (size_t i = 0; i < skips.count; i += render_count_alike(&skips, i)) {
        text_add(&table, "|");
        add_cell(&table, xstrdup(skips.items[i]), false);
        text_addf(&table, " %zu |\n", render_count_alike(&skips, i));
    }
    if (skips.count > 0)
        add_piece(page, &table);
}

static void add_circumstances(struct page *page, const struct board *board)
{
    AUTO_STRINGS struct strings lines = render_circumstances(board);
    AUTO_TEXT struct text list = {0};
    for (size_t i = 0; i < lines.count && i < CIRCUMSTANCES_SHOWN; i++) {
        text_add(&list, i == 0 ? "\n- " : "- ");
        add_words(&list, lines.items[i]);
        text_add(&list, "\n");
    }
    add_piece(page, &list);
}

static void add_details(struct page *page, const struct board *board)
{
    const struct records *records = &board->records;
    const size_t *tally = board->tally;
    AUTO_TEXT struct text heading = {0};
    text_add(&heading, board->gate_failures > 0
                           ? "\n## Trials that did not pass, or fail the gate\n"
                           : "\n## Trials that did not pass\n");
    if (tally[VERDICT_FAIL] + tally[VERDICT_BLOCKED] + tally[VERDICT_INCONCLUSIVE] +
            board->gate_failures >
        0)
        add_piece(page, &heading);
    for (size_t i = 0; i < records->count && !page->full; i++) {
        if (records->items[i]->baseline.failure)
            add_detail(page, records->items[i]);
    }
    for (enum verdict verdict = VERDICT_FAIL; verdict <= VERDICT_INCONCLUSIVE; verdict++) {
        for (size_t i = 0; i < records->count && !page->full; i++) {
            if (records->items[i]->verdict == verdict)
                add_detail(page, records->items[i]);
        }
    }
}

void render_markdown(struct text *out, const struct board *board)
{
    struct page page = {.out = out};
    AUTO_FREE char *totals = board_totals(board);
    text_addf(out, "# loaderlab report\n\n**%s**\n\n%s\n", totals, render_legend);
    add_circumstances(&page, board);
    for (size_t i = 0; i < board->table_count; i++)
        add_table(&page, &board->tables[i]);
    add_skips(&page, board);
    add_details(&page, board);
    if (page.full)
        text_add(out, "\nThe rest does not fit on this page; report.html holds all of it.\n");
}
