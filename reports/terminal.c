#include "reports/render.h"

#include "reports/opening.h"
#include "reports/subjects.h"

#include <sys/param.h>

#define BOLD "1"
#define GAP 2
#define LABEL_WIDTH 10
#define SCENARIOS_SHOWN 3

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

/* Nothing if there are no words. */
static void put_field(struct screen *screen, const char *label, const char *words)
{
    if (!*words)
        return;
    text_addf(screen->out, "   %s%-*s ", label, MAX(LABEL_WIDTH - (int)strlen(label), 1),
              *label ? ":" : "");
    put_line(screen, words, NULL);
}

static void put_fields(struct screen *screen, const char *label, const struct strings *lines)
{
    for (size_t i = 0; i < lines->count; i++)
        put_field(screen, i == 0 ? label : "", lines->items[i]);
}

static void put_scenarios(struct screen *screen, const struct strings *scenarios)
{
    size_t shown = scenarios->count > SCENARIOS_SHOWN + 1 ? SCENARIOS_SHOWN : scenarios->count;
    put_fields(screen, "in", &(struct strings){scenarios->items, shown});
    if (scenarios->count > shown) {
        AUTO_FREE char *rest = xformat("and %zu more scenarios", scenarios->count - shown);
        put_field(screen, "", rest);
    }
}

static void put_problem(struct screen *screen, const struct problem *problem)
{
    const struct explanation *explanation = &problem->explanation;
    AUTO_FREE char *headline = xformat("%s: %s", problem->label, explanation->title);
    put_line(screen, headline,
             verdict_colours[problem->rank < PROBLEM_DOUBT ? VERDICT_FAIL : VERDICT_INCONCLUSIVE]);
    put_field(screen, "seen", explanation->seen);
    put_field(screen, "output", explanation->output);
    put_field(screen, "cause", explanation->cause);
    put_scenarios(screen, &problem->scenarios);
    put_fields(screen, "varied", &problem->varied);
    put_fields(screen, problem_purpose(problem), &explanation->remedies);
    AUTO_STRINGS struct strings command = {0};
    strings_split(&command, explanation->command, '\n');
    put_fields(screen, "", &command);
    put_field(screen, "replay", problem->example->replay);
}

static void put_problems(struct screen *screen, const struct problems *problems)
{
    for (size_t i = 0; i < problems->count; i++) {
        const struct problem *problem = &problems->items[i];
        if (i == 0 || strcmp(problem_heading(problem - 1), problem_heading(problem)) != 0)
            put_line(screen, problem_heading(problem), BOLD);
        text_addf(screen->out, "%zu. ", i + 1);
        put_problem(screen, problem);
        text_add(screen->out, "\n");
    }
}

static void put_opening(struct screen *screen, const struct opening *opening)
{
    for (size_t i = 0; i < opening->tested.count; i++) {
        text_add(screen->out, i == 0 ? "Tested: " : "        ");
        put_line(screen, opening->tested.items[i], BOLD);
    }
    put_line(screen, opening->headline, verdict_colours[opening->overall]);
    put_line(screen, opening->totals, NULL);
    for (size_t i = 0; i < opening->notes.count; i++)
        put_line(screen, opening->notes.items[i], NULL);
    text_add(screen->out, "\n");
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

static void put_held_up(struct screen *screen, const struct subject_notes *subject)
{
    if (subject->held_up.count == 0)
        return;
    AUTO_FREE char *heading = subject_held_up_heading(subject);
    put_line(screen, heading, BOLD);
    for (size_t i = 0; i < subject->held_up.count; i++) {
        const struct skip_reason *reason = &subject->held_up.items[i];
        text_add(screen->out, "not run: ");
        put_line(screen, reason->summary, NULL);
        put_scenarios(screen, &reason->scenarios);
    }
    text_add(screen->out, "\n");
}

/* Reasons about which nothing can be done are left to the page, if there is one. */
static void put_inapplicable(struct screen *screen, const struct subject_notes *subject)
{
    if (subject->inapplicable.count == 0)
        return;
    AUTO_FREE char *heading = subject_inapplicable_heading(subject);
    put_line(screen, heading, BOLD);
    size_t left = 0;
    for (size_t i = 0; i < subject->inapplicable.count; i++) {
        const struct skip_reason *reason = &subject->inapplicable.items[i];
        if (!reason->step && screen->options.has_page) {
            left += reason->scenarios.count;
            continue;
        }
        text_addf(screen->out, "%4zu  ", reason->scenarios.count);
        put_line(screen, reason->summary, NULL);
    }
    if (left)
        text_addf(screen->out, "%4zu  for reasons that report.html and summary.md give\n", left);
    text_add(screen->out, "\n");
}

/* The list of findings leaves these out. */
static void put_known(struct screen *screen, const struct board *board)
{
    for (size_t i = 0; i < board->records.count; i++) {
        const struct record *record = board->records.items[i];
        if (!record->baseline.known)
            continue;
        AUTO_FREE char *line = xformat("known %s %s: %s", verdict_names[record->verdict],
                                       record->name, record->summary);
        put_line(screen, line, NULL);
    }
}

void render_terminal(struct text *out, const struct board *board, struct terminal_options options)
{
    struct screen screen = {.out = out, .options = options, .title_width = measure_titles(board)};
    AUTO_PROBLEMS struct problems problems = problems_find(board);
    AUTO_SUBJECTS struct subjects subjects = subjects_find(board);
    AUTO_OPENING struct opening opening = opening_of(board, &problems);
    put_opening(&screen, &opening);
    put_problems(&screen, &problems);
    for (size_t i = 0; i < subjects.count; i++)
        put_found(&screen, &subjects.items[i]);
    for (size_t i = 0; i < board->table_count; i++)
        put_table(&screen, &board->tables[i]);
    for (size_t i = 0; i < subjects.count; i++)
        put_inapplicable(&screen, &subjects.items[i]);
    for (size_t i = 0; i < subjects.count; i++)
        put_held_up(&screen, &subjects.items[i]);
    AUTO_STRINGS struct strings circumstances = render_circumstances(board);
    for (size_t i = 0; i < circumstances.count; i++)
        put_line(&screen, circumstances.items[i], NULL);
    put_known(&screen, board);
    /* The opening has often scrolled out of sight by now. */
    put(&screen, opening.headline, verdict_colours[opening.overall], 0);
    text_add(out, problems.count && opening.overall != VERDICT_PASS ? " (see the top)\n" : "\n");
    put_line(&screen, opening.totals, BOLD);
}

void render_remedies(struct text *out, const struct record *record, const char *indent)
{
    AUTO_EXPLANATION struct explanation explanation = explain_trial(record);
    struct strings *lines = &explanation.remedies;
    if (*explanation.command)
        strings_split(lines, explanation.command, '\n');
    const char *label = record->verdict == VERDICT_FAIL ? "to fix:" : "to settle:";
    for (size_t i = 0; i < lines->count; i++) {
        text_addf(out, "%s%-*s ", indent, (int)strlen(label), i == 0 ? label : "");
        text_add_printable(out, lines->items[i], strlen(lines->items[i]), false);
        text_add(out, "\n");
    }
}

static bool takes_colour(FILE *stream)
{
    const char *no_colour = getenv("NO_COLOR");
    return isatty(fileno(stream)) && !(no_colour && *no_colour);
}

void render_print(FILE *stream, const struct board *board, bool has_page)
{
    AUTO_TEXT struct text text = {0};
    render_terminal(&text, board, (struct terminal_options){takes_colour(stream), has_page});
    fputs(text_get(&text), stream);
}

void render_print_opening(FILE *stream, const struct board *board, const char *totals)
{
    AUTO_TEXT struct text text = {0};
    struct screen screen = {.out = &text, .options.colour = takes_colour(stream)};
    AUTO_PROBLEMS struct problems problems = problems_find(board);
    AUTO_OPENING struct opening opening = opening_of(board, &problems);
    if (totals)
        record_set_text(&opening.totals, "%s", totals);
    put_opening(&screen, &opening);
    put_problems(&screen, &problems);
    fputs(text_get(&text), stream);
}
