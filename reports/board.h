/* Records arranged for a reader: a table for each family, a row for each scenario, and a column for
 * each subject and shm size. Every renderer starts from this, so all of them agree. */
#pragma once

#include "reports/record.h"

struct board_column {
    const char *subject, *shm;
};

struct board_row {
    const char *title;
    const struct record **cells; /* one for each column; NULL where there was no trial */
};

struct board_table {
    const char *family;
    struct board_column *columns;
    struct board_row *rows;
    struct record **records; /* its part of the board's */
    size_t column_count, row_count, record_count;
};

/* It holds copies of the records, which record_copy has redacted. */
struct board {
    struct records records; /* in the order of the tables */
    struct board_table *tables;
    size_t table_count;
    size_t tally[VERDICT_KINDS];
    size_t unchecked;            /* passes that finished, and had no sample compared */
    size_t known, gate_failures; /* see struct record_baseline */
};

#define AUTO_BOARD CLEANUP(board_free)

struct board board_arrange(const struct records *records);
void board_free(struct board *board);

/* Samples per second; 0 if unknown, or if the run broke off or competed, since its rate then says
 * nothing. */
double board_rate(const struct record *record);
/* The exit status for the whole: 1 if any trial failed, else 3 if any was blocked or inconclusive,
 * else 77 if all were skipped, else 0. */
int board_status(const struct board *board);

/* Words that all renderers share, as plain text. The caller frees them. */
NEVER_NULL char *board_heading(const struct board_table *table, size_t column);
/* "pass (ok) 812/s", and its fidelity and check where the row has several. */
NEVER_NULL char *board_cell(const struct board_table *table, const struct board_row *row,
                            size_t column);
NEVER_NULL char *board_fidelity(const struct board_table *table, const struct board_row *row);
NEVER_NULL char *board_checked(const struct board_table *table, const struct board_row *row);
NEVER_NULL char *board_totals(const struct board *board); /* "9 passed, 0 failed, 1 skipped" */
