/* A board as something to read. Whatever a record holds stays text in every format. */
#pragma once

#include "reports/board.h"

struct terminal_options {
    bool colour;
    bool has_page; /* report.html was written, so long lists can be left to it */
};

/* The command, the verdict, the findings, the tables, what was not run, and the totals. */
void render_terminal(struct text *out, const struct board *board, struct terminal_options options);
/* Prints that, in colour on a terminal unless NO_COLOR is set. */
void render_print(FILE *stream, const struct board *board, bool has_page);
/* The start of that, for commands with a table of their own. `totals` may be NULL for the board's.
 */
void render_print_opening(FILE *stream, const struct board *board, const char *totals);
/* A finding's remedies as the terminal has them, for commands that print findings of their own. */
void render_remedies(struct text *out, const struct record *record, const char *indent);
/* GitHub's Markdown, short enough for a step summary (1 MiB). */
void render_markdown(struct text *out, const struct board *board);
void render_junit(struct text *out, const struct board *board);
/* One page that needs no other file. */
void render_html(struct text *out, const struct board *board);

/* Writes report.html, junit.xml and summary.md into a directory that was claimed. */
int render_files(const struct board *board, const char *directory, struct error *err);
/* What --json gives: the totals by verdict, what to fix, and the records. */
json_t *render_json(const struct board *board);

/* What the renderers share. */

extern const char render_legend[];
/* A line for each distinct subject, place and dataset: merged records may come from several. */
struct strings render_circumstances(const struct board *board);
