#include "cli/shard.h"

#include "base/units.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_SHARDS = 100000,
    FROM_ARRAY = -1,
};

/* Only --shard auto reads these. A matrix over something else sets them too, and each of its jobs
 * would then pass on a part of the trials. */
static const struct scheduler {
    const char *name;
    const char *index, *count, *run_id; /* variables; the last two may be NULL */
    int first;                          /* the lowest index */
} schedulers[] = {
    {"Slurm", "SLURM_ARRAY_TASK_ID", "SLURM_ARRAY_TASK_COUNT", "SLURM_ARRAY_JOB_ID", FROM_ARRAY},
    {"Kubernetes", "JOB_COMPLETION_INDEX", NULL, NULL, 0},
    {"GitLab", "CI_NODE_INDEX", "CI_NODE_TOTAL", "CI_PIPELINE_ID", 1},
    {"CircleCI", "CIRCLE_NODE_INDEX", "CIRCLE_NODE_TOTAL", "CIRCLE_WORKFLOW_ID", 0},
    {"Buildkite", "BUILDKITE_PARALLEL_JOB", "BUILDKITE_PARALLEL_JOB_COUNT", "BUILDKITE_BUILD_ID",
     0},
};

static const char *variable(const char *name)
{
    const char *value = name ? getenv(name) : NULL;
    return value && *value ? value : NULL;
}

static int read_number(const char *name, int64_t min, int64_t max, int64_t *number,
                       struct error *err)
{
    if (!variable(name))
        return error_set(err, ERROR_INPUT, "%s is not set", name);
    return parse_integer(variable(name), min, max, number, err) < 0 ? error_prefix(err, "%s", name)
                                                                    : 0;
}

static const struct scheduler *find_scheduler(struct error *err)
{
    const struct scheduler *found = NULL;
    AUTO_TEXT struct text names = {0};
    for (const struct scheduler *each = schedulers; each < schedulers + ARRAY_LENGTH(schedulers);
         each++) {
        text_addf(&names, "%s%s", names.length ? ", " : "", each->index);
        if (!variable(each->index))
            continue;
        if (found) {
            error_set(err, ERROR_INPUT,
                      "both %s and %s are set, so the part is not clear: unset one, or give I/N",
                      found->index, each->index);
            return NULL;
        }
        found = each;
    }
    if (!found)
        error_set(err, ERROR_INPUT, "no scheduler has set any of %s: give I/N", text_get(&names));
    return found;
}

/* Slurm's indices are the user's own: --array=0-3, 1-4 and 10-40:10 all make four shards. */
static int read_array_index(struct shard *shard, struct error *err)
{
    int64_t min = 0, max = 0, id = 0, step = 1;
    if (read_number("SLURM_ARRAY_TASK_MIN", 0, INT32_MAX, &min, err) < 0 ||
        read_number("SLURM_ARRAY_TASK_MAX", min, INT32_MAX, &max, err) < 0 ||
        read_number("SLURM_ARRAY_TASK_ID", min, max, &id, err) < 0 ||
        (variable("SLURM_ARRAY_TASK_STEP") &&
         read_number("SLURM_ARRAY_TASK_STEP", 1, INT32_MAX, &step, err) < 0))
        return -1;
    if ((max - min) / step + 1 != shard->count || (id - min) % step)
        return error_set(err, ERROR_INPUT,
                         "the array's %" PRId64 " indices from %" PRId64 " to %" PRId64
                         " are not evenly spaced: use a range, as in --array=1-%" PRId64,
                         shard->count, min, max, shard->count);
    shard->index = (id - min) / step + 1;
    return 0;
}

/* `shard->count` is the N of auto/N, or 0. */
static int ask_scheduler(struct shard *shard, struct error *err)
{
    const struct scheduler *scheduler = find_scheduler(err);
    if (!scheduler)
        return -1;
    int64_t given = shard->count;
    if (scheduler->count && read_number(scheduler->count, 1, MOST_SHARDS, &shard->count, err) < 0)
        return -1;
    if (!shard->count)
        return error_set(err, ERROR_INPUT,
                         "%s does not say how many parts there are: give auto/N, with the Job's "
                         "completions for N",
                         scheduler->name);
    if (given && given != shard->count)
        return error_set(err, ERROR_INPUT, "%s is %" PRId64 ", not %" PRId64, scheduler->count,
                         shard->count, given);
    if (!shard->run_id)
        shard->run_id = variable(scheduler->run_id);
    if (scheduler->first == FROM_ARRAY)
        return read_array_index(shard, err);
    if (read_number(scheduler->index, scheduler->first, scheduler->first + shard->count - 1,
                    &shard->index, err) < 0)
        return -1;
    shard->index += 1 - scheduler->first;
    return 0;
}

int option_shard(const struct option_spec *spec, const char *value, struct error *err)
{
    struct shard *shard = spec->target;
    AUTO_STRINGS struct strings parts = {0};
    strings_split(&parts, value, '/');
    shard->count = 0;
    bool has_count =
        parts.count == 2 && parse_integer(parts.items[1], 1, MOST_SHARDS, &shard->count, err) == 0;
    if ((has_count || parts.count == 1) && strcmp(parts.items[0], "auto") == 0)
        return ask_scheduler(shard, err);
    if (!has_count || parse_integer(parts.items[0], 1, shard->count, &shard->index, err) < 0)
        return error_set(err, ERROR_INPUT,
                         "'%s' is not I/N with I from 1 to N, as in 2/3, nor auto or auto/N",
                         value);
    return 0;
}

const char *shard_peek_option(char **argv, const char *name, const char *usual)
{
    for (char **word = argv; *word && strcmp(*word, "--") != 0; word++) {
        if (strcmp(*word, name) == 0 && word[1])
            usual = word[1];
        else if (starts_with(*word, name) && (*word)[strlen(name)] == '=')
            usual = *word + strlen(name) + 1;
    }
    return usual;
}
