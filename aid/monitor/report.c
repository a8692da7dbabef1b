#include "aid/monitor/report.h"

#include "aid/monitor/failure.h"
#include "aid/monitor/growth.h"
#include "aid/monitor/overview.h"
#include "aid/monitor/slowness.h"
#include "aid/monitor/timelines.h"
#include "base/redact.h"

#include <string.h>
#include <sys/wait.h>

enum {
    MOST_NAMED_ALIKE = 3,
    LONGEST_COMMAND = 200
};

static bool was_interrupted(const struct history *history)
{
    int number =
        history->status > 0 && WIFSIGNALED(history->status) ? WTERMSIG(history->status) : 0;
    return history->was_told_to_end || number == SIGINT || number == SIGTERM || number == SIGHUP ||
           number == SIGPIPE;
}

static bool has_failed(const struct history *history)
{
    return history->ended_at && history->status > 0 && !was_interrupted(history);
}

static bool is_stalled(const struct history *history, const struct stall *stall)
{
    bool was_ended = history->ended_at && (history->status != 0 || was_interrupted(history));
    return stall->since && (was_ended || (!history->ended_at && stall->kind == STALL_REPORTED));
}

/* Whatever ends a job that hangs is not why it hung. But a slow read may end in an error. */
static bool explains_more(const struct stall *stall, const struct finding *failure)
{
    if (!failure->cause)
        return true;
    bool is_later = failure->seconds > stall->finding.seconds + 1;
    bool is_timeout = failure->error && (strcasestr(failure->error, "timed out") ||
                                         strcasestr(failure->error, "timeout"));
    if (cause_is_definite(failure->cause) && !(is_timeout && failure->confidence < CONFIDENCE_HIGH))
        return is_later && stall->finding.confidence > failure->confidence;
    if (failure->error && !is_timeout)
        return stall->finding.confidence == CONFIDENCE_HIGH;
    return is_later || is_timeout || cause_is_definite(stall->finding.cause);
}

/* A wrapper may hide the status, and a rank may fail long before its launcher ends. */
static bool has_uncaught_error(const struct history *history)
{
    for (size_t i = 0; i < history->incident_count; i++) {
        const struct incident *incident = &history->incidents[i];
        if (incident->role == ROLE_RANK && !history_has_survived(history, incident) &&
            (incident->error ? strcmp(incident->where, "uncaught") == 0
                             : !was_interrupted(history)))
            return true;
    }
    return false;
}

struct finding report_judge(struct history *history, const struct stall *stall,
                            const struct triage_rules *rules)
{
    bool stands_still = is_stalled(history, stall);
    bool has_lost_batch = stands_still && (stall->is_in_loader || !history->rank_count);
    AUTO_FINDING struct finding failure = failure_find(
        history, rules, has_failed(history) || has_lost_batch || has_uncaught_error(history));
    if (stands_still && explains_more(stall, &failure))
        return finding_copy(&stall->finding);
    if (stands_still && failure.seconds <= stall->finding.seconds + 1)
        strings_extend(&failure.evidence, &stall->finding.evidence);
    /* Whatever the error says of itself, the loader has hung. */
    if (has_lost_batch && !cause_is_definite(failure.cause) && failure.error) {
        bool is_earlier = failure.seconds <= stall->finding.seconds + 1;
        finding_set(
            &failure, "unknown", is_earlier ? CONFIDENCE_MEDIUM : CONFIDENCE_LOW,
            is_earlier
                ? "the job hangs, waiting for data, after an error ended a thread or a process"
                : "the job waited long for data, and then failed");
        if (!is_earlier)
            strings_extend(&failure.evidence, &stall->finding.evidence);
        say(&failure.next_steps, "mend the error below, and let whatever waits for a thread or a "
                                 "process learn of its end.");
    }
    /* Its parent would have told the status, had that not been killed too. */
    if (!failure.cause && history->ended_at && history->status < 0 && !history->is_attached &&
        !was_interrupted(history)) {
        failure.kind = FINDING_FAILURE;
        failure.seconds = history_seconds(history, history->ended_at);
        finding_set(&failure, "unknown", CONFIDENCE_LOW,
                    "the loaderlab process was killed, and how the job ended was not seen");
    }
    AUTO_FINDING struct finding other = growth_find(history);
    /* A death that nothing explains leaves only what was seen of the loader. */
    bool is_unexplained = !cause_is_definite(failure.cause) && !failure.error && !stands_still;
    if (!other.cause && (!failure.cause || is_unexplained))
        other = slowness_find(history);
    if (!failure.cause)
        return finding_copy(&other);
    if (other.cause && (is_unexplained || strcmp(failure.cause, other.cause) != 0))
        strings_extend(&failure.evidence, &other.evidence);
    return finding_copy(&failure);
}

void report_add_stack(struct report *report, const char *heading, const char *text)
{
    report->stacks = xgrow(report->stacks, report->stack_count, sizeof *report->stacks);
    report->stacks[report->stack_count++] =
        (struct passage){redact_string(heading), redact_string(text)};
}

static bool are_alike(const struct stack *first, const struct stack *second)
{
    return strcmp(first->python, second->python) == 0 &&
           (*first->python || strcmp(first->waits_in, second->waits_in) == 0);
}

static void add_stacks(struct report *report, const struct stacks *stacks)
{
    for (size_t i = 0; i < stacks->count; i++) {
        AUTO_TEXT struct text heading = {0};
        size_t alike = 0, first = 0;
        while (!are_alike(&stacks->items[first], &stacks->items[i]))
            first++;
        for (size_t k = i; first == i && k < stacks->count; k++) {
            if (are_alike(&stacks->items[k], &stacks->items[i]) && alike++ < MOST_NAMED_ALIKE)
                text_addf(&heading, "%s%s", k > i ? ", " : "", stacks->items[k].who);
        }
        if (alike > MOST_NAMED_ALIKE)
            text_addf(&heading, " and %zu more", alike - MOST_NAMED_ALIKE);
        text_addf(&heading, ": %s", stacks->items[i].waits_in);
        AUTO_FREE char *text = alike ? stack_shorten(&stacks->items[i]) : NULL;
        if (text)
            report_add_stack(report, text_get(&heading), text);
    }
}

static void redact_in_place(char **string)
{
    AUTO_FREE char *plain = *string;
    *string = plain ? redact_string(plain) : NULL;
}

static void redact_all(struct strings *strings)
{
    for (size_t i = 0; i < strings->count; i++)
        redact_in_place(&strings->items[i]);
}

static char *describe_outcome(const struct history *history, bool stands_still, const char *command)
{
    AUTO_FREE char *how = history->ended_at ? status_describe(history->status)
                          : stands_still    ? xstrdup("stands still")
                                            : xstrdup("is running");
    size_t length = strlen(command);
    return xformat("`%.*s%s` %s after %s%s", LONGEST_COMMAND, command,
                   length > LONGEST_COMMAND ? "..." : "", how,
                   about_seconds(history_seconds(history, history->now)).text,
                   history->is_attached ? " of watching" : "");
}

struct report report_make(const struct history *history, const struct stall *stall,
                          struct finding finding, const char *node, const char *command)
{
    bool stands_still = is_stalled(history, stall);
    const struct rank *worst = slowness_worst_rank(history);
    struct timing timing = worst ? rank_timing(history, worst) : (struct timing){0};
    if (stands_still && !stall->is_in_loader) /* a step that has not ended is a step too */
        timing.span += history->now - stall->since;
    struct report report = {
        .node = xstrdup(node),
        .state = xstrdup(finding.kind == FINDING_STALL || (stands_still && !history->ended_at)
                             ? "stalled"
                         : !history->ended_at       ? "running"
                         : was_interrupted(history) ? "interrupted"
                         : has_failed(history)      ? "failed"
                                                    : "finished"),
        .outcome = describe_outcome(history, stands_still, command),
        .setting = overview_setting(history),
        .is_final = history->ended_at != 0,
        .status = history->status,
        .batches = history_batches(history),
        .began_on = history->began_on,
        .seconds = history_seconds(history, history->now),
        .data_wait_share = timing.span && !timing.is_in_background
                               ? (double)timing.waited / (double)timing.span
                               : 0,
        .finding = finding,
        .seen = overview_sentences(history),
        .ranks = ranks_view(history),
        .nodes = json_pack("[o]", timelines_describe(history, node)),
    };
    if (stands_still) {
        add_stacks(&report, &stall->stacks);
        free(report.ranks.items);
        report.ranks = (struct rank_views){
            xcalloc(stall->views.count + 1, sizeof(struct rank_view)), stall->views.count};
        memcpy(report.ranks.items, stall->views.items,
               stall->views.count * sizeof(struct rank_view));
    }
    redact_all(&report.finding.evidence);
    redact_all(&report.seen);
    redact_json(report.nodes);
    return report;
}

void report_free(struct report *report)
{
    free(report->node);
    free(report->state);
    free(report->outcome);
    free(report->setting);
    finding_free(&report->finding);
    strings_free(&report->seen);
    free(report->ranks.items);
    for (size_t i = 0; i < report->stack_count; i++) {
        free(report->stacks[i].heading);
        free(report->stacks[i].text);
    }
    free(report->stacks);
    json_decref(report->nodes);
    *report = (struct report){0};
}
