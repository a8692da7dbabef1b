#include "bench/subjects/stopwatch.h"

#include "base/clock.h"
#include "base/files.h"
#include "base/machine.h"
#include "base/numbers.h"
#include "base/units.h"

#include <inttypes.h>
#include <string.h>
#include <sys/resource.h>

void stopwatch_fail(const char *message)
{
    fprintf(stderr, "%s\n", message);
    _exit(1);
}

static double cpu_seconds_of_tree(void)
{
    return to_seconds(cpu_time_used(RUSAGE_SELF) + cpu_time_used(RUSAGE_CHILDREN));
}

static int number(const char *text)
{
    int64_t value;
    struct error err;
    if (parse_integer(text, 1, INT32_MAX, &value, &err) < 0)
        stopwatch_fail(err.message);
    return (int)value;
}

struct stopwatch stopwatch_start(int argc, char **argv)
{
    if (argc != 7)
        stopwatch_fail("this program is run by loaderlab bench");
    return (struct stopwatch){.variant = argv[1],
                              .folder = argv[2],
                              .batch = number(argv[3]),
                              .size = number(argv[4]),
                              .workers = number(argv[5]),
                              .answer = argv[6],
                              .cpu_before = cpu_seconds_of_tree(),
                              .started = clock_now()};
}

void stopwatch_expect(struct stopwatch *watch, int64_t batches)
{
    watch->laps = xcalloc((size_t)batches, sizeof *watch->laps);
    watch->lap_count = batches;
}

void stopwatch_note(struct stopwatch *watch, int64_t batch, int64_t samples)
{
    watch->laps[batch] = (struct lap){clock_now() - watch->started, samples};
}

static int compare_laps(const void *left, const void *right)
{
    const struct lap *a = left, *b = right;
    return compare_numbers(a->time, b->time);
}

int stopwatch_answer(struct stopwatch *watch, const char *version)
{
    AUTO_FREE struct lap *laps = take_pointer(&watch->laps);
    AUTO_TEXT struct text text = {0};
    text_addf(&text, "{\"version\": \"%s\", \"cpu_s\": %.6f, \"batches\": [", version,
              cpu_seconds_of_tree() - watch->cpu_before);
    /* A thread can be put aside between finishing a batch and noting it. */
    qsort(laps, (size_t)watch->lap_count, sizeof *laps, compare_laps);
    for (int64_t i = 0; i < watch->lap_count; i++)
        text_addf(&text, "%s[%.9f, %" PRId64 "]", i ? ", " : "", to_seconds(laps[i].time),
                  laps[i].samples);
    text_add(&text, "]}\n");
    struct error err;
    if (file_write_atomic(watch->answer, text.data, text.length, &err) < 0)
        stopwatch_fail(err.message);
    return 0;
}
