/* The directory of --out. loaderlab replaces or removes only files there that it wrote, which it
 * knows by their contents; a link is never one of them.
 *
 * A command claims the directory before it runs any trial. The claim makes the directory, and is
 * refused with ERROR_INPUT if somebody else's file is in the way, or if another command at work
 * there would be disturbed. It lasts until `*claim`, a descriptor that starts as -1, is closed.
 * With a NULL `directory` these functions do nothing. */
#pragma once

#include "reports/record.h"

enum out_file {
    OUT_HTML,
    OUT_JUNIT,
    OUT_SUMMARY,
    OUT_GATE,
};

#define OUT_BIT(file) (1U << (file))
#define OUT_REPORTS (OUT_BIT(OUT_HTML) | OUT_BIT(OUT_JUNIT) | OUT_BIT(OUT_SUMMARY))

/* What marks a record as one of this suite: the same in every shard, and after --resume. */
struct suite_identity {
    const char *plan;
    /* Tells this run of the plan from an earlier one, whose records must not stand in for a shard
     * that is missing. If it is NULL, the claim sets it to the number of times that this shard has
     * been started here. The caller frees it. */
    char *run;
    const struct strings *names; /* of this shard's trials */
};

/* Other shards of the suite may work there too. For a new start, `resumed` is NULL: this shard's
 * earlier records, and those of any other suite, move to previous/records. For --resume, this
 * shard's finished records are added to `resumed`. */
int out_claim_for_suite(const char *directory, struct suite_identity *suite,
                        struct records *resumed, int *claim, struct error *err);
/* Until a suite has claimed the directory, the records there are an earlier one's, and would be
 * taken for its own if it failed or were killed. So it first leaves a note, and removes the
 * reports; unless there are no records, or another command is at work there. `shard` is "I-of-N".
 */
void out_note_start(const char *directory, const char *shard);
/* Removes that note, and those from any other number of shards. */
void out_clear_start(const char *directory, const char *shard);
/* ERROR_INPUT if there is such a note. */
int out_check_started(const char *directory, struct error *err);
/* `bits` has the OUT_BIT of each file that will be written. */
int out_claim_for_reports(const char *directory, unsigned bits, int *claim, struct error *err);
/* A sweep names its records sweep-findings-N and sweep-unconfirmed-N. */
int out_claim_for_sweep(const char *directory, int *claim, struct error *err);
/* These two disturb nobody, and so hold nothing. `name` is the record's, or NULL if it is derived
 * from the trial. The names of `reproduce` begin with "reproduce-". */
int out_claim_for_run(const char *directory, const char *name, struct error *err);
int out_claim_for_reproduce(const char *directory, struct error *err);

/* For a `run` that failed: an earlier record of its name moves to previous/records. */
void out_withdraw_record(const char *directory, const char *name);
/* Findings that a new sweep no longer has must not reach a report. */
int out_remove_sweep_records(const char *directory, struct error *err);
/* Like record_save, it checks again that nobody else's file is in the way. */
int out_write(const char *directory, enum out_file file, const struct text *contents,
              struct error *err);
