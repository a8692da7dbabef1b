#include "lab/judge/diagnose.h"

#include "aid/triage/triage.h"
#include "lab/judge/findings.h"
#include "lab/judge/named.h"

#include <pthread.h>

/* Read when the first trial fails, and shared by all from then on. */
static struct {
    struct triage_rules *rules; /* NULL after an error */
    struct error_words words;
    struct error err;
} knowledge;

static void load_knowledge(void)
{
    if (error_words_load(&knowledge.words, &knowledge.err) == 0)
        knowledge.rules = triage_rules_load(NULL, &knowledge.err);
}

static enum answer answer_of(const char *found)
{
    return !found ? ANSWER_NONE : *found ? ANSWER_YES : ANSWER_NO;
}

static void add_named(const struct spec *spec, const struct execution *execution,
                      struct record *record)
{
    AUTO_FAULTS struct faults faults = spec_faults(spec);
    size_t fired = 0;
    for (size_t i = 0; i < faults.count; i++) {
        if (record->faults.items[i].fired)
            faults.items[fired++] = faults.items[i];
    }
    faults.count = fired;
    AUTO_NAMED struct named named = named_lookup(
        &knowledge.words, &(struct named_query){record->outcome, &faults, &execution->launch.damage,
                                                &spec->sandbox.limits, &execution->output});
    record->named = (struct record_named){true, answer_of(named.cause), answer_of(named.file)};
}

/* A process cannot print that it crashed or ran out of memory. A shell or the kernel's log would
 * tell of it, and so do we. */
static void add_diagnosis(const struct execution *execution, struct record *record)
{
    AUTO_TEXT struct text report = {0};
    text_add_bytes(&report, text_get(&execution->output), execution->output.length);
    AUTO_RECORD struct record *deaths = record_new();
    findings_of_silent_deaths(&execution->launch.history, deaths);
    for (size_t i = 0; i < deaths->findings.count; i++)
        text_addf(&report, "\nloaderlab: %s", deaths->findings.items[i].text);
    struct error empty_or_binary;
    record->diagnosis =
        triage_bytes(knowledge.rules, text_get(&report), report.length, &empty_or_binary);
}

void diagnose_trial(const struct spec *spec, const struct execution *execution,
                    struct record *record)
{
    if (record->outcome == OUTCOME_UNSUPPORTED ||
        (outcome_is_finished(record->outcome) && !spec->expect.cause))
        return;
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_knowledge);
    if (!knowledge.rules) {
        record_add_finding(record, NO_OUTCOME, "its output was not triaged: %s",
                           knowledge.err.message);
        return;
    }
    if (record->outcome == OUTCOME_ERROR)
        add_named(spec, execution, record);
    add_diagnosis(execution, record);
}
