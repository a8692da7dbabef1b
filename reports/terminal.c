#include "reports/render.h"

#include "reports/problems.h"
#include "reports/subjects.h"

#define BOLD "1"
#define GAP 2
#define SCENARIOS_SHOWN 5
#define REPLAY_WIDTH_MAX 160

static const char *const verdict_colours[VERDICT_KINDS] = {
    [VERDICT_PASS] = "32",    [VERDICT_AVOIDED] = "32",      [VERDICT_FAIL] = "1;31",
    [VERDICT_BLOCKED] = "33", [VERDICT_INCONCLUSIVE] = "33", [VERDICT_SKIP] = "2",
};

struct screen {
    struct text *out;
    struct terminal_options options;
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
        for (size_t row = 0; row < table->row_count; row++) {
            AUTO_FREE char *heading = board_row_heading(&table->rows[row]);
            widen(&width, table->family, 0);
            widen(&width, heading, GAP);
        }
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
    bool styled = screen->options.colour && style;
    if (styled)
        text_addf(screen->out, "\033[%sm", style);
    text_add_printable(screen->out, words, strlen(words), false);
    text_add(screen->out, styled ? "\033[0m" : "");
    for (size_t used = width_of(words); used < width; used++)
        text_add(screen->out, " ");
}

static void put_line(struct screen *screen, const char *words, const char *style)
{
    put(screen, words, style, 0);
    text_add(screen->out, "\n");
}

static void put_field(struct screen *screen, const char *label, const char *words)
{
    text_addf(screen->out, "   %-8s", label);
    put_line(screen, words, NULL);
}

static void put_fields(struct screen *screen, const char *label, const struct strings *lines)
{
    for (size_t i = 0; i < lines->count; i++)
        put_field(screen, label, lines->items[i]);
}

static void put_scenarios(struct screen *screen, const struct strings *scenarios)
{
    for (size_t i = 0; i < scenarios->count && i < SCENARIOS_SHOWN; i++)
        put_field(screen, i == 0 ? "in:" : "", scenarios->items[i]);
    if (scenarios->count > SCENARIOS_SHOWN) {
        AUTO_FREE char *rest = xformat("and %zu more", scenarios->count - SCENARIOS_SHOWN);
        put_field(screen, "", rest);
    }
}

static void put_problem(struct screen *screen, const struct problem *problem)
{
    const struct record *example = problem->example;
    put_line(
        screen, problem->headline,
        verdict_colours[problem->rank == PROBLEM_ADVICE ? VERDICT_INCONCLUSIVE : VERDICT_FAIL]);
    put_scenarios(screen, &problem->scenarios);
    put_fields(screen, "varied:", &example->varied);
    AUTO_FREE char *cause = record_describe_cause(example);
    if (cause)
        put_field(screen, "cause:", cause);
    put_fields(screen, "to fix:", &problem->remedies);
    AUTO_STRINGS struct strings command = {0};
    if (*problem->remedy_command)
        strings_split(&command, problem->remedy_command, '\n');
    put_fields(screen, "", &command);
    /* A part of a command line would be of no use. */
    AUTO_FREE char *link = xformat("see report.html#trial-%zu", problem->example_index + 1);
    bool is_linked = screen->options.has_page && width_of(example->replay) > REPLAY_WIDTH_MAX;
    if (*example->replay)
        put_field(screen, "replay:", is_linked ? link : example->replay);
}

static void put_problems(struct screen *screen, const struct problems *problems)
{
    if (problems->count > 0)
        put_line(screen, "What to fix", BOLD);
    for (size_t i = 0; i < problems->count; i++) {
        text_addf(screen->out, "%zu. ", i + 1);
        put_problem(screen, &problems->items[i]);
        text_add(screen->out, "\n");
    }
}

static void put_found(struct screen *screen, const struct subject_notes *subject)
{
    if (subject->found.count == 0)
        return;
    AUTO_FREE char *heading = subject_found_heading(subject);
    put_line(screen, heading, BOLD);
    for (size_t i = 0; i < subject->found.count; i++) {
        put(screen, "", NULL, GAP);
        put_line(screen, subject->found.items[i], NULL);
    }
    text_add(screen->out, "\n");
}

static void put_row(struct screen *screen, const struct board_table *table,
                    const struct board_row *row)
{
    AUTO_FREE char *heading = board_row_heading(row);
    put(screen, "", NULL, GAP);
    put(screen, heading, NULL, screen->title_width - GAP);
    for (size_t column = 0; column < table->column_count; column++) {
        const struct record *record = row->cells[column];
        AUTO_FREE char *cell = board_cell(table, row, column);
        put(screen, cell, record ? verdict_colours[record->verdict] : NULL,
            screen->cell_widths[column]);
    }
    AUTO_FREE char *checked = board_checked(table, row), *fidelity = board_fidelity(table, row);
    put(screen, checked, NULL, screen->cell_widths[table->column_count]);
    put_line(screen, fidelity, NULL);
}

static void put_table(struct screen *screen, const struct board_table *table)
{
    if (table->row_count == 0)
        return;
    screen->cell_widths = measure_cells(table);
    put(screen, table->family, BOLD, screen->title_width);
    for (size_t column = 0; column < table->column_count; column++) {
        AUTO_FREE char *heading = board_heading(table, column);
        put(screen, heading, BOLD, screen->cell_widths[column]);
    }
    put(screen, "checked", BOLD, screen->cell_widths[table->column_count]);
    put_line(screen, "fidelity", BOLD);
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
    put_line(screen, rest, NULL);
}

static void put_cause(struct screen *screen, const struct record *record)
{
    AUTO_FREE char *cause = record_describe_cause(record);
    if (!cause)
        return;
    text_add(screen->out, "  cause: ");
    put_line(screen, cause, NULL);
}

static void put_reasons(struct screen *screen, const struct board *board)
{
    AUTO_STRINGS struct strings skips = render_skip_reasons(board);
    for (size_t i = 0, trials; i < skips.count; i += trials) {
        trials = render_count_alike(&skips, i);
        AUTO_FREE char *times = xformat("%zu trial%s", trials, trials == 1 ? "" : "s");
        put_reason(screen, VERDICT_SKIP, times, skips.items[i]);
    }
    /* The worst comes last, where the eye lands. A failure is under "What to fix", unless known. */
    for (enum verdict verdict = VERDICT_INCONCLUSIVE; verdict >= VERDICT_FAIL; verdict--) {
        for (size_t i = 0; i < board->records.count; i++) {
            const struct record *record = board->records.items[i];
            if (record->verdict != verdict || (verdict == VERDICT_FAIL && !record->baseline.known))
                continue;
            put_reason(screen, verdict, record->name, record->summary);
            put_cause(screen, record);
        }
    }
}

void render_terminal(struct text *out, const struct board *board, struct terminal_options options)
{
    struct screen screen = {.out = out, .options = options, .title_width = measure_titles(board)};
    AUTO_PROBLEMS struct problems problems = problems_find(board);
    AUTO_SUBJECTS struct subjects subjects = subjects_find(board);
    put_problems(&screen, &problems);
    for (size_t i = 0; i < subjects.count; i++)
        put_found(&screen, &subjects.items[i]);
    for (size_t i = 0; i < board->table_count; i++)
        put_table(&screen, &board->tables[i]);
    AUTO_STRINGS struct strings circumstances = render_circumstances(board);
    for (size_t i = 0; i < circumstances.count; i++)
        put_line(&screen, circumstances.items[i], NULL);
    for (size_t i = 0; i < subjects.count; i++) {
        AUTO_FREE char *line = subject_inapplicable_line(&subjects.items[i]);
        if (subjects.items[i].inapplicable.count > 0)
            put_line(&screen, line, NULL);
    }
    put_reasons(&screen, board);
    /* The list has often scrolled out of sight by now. */
    if (problems.count > 0)
        text_addf(out, "%zu problem%s listed at the top, under \"What to fix\"\n", problems.count,
                  problems.count == 1 ? " is" : "s are");
    AUTO_FREE char *totals = board_totals(board);
    put_line(&screen, totals, BOLD);
}

void render_print(FILE *stream, const struct board *board, bool has_page)
{
    const char *no_colour = getenv("NO_COLOR");
    bool colour = isatty(fileno(stream)) && !(no_colour && *no_colour);
    AUTO_TEXT struct text text = {0};
    render_terminal(&text, board, (struct terminal_options){colour, has_page});
    fputs(text_get(&text), stream);
}
