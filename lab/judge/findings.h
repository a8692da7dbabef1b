/* Findings: each is a sentence, and the outcome that it implies. */
#pragma once

#include "lab/evidence/evidence.h"
#include "lab/judge/samples.h"
#include "reports/record.h"

/* How the trial ended, and each main process. */
void findings_of_processes(const struct history *history, struct record *record);
/* What the trial left behind. */
void findings_of_leaks(const struct evidence *evidence, struct record *record);
/* Only those on deaths that the subject cannot have told of itself: crashes and OOM kills. */
void findings_of_silent_deaths(const struct history *history, struct record *record);

void findings_of_samples(const struct spec *spec, const struct sample_check *check,
                         struct record *record);
/* Where the trial was not what its spec asks for: faults that never fired, damage never read. False
 * if it takes the second control to tell. */
bool findings_of_plan(const struct evidence *evidence, struct record *record);
/* Under --faults-optional; call it when all other findings are in. */
void findings_of_optional_faults(const struct spec *spec, struct record *record);
/* Where loaderlab's own code failed inside the subject, and what else that code has to tell. */
void findings_of_harness(const struct execution *execution, struct record *record);
/* The former alone. */
void findings_of_broken_hooks(const struct execution *execution, struct record *record);
/* Where a trial has finished, and --vary never came to make a change. */
void findings_of_variations(const struct evidence *evidence, struct record *record);
/* Those on what the data server was asked, which it also lists in the record. */
void findings_of_requests(const struct history *history, struct record *record);
/* How a subject that the data server had failed came to be taken for hung; else NULL. */
char *requests_describe_hang(const struct history *history);
bool damage_was_met(const struct damage_list *damage);
/* Whether files were deleted, and the subject asked for none: it then saw another, sound dataset.
 */
bool damage_hides_files(const struct damage_list *damage);
void findings_of_missing_framework(const struct spec *spec, const struct execution *execution,
                                   struct record *record);
/* Remarks, for a record that has its outcome. */
void findings_of_trace(const struct evidence *evidence, struct record *record);
