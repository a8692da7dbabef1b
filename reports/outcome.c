#include "reports/outcome.h"

#include <stddef.h>

#define NAME(constant, name, is_failure, meaning) name,
#define IS_FAILURE(constant, name, is_failure, meaning) is_failure,
#define MEANING(constant, name, is_failure, meaning) meaning,

const char *const outcome_names[] = {OUTCOME_TABLE(NAME) NULL};
const char *const outcome_meanings[] = {OUTCOME_TABLE(MEANING) NULL};
const char *const verdict_names[] = {"pass",         "avoided", "fail", "blocked",
                                     "inconclusive", "skip",    NULL};
const char *const fidelity_names[] = {"real", "injected", "simulated", NULL};
const char *const checked_names[] = {"nothing", "inspected", "unique",  "counts",
                                     "ids",     "fields",    "digests", NULL};
const char *const skip_kind_names[] = {"obstacle", "inapplicable", "advice", NULL};
const char *const change_names[] = {"same", "new", "known", "better", "vanished", "worse", NULL};

bool outcome_is_failure(enum outcome outcome)
{
    static const bool failures[] = {OUTCOME_TABLE(IS_FAILURE)};
    return failures[outcome];
}

bool outcome_is_finished(enum outcome outcome)
{
    return outcome > OUTCOME_INCONCLUSIVE && !outcome_is_failure(outcome);
}

bool verdict_passes(enum verdict verdict)
{
    return verdict == VERDICT_PASS || verdict == VERDICT_AVOIDED;
}

bool verdict_needs_attention(enum verdict verdict)
{
    return !verdict_passes(verdict) && verdict != VERDICT_SKIP;
}
