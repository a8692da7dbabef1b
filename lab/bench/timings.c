#include "lab/bench/timings.h"

#include <math.h>

#define WANTED_CONFIDENCE 0.9

static double member_of(const json_t *batches, size_t batch, size_t member)
{
    return json_number_value(json_array_get(json_array_get(batches, batch), member));
}

void timings_add(struct timings *timings, const json_t *answer, size_t warm_up)
{
    enum {
        TIME,
        SAMPLES
    };
    const json_t *batches = json_object_get(answer, "batches");
    size_t count = json_array_size(batches);
    double all = 0, timed = 0;
    for (size_t i = 0; i < count; i++) {
        all += member_of(batches, i, SAMPLES);
        if (i < warm_up)
            continue;
        timed += member_of(batches, i, SAMPLES);
        values_add(&timings->latencies,
                   member_of(batches, i, TIME) - member_of(batches, i - 1, TIME));
    }
    double seconds = member_of(batches, count - 1, TIME) - member_of(batches, warm_up - 1, TIME);
    values_add(&timings->rates, timed / seconds);
    values_add(&timings->cpu_per_image, json_get_number(answer, "cpu_s") / all);
    values_add(&timings->first_batches, member_of(batches, 0, TIME));
}

/* The interval misses when no more than `dropped` values fall on one side of the true median,
 * and each falls there as a fair coin does. */
static double confidence_without(size_t dropped, size_t count)
{
    double miss = 0, n = (double)count;
    for (size_t i = 0; i <= dropped; i++)
        miss += exp(lgamma(n + 1) - lgamma((double)i + 1) - lgamma(n - (double)i + 1) - n * M_LN2);
    return fmax(1 - 2 * miss, 0);
}

json_t *timings_estimate(const struct values *values)
{
    size_t count = values->count, dropped = 0;
    while (confidence_without(dropped + 1, count) >= WANTED_CONFIDENCE)
        dropped++;
    AUTO_FREE double *sorted = values_sorted(values);
    return json_pack("{sf sf sf sf so}", "median", values_median(values), "low", sorted[dropped],
                     "high", sorted[count - 1 - dropped], "confidence",
                     confidence_without(dropped, count), "rounds", values_json(values));
}

static json_t *describe_latencies(const struct values *latencies)
{
    size_t count = latencies->count;
    AUTO_FREE double *sorted = values_sorted(latencies);
    return json_pack("{sf sf sf sI}", "p50", values_median(latencies), "p99",
                     sorted[(count * 99 + 99) / 100 - 1], "max", sorted[count - 1], "batches",
                     (json_int_t)count);
}

static json_t *describe_ratio(const struct timings *timings, const struct timings *first)
{
    if (!first)
        return json_null();
    struct values ratios = {0};
    for (size_t i = 0; i < timings->rates.count; i++)
        values_add(&ratios, first->rates.items[i] / timings->rates.items[i]);
    json_t *estimate = timings_estimate(&ratios);
    free(ratios.items);
    return estimate;
}

json_t *timings_json(const struct timings *timings, const struct timings *first)
{
    return json_pack("{so so so so so}", "images_per_s", timings_estimate(&timings->rates), "ratio",
                     describe_ratio(timings, first), "cpu_s_per_image",
                     timings_estimate(&timings->cpu_per_image), "first_batch_s",
                     timings_estimate(&timings->first_batches), "batch_latency_s",
                     describe_latencies(&timings->latencies));
}

void timings_free(struct timings *timings)
{
    free(timings->rates.items);
    free(timings->cpu_per_image.items);
    free(timings->first_batches.items);
    free(timings->latencies.items);
}
