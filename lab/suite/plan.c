#include "lab/suite/plan.h"

#include "base/resources.h"
#include "base/units.h"
#include "lab/pattern.h"

#include <string.h>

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

/* Sets wanted[i] for each scenario that the filter lets through. */
static int apply_filter(const struct scenarios *scenarios, const char *filter, bool *wanted,
                        struct error *err)
{
    AUTO_PATTERN struct pattern *pattern = pattern_compile(filter, "--filter", err);
    if (!pattern)
        return -1;
    bool any = false;
    for (size_t i = 0; i < scenarios->count; i++) {
        AUTO_FREE char *name =
            xformat("%s/%s", scenarios->items[i].family, scenarios->items[i].title);
        wanted[i] = pattern_matches(pattern, name, strlen(name));
        any |= wanted[i];
    }
    if (!any)
        return error_set(err, ERROR_INPUT, "no scenario matches '%s'; see --list", filter);
    return 0;
}

/* Trials are dealt to the shards in turn, so each gets its share of every family and size. */
static void deal(struct suite_plan *plan, const struct suite_selection *selection,
                 struct planned_trial trial)
{
    trial.name = xformat("%s/%s [%s %s]", trial.scenario->family, trial.scenario->title,
                         trial.subject->name, trial.shm);
    strings_adopt(&plan->all_names, trial.name);
    trial.number = plan->all_names.count;
    if ((int64_t)(trial.number - 1) % selection->shard_count != selection->shard - 1)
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

static void add_trials(struct suite_plan *plan, const struct suite_selection *selection,
                       const struct subject *subject, const bool *wanted)
{
    const char *one_size = roomiest(&selection->shm);
    for (size_t size = 0; size <= selection->shm.count; size++) {
        bool own = size == selection->shm.count;
        const char *shm = own ? SHM_LABEL_OWN : selection->shm.items[size];
        for (size_t i = 0; i < plan->scenarios.count; i++) {
            const struct scenario *scenario = &plan->scenarios.items[i];
            if (wanted[i] && scenario->sets_shm == own &&
                (own || !scenario->one_size || shm == one_size))
                deal(plan, selection,
                     (struct planned_trial){.scenario = scenario, .subject = subject, .shm = shm});
        }
    }
}

int suite_plan_make(struct suite_plan *plan, const struct suite_selection *selection,
                    struct error *err)
{
    AUTO_FREE char *built_in = resource_path("share/loaderlab/scenarios", err);
    if (!built_in)
        return -1;
    plan->library = xformat("%s/lib", built_in);
    plan->shard_count = selection->shard_count;
    if (add_subjects(plan, &selection->subjects, err) < 0)
        return -1;
    if (selection->scenarios.count == 0 && scenarios_add(&plan->scenarios, built_in, err) < 0)
        return -1;
    for (size_t i = 0; i < selection->scenarios.count; i++) {
        if (scenarios_add(&plan->scenarios, selection->scenarios.items[i], err) < 0)
            return -1;
    }
    AUTO_FREE bool *wanted = xcalloc(plan->scenarios.count, sizeof *wanted);
    if (apply_filter(&plan->scenarios, selection->filter ? selection->filter : "", wanted, err) < 0)
        return -1;
    for (size_t i = 0; i < plan->subject_count; i++)
        add_trials(plan, selection, &plan->subjects[i], wanted);
    return 0;
}

void suite_plan_free(struct suite_plan *plan)
{
    for (size_t i = 0; i < plan->subject_count; i++)
        subject_free(&plan->subjects[i]);
    free(plan->subjects);
    free(plan->trials);
    strings_free(&plan->all_names);
    scenarios_free(&plan->scenarios);
    free(plan->library);
}

void suite_selection_free(struct suite_selection *selection)
{
    strings_free(&selection->scenarios);
    strings_free(&selection->subjects);
    strings_free(&selection->shm);
}
