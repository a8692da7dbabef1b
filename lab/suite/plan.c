#include "lab/suite/plan.h"

#include "base/resources.h"
#include "lab/spec/options.h"
#include "lab/suite/survey.h"

static int add_subjects(struct suite_plan *plan, const struct strings *given, struct error *err)
{
    plan->subjects = xcalloc(given->count, sizeof *plan->subjects);
    for (size_t i = 0; i < given->count; i++) {
        struct subject *subject = &plan->subjects[plan->subject_count++];
        if (subject_find(subject, given->items[i], err) < 0)
            return -1;
        for (const struct subject *other = plan->subjects; other < subject; other++) {
            if (strcmp(other->name, subject->name) == 0)
                return error_set(err, ERROR_INPUT, "two subjects are called '%s'", subject->name);
        }
    }
    return 0;
}

int suite_plan_select(struct suite_plan *plan, const struct suite_settings *settings,
                      struct error *err)
{
    AUTO_FREE char *built_in = resource_path("share/loaderlab/scenarios", err);
    if (!built_in || add_subjects(plan, &settings->subjects, err) < 0)
        return -1;
    plan->library = xformat("%s/lib", built_in);
    if (settings->scenarios.count == 0 && scenarios_add(&plan->scenarios, built_in, err) < 0)
        return -1;
    for (size_t i = 0; i < settings->scenarios.count; i++) {
        if (scenarios_add(&plan->scenarios, settings->scenarios.items[i], err) < 0)
            return -1;
    }
    return settings->filter ? scenarios_filter(&plan->scenarios, settings->filter, err) : 0;
}

static struct scenario_answer *answer_of(const struct suite_plan *plan, size_t subject,
                                         size_t scenario)
{
    return &plan->answers[subject * plan->scenarios.count + scenario];
}

static int ask_subjects(struct suite_plan *plan, int64_t jobs, struct error *err)
{
    AUTO_FREE struct question *questions =
        xcalloc(plan->subject_count * plan->scenarios.count, sizeof *questions);
    size_t count = 0;
    for (size_t row = 0; row < plan->subject_count; row++) {
        const struct subject *subject = &plan->subjects[row];
        for (size_t i = 0; subject->missing && i < plan->scenarios.count; i++) {
            struct scenario_answer *answer = answer_of(plan, row, i);
            if (*subject->missing)
                *answer = (struct scenario_answer){.result = BATS_SKIPPED,
                                                   .reason = xstrdup(subject->missing)};
            else
                questions[count++] =
                    (struct question){&plan->scenarios.items[i], &subject->variables, answer};
        }
    }
    return survey_ask(questions, count, jobs, err);
}

/* A scenario that skips a subject has not said whether it sets its own /dev/shm, on which the names
 * of its trials depend. It tells a subject that has every feature. */
static int ask_for_columns(struct suite_plan *plan, const struct strings *variables, int64_t jobs,
                           struct error *err)
{
    AUTO_FREE struct question *questions = xcalloc(plan->scenarios.count, sizeof *questions);
    size_t count = 0;
    for (size_t i = 0; i < plan->scenarios.count; i++) {
        size_t row = 0;
        while (row < plan->subject_count && answer_of(plan, row, i)->has_trial)
            row++;
        if (row < plan->subject_count)
            questions[count++] = (struct question){&plan->scenarios.items[i], variables,
                                                   answer_of(plan, plan->subject_count, i)};
    }
    return survey_ask(questions, count, jobs, err);
}

/* Then the suite's sizes would change nothing. */
static bool sets_shm(const struct scenario_answer *answer)
{
    AUTO_SPEC struct spec spec = spec_defaults();
    struct error told_by_the_trial;
    spec_apply(&spec, &answer->adapter_options, &told_by_the_trial);
    spec_apply(&spec, &answer->options, &told_by_the_trial);
    return spec.sandbox.limits.shm != SHM_AMPLE;
}

/* Trials are dealt to the shards in turn, so each gets its share of every family and size. */
static void deal(struct suite_plan *plan, const struct suite_settings *settings,
                 struct planned_trial trial)
{
    trial.name = xformat("%s/%s [%s %s]", trial.scenario->family, trial.scenario->title,
                         trial.subject->name, trial.shm);
    strings_adopt(&plan->all_names, trial.name);
    trial.number = plan->all_names.count;
    if ((int64_t)(trial.number - 1) % settings->shard_count != settings->shard - 1)
        return;
    plan->trials = xrealloc(plan->trials, plan->count + 1, sizeof *plan->trials);
    plan->trials[plan->count++] = trial;
}

static const char *roomiest(const struct strings *sizes)
{
    const char *best = NULL;
    int64_t most = -1;
    for (size_t i = 0; i < sizes->count; i++) {
        int64_t bytes;
        struct error not_a_size;
        if (parse_size(sizes->items[i], &bytes, &not_a_size) < 0)
            bytes = strcmp(sizes->items[i], SHM_LABEL_AMPLE) == 0 ? INT64_MAX : 0;
        if (bytes > most) {
            most = bytes;
            best = sizes->items[i];
        }
    }
    return best;
}

static void add_trials(struct suite_plan *plan, const struct suite_settings *settings, size_t row)
{
    const char *one_size = roomiest(&settings->shm);
    for (size_t size = 0; size <= settings->shm.count; size++) {
        bool own = size == settings->shm.count;
        const char *shm = own ? SHM_LABEL_OWN : settings->shm.items[size];
        for (size_t i = 0; i < plan->scenarios.count; i++) {
            const struct scenario *scenario = &plan->scenarios.items[i];
            const struct scenario_answer *answer = answer_of(plan, row, i);
            if (own == sets_shm(answer->has_trial ? answer
                                                  : answer_of(plan, plan->subject_count, i)) &&
                (own || !scenario->one_size || shm == one_size))
                deal(plan, settings,
                     (struct planned_trial){.scenario = scenario,
                                            .subject = &plan->subjects[row],
                                            .answer = answer,
                                            .shm = shm});
        }
    }
}

int suite_plan_make(struct suite_plan *plan, const struct suite_settings *settings,
                    const struct strings *variables, struct error *err)
{
    plan->answers =
        xcalloc((plan->subject_count + 1) * plan->scenarios.count, sizeof *plan->answers);
    if (ask_subjects(plan, settings->jobs, err) < 0 ||
        ask_for_columns(plan, variables, settings->jobs, err) < 0)
        return -1;
    for (size_t row = 0; row < plan->subject_count; row++)
        add_trials(plan, settings, row);
    return 0;
}

void suite_plan_free(struct suite_plan *plan)
{
    for (size_t i = 0; plan->answers && i < (plan->subject_count + 1) * plan->scenarios.count; i++)
        scenario_answer_free(&plan->answers[i]);
    free(plan->answers);
    for (size_t i = 0; i < plan->subject_count; i++)
        subject_free(&plan->subjects[i]);
    free(plan->subjects);
    free(plan->trials);
    strings_free(&plan->all_names);
    scenarios_free(&plan->scenarios);
    free(plan->library);
}
