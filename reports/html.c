/* The HTML page: fixed markup and scripts (page/), and the records as data beside them. Nothing of
 * a record is ever markup, and the page parses a record only when it is opened. */
#include "reports/render.h"

#define EMBED(symbol, file)                                                         \
    __asm__(".pushsection .rodata\n" #symbol ": .incbin \"" PAGE_DIRECTORY "/" file \
            "\"\n.byte 0\n"                                                         \
            ".popsection");                                                         \
    extern const char(symbol)[] __attribute__((visibility("hidden")))

EMBED(page_markup, "page.html");
EMBED(page_style, "page.css");
EMBED(page_dom_script, "dom.js");
EMBED(page_charts_script, "charts.js");
EMBED(page_trial_script, "trial.js");
EMBED(page_matrix_script, "matrix.js");

/* With no "<" in it, nothing can end the script element that holds it. */
static int add_json_piece(const char *piece, size_t length, void *out)
{
    for (const char *bracket; (bracket = memchr(piece, '<', length)); piece = bracket + 1) {
        text_add_bytes(out, piece, (size_t)(bracket - piece));
        text_add(out, "\\u003c");
        length -= (size_t)(bracket - piece) + 1;
    }
    text_add_bytes(out, piece, length);
    return 0;
}

static void add_json_line(struct text *out, const json_t *value)
{
    json_dump_callback(value, add_json_piece, out, JSON_COMPACT | JSON_REAL_PRECISION(9));
    text_add(out, "\n");
}

/* What the matrix, the filters and the charts need. `line` finds the whole record. */
static json_t *describe_cell(const struct record *record, size_t line)
{
    const struct record_baseline *gate = &record->baseline;
    json_t *latency = record->competed ? NULL : json_object_get(record->stored, "batch_latency_s");
    return json_pack("{sI sb ss* ss ss ss ss ss sf sO?}", "line", (json_int_t)line, "known",
                     gate->known, "gate", gate->failure ? change_names[gate->change] : NULL,
                     "verdict", verdict_names[record->verdict], "outcome",
                     outcome_names[record->outcome], "fidelity", fidelity_names[record->fidelity],
                     "checked", checked_names[record->checked], "summary",
                     gate->failure ? gate->failure : record->summary, "rate", board_rate(record),
                     "latency", latency);
}

/* Cells, read row by row, stand in the order of the board's records. */
static json_t *describe_table(const struct board_table *table, size_t line)
{
    json_t *columns = json_array(), *rows = json_array();
    for (size_t i = 0; i < table->column_count; i++)
        json_array_append_new(columns, json_pack("{ss ss}", "subject", table->columns[i].subject,
                                                 "shm", table->columns[i].shm));
    for (const struct board_row *row = table->rows; row < table->rows + table->row_count; row++) {
        json_t *cells = json_array();
        for (size_t i = 0; i < table->column_count; i++)
            json_array_append_new(cells, row->cells[i] ? describe_cell(row->cells[i], line++)
                                                       : json_null());
        json_array_append_new(rows, json_pack("{ss so}", "title", row->title, "cells", cells));
    }
    return json_pack("{ss so so}", "family", table->family, "columns", columns, "rows", rows);
}

static json_t *describe_board(const struct board *board)
{
    json_t *tables = json_array(), *outcomes = json_object();
    for (size_t i = 0; outcome_names[i]; i++)
        json_object_set_new(outcomes, outcome_names[i], json_string(outcome_meanings[i]));
    for (const struct board_table *table = board->tables;
         table < board->tables + board->table_count; table++)
        json_array_append_new(
            tables, describe_table(table, (size_t)(table->records - board->records.items)));
    AUTO_FREE char *totals = board_totals(board);
    AUTO_STRINGS struct strings circumstances = render_circumstances(board);
    return json_pack("{ss ss so so so}", "totals", totals, "legend", render_legend, "circumstances",
                     json_texts(&circumstances), "outcomes", outcomes, "tables", tables);
}

void render_html(struct text *out, const struct board *board)
{
    AUTO_JSON json_t *index = describe_board(board);
    const char *end_of_head = strstr(page_markup, "</head>");
    text_add_bytes(out, page_markup, (size_t)(end_of_head - page_markup));
    text_addf(out, "<style>\n%s</style>\n%s", page_style, end_of_head);
    text_add(out, "<script type=\"application/json\" id=\"board\">");
    add_json_line(out, index);
    text_add(out, "</script>\n<script type=\"text/plain\" id=\"records\">");
    for (size_t i = 0; i < board->records.count; i++)
        add_json_line(out, board->records.items[i]->stored);
    text_addf(out, "</script>\n<script>\n\"use strict\";\n%s%s%s%s</script>\n</body>\n</html>\n",
              page_dom_script, page_charts_script, page_trial_script, page_matrix_script);
}
