#include "lab/suite/suite.h"

#include "base/progress.h"
#include "lab/suite/bats.h"
#include "lab/suite/describe.h"
#include "reports/out.h"

#include <inttypes.h>
#include <xxhash.h>

struct suite_state {
    const struct suite_plan *plan;
    const struct workspace *workspace;
    const char *out;
    struct suite_identity identity;
    json_t *finished; /* records by name */
    size_t failed;
    struct progress progress;
};

static void suite_state_free(struct suite_state *state)
{
    free(state->identity.run);
}

/* A digest of all that decides which trials there are and how each is run. */
static char *identify_plan(const struct suite_plan *plan, const struct suite_settings *settings)
{
    AUTO_FREE char *names = strings_to_shell(&plan->all_names);
    AUTO_FREE char *options = strings_to_shell(&settings->options);
    AUTO_FREE char *command = strings_to_shell(&settings->command);
    AUTO_FREE char *all =
        xformat("%s\n%s\n%s\n%s\n%s\n%s\n%" PRId64 " %" PRId64, names, options, command,
                settings->data ? settings->data : "", settings->features ? settings->features : "",
                settings->python ? settings->python : "", settings->samples, settings->seed);
    return xformat("%016" PRIx64, (uint64_t)XXH3_64bits(all, strlen(all)));
}

static json_t *finished_record(const struct suite_state *state, const struct planned_trial *trial)
{
    AUTO_JSON json_t *name = json_text(trial->name);
    return json_object_get(state->finished, json_string_value(name));
}

static void show_trial(void *context, const struct planned_trial *trial)
{
    struct suite_state *state = context;
    AUTO_FREE char *detail = state->failed > 0
                                 ? xformat("(%zu failed) %s", state->failed, trial->name)
                                 : xstrdup(trial->name);
    progress_update(&state->progress, (int64_t)json_object_size(state->finished), detail);
}

static int keep_record(void *context, const struct planned_trial *trial, json_t *record,
                       struct error *err)
{
    struct suite_state *state = context;
    const struct scenario *scenario = trial->scenario;
    json_object_set_new(record, "name", json_text(trial->name));
    json_object_update_new(json_object_get(record, "labels"),
                           json_pack("{so so so so}", "family", json_text(scenario->family),
                                     "scenario", json_text(scenario->title), "subject",
                                     json_text(trial->subject->name), "shm",
                                     json_text(trial->shm)));
    json_object_set_new(
        record, "suite",
        json_pack("{ss so sI sI sI sI so so}", "plan", state->identity.plan, "run",
                  json_text(state->identity.run), "trial", (json_int_t)trial->number, "trials",
                  (json_int_t)state->plan->all_names.count, "shards",
                  (json_int_t)state->plan->shard_count, "position", (json_int_t)scenario->position,
                  "version", json_text(trial->subject->version), "data",
                  json_text(workspace_data_note(state->workspace, trial->subject))));
    json_object_set(state->finished, json_get_string(record, "name"), record);
    state->failed += record_verdict(record) == VERDICT_FAIL;
    return json_record_save(record, state->out, err);
}

static bool share_a_run(const struct planned_trial *a, const struct planned_trial *b)
{
    return a->subject == b->subject && strcmp(a->shm, b->shm) == 0 &&
           strcmp(a->scenario->file, b->scenario->file) == 0;
}

static int run_unfinished(struct suite_state *state, struct error *err)
{
    const struct suite_plan *plan = state->plan;
    AUTO_FREE struct planned_trial *trials = xcalloc(plan->count + 1, sizeof *trials);
    size_t count = 0;
    for (size_t i = 0; i < plan->count; i++) {
        if (!finished_record(state, &plan->trials[i]))
            trials[count++] = plan->trials[i];
    }
    const struct bats_listener listener = {show_trial, keep_record, state};
    int result = 0;
    for (size_t first = 0, end = 0; first < count && result == 0; first = end) {
        while (end < count && share_a_run(&trials[first], &trials[end]))
            end++;
        result = bats_run(&trials[first], end - first, state->workspace, &listener, err);
    }
    progress_clear(&state->progress);
    return result;
}

static int describe_subjects(struct suite_plan *plan, const struct workspace *workspace,
                             struct error *err)
{
    for (size_t i = 0; i < plan->subject_count; i++) {
        AUTO_FREE char *description = xformat("%s/subject-%zu.bash", workspace->scratch, i);
        if (subject_describe(&plan->subjects[i], plan->library, description, &workspace->variables,
                             err) < 0)
            return -1;
    }
    return 0;
}

json_t *suite_run(struct suite_plan *plan, const struct suite_settings *settings, struct error *err)
{
    AUTO_WORKSPACE struct workspace workspace = {0};
    if (workspace_prepare(&workspace, plan->library, settings, err) < 0 ||
        describe_subjects(plan, &workspace, err) < 0)
        return NULL;
    AUTO_FREE char *digest = identify_plan(plan, settings);
    AUTO_STRINGS struct strings names = {0};
    for (size_t i = 0; i < plan->count; i++)
        strings_add(&names, plan->trials[i].name);
    AUTO_JSON json_t *finished = json_object();
    CLEANUP(suite_state_free)
    struct suite_state state = {
        .plan = plan,
        .workspace = &workspace,
        .out = settings->out,
        .identity = {digest, settings->run_id ? xstrdup(settings->run_id) : NULL, &names},
        .finished = finished,
        .progress = progress_start("suite", (int64_t)plan->count)};
    AUTO_RECORDS struct records resumed = {0};
    if (out_claim_for_suite(settings->out, &state.identity, settings->resume ? &resumed : NULL,
                            settings->claim, err) < 0)
        return NULL;
    for (size_t i = 0; i < resumed.count; i++)
        json_object_set_new(finished, resumed.items[i]->name, record_to_json(resumed.items[i]));
    if (run_unfinished(&state, err) < 0) {
        if (err->kind == ERROR_INTERRUPTED)
            error_set(err, ERROR_INTERRUPTED,
                      "interrupted after %zu of %zu trials; --resume goes on from there",
                      json_object_size(finished), plan->count);
        return NULL;
    }
    json_t *records = json_array();
    for (size_t i = 0; i < plan->count; i++)
        json_array_append(records, finished_record(&state, &plan->trials[i]));
    return records;
}

void suite_settings_free(struct suite_settings *settings)
{
    strings_free(&settings->options);
    strings_free(&settings->command);
}
