/* One subject's timed runs, and what they come to. */
#pragma once

#include "base/json.h"
#include "reports/values.h"

/* Starts as {0}. Each has a value for each round, but `latencies` has one for each batch. */
struct timings {
    struct values rates, cpu_per_image, first_batches, latencies;
};

/* `answer` (bench/subjects/stopwatch.h) has more than `warm_up` batches, which is 1 or more. */
void timings_add(struct timings *timings, const json_t *answer, size_t warm_up);
/* `first` is the subject to hold against this one, round by round; it may be NULL. */
json_t *timings_json(const struct timings *timings, const struct timings *first);
void timings_free(struct timings *timings);

/* The `median`, and the `low` and `high` values between which the true median lies with the given
 * `confidence`, whatever the noise is like: 90% or more from five values on. */
json_t *timings_estimate(const struct values *values);
