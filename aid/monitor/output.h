/* Where reports go. Each file is replaced in one step, so a kill at any moment leaves it whole. */
#pragma once

#include "aid/monitor/monitor.h"
#include "aid/monitor/report.h"

struct output {
    const struct monitor_options *options;
    char *node;
    char *stem;   /* the files' path, less its suffix; NULL if none are written */
    char *folder; /* until the first write, which moves an earlier run's files aside */
    struct triage_rules *rules;
    bool has_tried_rules, has_complained;
};

/* Chooses this node's files. It only complains if it cannot. */
struct output output_open(const struct monitor_options *options);
/* Loads them when they are first needed. NULL if they cannot be read. */
const struct triage_rules *output_rules(struct output *output);
/* Returns -1 if a file could not be written. `stream` gets the text, and may be NULL. */
int output_write(struct output *output, const struct report *report, FILE *stream, bool is_last,
                 struct error *err);
/* One line on standard error. */
void output_complain(const char *what, const struct error *err);
void output_free(struct output *output);
