/* A board as something to read. Whatever a record holds stays text in every format. */
#pragma once

#include "reports/board.h"

struct terminal_options {
    bool colour;
    bool has_page; /* report.html was written, so a long replay line can be left to it */
};

/* What to fix, the tables, why trials were skipped or could not tell, and the totals. */
void render_terminal(struct text *out, const struct board *board, struct terminal_options options);
/* Prints that, in colour on a terminal unless NO_COLOR is set. */
void render_print(FILE *stream, const struct board *board, bool has_page);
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
/* The summary of each trial that an obstacle kept from running; sorted, for render_count_alike. */
struct strings render_skip_reasons(const struct board *board);
/* How many of the strings, from `first` on, equal that one. */
size_t render_count_alike(const struct strings *sorted, size_t first);
/* A line for each distinct subject, place and dataset: merged records may come from several. */
struct strings render_circumstances(const struct board *board);
