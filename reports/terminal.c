#include "reports/render.h"

#define BOLD "1"
#define GAP 2

static const char *const verdict_colours[VERDICT_KINDS] = {
    [VERDICT_PASS] = "32",    [VERDICT_AVOIDED] = "32",      [VERDICT_FAIL] = "1;31",
    [VERDICT_BLOCKED] = "33", [VERDICT_INCONCLUSIVE] = "33", [VERDICT_SKIP] = "2",
};

struct screen {
    struct text *out;
    bool colour;
    size_t title_width;
    size_t *cell_widths; /* of the table that is being written */
};

static size_t width_of(const char *words)
{
    AUTO_TEXT struct text shown = {0};
    text_add_printable(&shown, words, strlen(words), false);
    size_t width = 0;
    for (const char *byte = text_get(&shown); *byte; byte++)
        width += (*byte & 0xc0) != 0x80;
    return width;
}

static void widen(size_t *width, const char *words, size_t indent)
{
    size_t needed = indent + width_of(words) + GAP;
    if (*width < needed)
        *width = needed;
}

/* One width serves all tables, so that they read as one. */
static size_t measure_titles(const struct board *board)
{
    size_t width = 0;
    for (size_t i = 0; i < board->table_count; i++) {
        const struct board_table *table = &board->tables[i];
        widen(&width, table->family, 0);
        for (size_t row = 0; row < table->row_count; row++)
            widen(&width, table->rows[row].title, GAP);
    }
    return width;
}

static size_t *measure_cells(const struct board_table *table)
{
    size_t *widths = xcalloc(table->column_count + 1, sizeof *widths);
    widen(&widths[table->column_count], "checked", 0);
    for (size_t row = 0; row < table->row_count; row++) {
        AUTO_FREE char *checked = board_checked(table, &table->rows[row]);
        widen(&widths[table->column_count], checked, 0);
    }
    for (size_t column = 0; column < table->column_count; column++) {
        AUTO_FREE char *heading = board_heading(table, column);
        widen(&widths[column], heading, 0);
        for (size_t row = 0; row < table->row_count; row++) {
            AUTO_FREE char *cell = board_cell(table, &table->rows[row], column);
            widen(&widths[column], cell, 0);
        }
    }
    return widths;
}

/* `style` may be NULL. */
static void put(struct screen *screen, const char *words, const char *style, size_t width)
{
    bool styled = screen->colour && style;
    if (styled)
        text_addf(screen->out, "\033[%sm", style);
    text_add_printable(screen->out, words, strlen(words), false);
    text_add(screen->out, styled ? "\033[0m" : "");
    for (size_t used = width_of(words); used < width; used++)
        text_add(screen->out, " ");
}

static void put_row(struct screen *screen, const struct board_table *table,
                    const struct board_row *row)
{
    put(screen, "", NULL, GAP);
    put(screen, row->title, NULL, screen->title_width - GAP);
    for (size_t column = 0; column < table->column_count; column++) {
        const struct record *record = row->cells[column];
        AUTO_FREE char *cell = board_cell(table, row, column);
        put(screen, cell, record ? verdict_colours[record->verdict] : NULL,
            screen->cell_widths[column]);
    }
    AUTO_FREE char *checked = board_checked(table, row), *fidelity = board_fidelity(table, row);
    put(screen, checked, NULL, screen->cell_widths[table->column_count]);
    put(screen, fidelity, NULL, 0);
    text_add(screen->out, "\n");
}

static void put_table(struct screen *screen, const struct board_table *table)
{
    screen->cell_widths = measure_cells(table);
    put(screen, table->family, BOLD, screen->title_width);
    for (size_t column = 0; column < table->column_count; column++) {
        AUTO_FREE char *heading = board_heading(table, column);
        put(screen, heading, BOLD, screen->cell_widths[column]);
    }
    put(screen, "checked", BOLD, screen->cell_widths[table->column_count]);
    put(screen, "fidelity", BOLD, 0);
    text_add(screen->out, "\n");
    for (size_t row = 0; row < table->row_count; row++)
        put_row(screen, table, &table->rows[row]);
    text_add(screen->out, "\n");
    free(take_pointer(&screen->cell_widths));
}

static void put_reason(struct screen *screen, enum verdict verdict, const char *what,
                       const char *reason)
{
    AUTO_FREE char *rest = xformat(" %s: %s", what, reason);
    put(screen, verdict_names[verdict], verdict_colours[verdict], 0);
    put(screen, rest, NULL, 0);
    text_add(screen->out, "\n");
}

static void put_cause(struct screen *screen, const struct record *record)
{
    AUTO_FREE char *cause = record_describe_cause(record);
    if (!cause)
        return;
    text_add(screen->out, "  cause: ");
    put(screen, cause, NULL, 0);
    text_add(screen->out, "\n");
}

static void put_reasons(struct screen *screen, const struct board *board)
{
    AUTO_STRINGS struct strings skips = render_skip_reasons(board);
    for (size_t i = 0, trials; i < skips.count; i += trials) {
        trials = render_count_alike(&skips, i);
        AUTO_FREE char *times = xformat("%zu trial%s", trials, trials == 1 ? "" : "s");
        put_reason(screen, VERDICT_SKIP, times, skips.items[i]);
    }
    /* The worst comes last, where the eye lands. */
    for (enum verdict verdict = VERDICT_INCONCLUSIVE; verdict >= VERDICT_FAIL; verdict--) {
        for (size_t i = 0; i < board->records.count; i++) {
            const struct record *record = board->records.items[i];
            if (record->verdict != verdict)
                continue;
            put_reason(screen, verdict, record->name, record->summary);
            put_cause(screen, record);
        }
    }
}

void render_terminal(struct text *out, const struct board *board, bool colour)
{
    struct screen screen = {.out = out, .colour = colour, .title_width = measure_titles(board)};
    for (size_t i = 0; i < board->table_count; i++)
        put_table(&screen, &board->tables[i]);
    AUTO_STRINGS struct strings circumstances = render_circumstances(board);
    for (size_t i = 0; i < circumstances.count; i++) {
        put(&screen, circumstances.items[i], NULL, 0);
        text_add(out, "\n");
    }
    put_reasons(&screen, board);
    AUTO_FREE char *totals = board_totals(board);
    put(&screen, totals, BOLD, 0);
    text_add(out, "\n");
}

void render_print(FILE *stream, const struct board *board)
{
    const char *no_colour = getenv("NO_COLOR");
    AUTO_TEXT struct text text = {0};
    render_terminal(&text, board, isatty(fileno(stream)) && !(no_colour && *no_colour));
    fputs(text_get(&text), stream);
}
