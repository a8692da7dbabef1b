#include "lab/judge/findings.h"

#include "faults/fault.h"
#include "faults/history.h"

#include <inttypes.h>
#include <signal.h>
#include <stdarg.h>

void findings_add(json_t *findings, int outcome, const char *format, ...)
{
    char text[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    json_array_append_new(findings, json_pack("{ss? so}", "outcome",
                                              outcome == REMARK ? NULL : outcome_names[outcome],
                                              "text", json_text(text)));
}

static const char *plural(int64_t count, const char *one, const char *more)
{
    return count == 1 ? one : more;
}

static bool is_request_to_end(int64_t number)
{
    return number == SIGTERM || number == SIGKILL || number == SIGINT || number == SIGHUP;
}

/* A launcher ends the other ranks when one fails, and a wrapper may pass its child's signal on. */
static bool follows_from_another(const json_t *exits, const json_t *exit)
{
    int64_t number = json_get_integer(exit, "signal");
    size_t i;
    const json_t *other;
    json_array_foreach (exits, i, other) {
        int64_t others = json_get_integer(other, "signal");
        bool failed = json_get_bool(other, "signalled") ||
                      (json_get_bool(other, "main") && (json_get_integer(other, "status") ||
                                                        (others && !is_request_to_end(others))));
        if (other != exit && failed &&
            (is_request_to_end(number) || (number == others && !json_get_bool(exit, "main"))))
            return true;
    }
    return false;
}

/* A main process may be reaped before the agent has seen how it ended. A shell then still tells of
 * a signal by its status; only those count whose statuses no program gives of its own accord. */
static int signal_of(const json_t *exits, const json_t *exit)
{
    if (json_object_get(exit, "signal") || json_object_get(exit, "status"))
        return (int)json_get_integer(exit, "signal");
    int number = 0;
    size_t i;
    const json_t *other;
    json_array_foreach (exits, i, other) {
        /* The status is explained by a death that was seen. */
        if (json_object_get(other, "signal") ||
            (other != exit && json_get_bool(other, "signalled")))
            return 0;
        if (json_get_bool(other, "command"))
            number = (int)json_get_integer(other, "status") - 128;
    }
    bool is_fatal = number == SIGSEGV || number == SIGBUS || number == SIGABRT ||
                    number == SIGFPE || number == SIGILL || number == SIGKILL;
    return is_fatal ? number : 0;
}

static void judge_exit(const json_t *history, const json_t *exit, json_t *findings)
{
    bool is_command = json_get_bool(exit, "command");
    const char *who = is_command ? "the command" : "a main process";
    int64_t status = json_get_integer(exit, "status");
    const json_t *exits = json_object_get(history, "exit");
    int number = signal_of(exits, exit);
    bool was_seen = json_object_get(exit, "signal");
    if (status)
        findings_add(findings, OUTCOME_ERROR, "%s exited with status %" PRId64, who, status);
    if (!number)
        return;
    struct signal_name name = signal_name(number);
    if (json_get_bool(exit, was_seen ? "planned" : "signalled"))
        findings_add(findings, OUTCOME_KILLED, "the planned %s killed %s", name.text, who);
    else if (number == SIGKILL && history_first(history, "oom"))
        findings_add(findings, OUTCOME_KILLED, "the memory limit killed %s", who);
    else if (was_seen && follows_from_another(exits, exit))
        findings_add(findings, OUTCOME_ERROR, "%s was ended by %s when another failed", who,
                     name.text);
    else
        findings_add(findings, OUTCOME_CRASH, "%s died of %s (%s)", who, name.text,
                     strsignal(number));
}

static void judge_leak(const json_t *leak, const char *member, const char *one, const char *more,
                       json_t *findings)
{
    const json_t *names = json_object_get(leak, member);
    int64_t count = (int64_t)json_array_size(names);
    if (count)
        findings_add(findings, OUTCOME_LEAK, "%" PRId64 " %s left behind%s %s", count,
                     plural(count, one, more), plural(count, ":", ", such as"),
                     json_string_value(json_array_get(names, 0)));
}

static void judge_hang(const json_t *history, const json_t *end, json_t *findings)
{
    int64_t batches = json_get_integer(end, "batches");
    AUTO_TEXT struct text text = {0};
    text_addf(&text, "it made no progress for %.3g s", json_get_number(end, "stall"));
    if (batches)
        text_addf(&text, " %s batch %" PRId64,
                  json_get_bool(end, "waiting") ? "while it waited for the one after" : "after",
                  batches);
    size_t i;
    const json_t *thread;
    json_array_foreach (json_object_get(history, "thread"), i, thread) {
        if (strcmp(json_get_string(thread, "role"), "main") == 0) {
            text_addf(&text, "; the main thread is %s in %s", json_get_string(thread, "state"),
                      json_get_string(thread, "waits_in"));
            break;
        }
    }
    findings_add(findings, OUTCOME_HANG, "%s", text_get(&text));
}

void findings_of_processes(const json_t *history, json_t *findings)
{
    const json_t *end = history_first(history, "end");
    const char *reason = json_get_string(end, "reason");
    if (!end || strcmp(reason, END_ABANDONED) == 0)
        findings_add(findings, OUTCOME_INCONCLUSIVE, "the agent was ended before the trial%s",
                     history_first(history, "oom") ? ", by the memory limit" : "");
    else if (strcmp(reason, END_TIMEOUT) == 0)
        findings_add(findings, OUTCOME_INCONCLUSIVE,
                     "--timeout came after %.3g s, before it had finished or stalled",
                     json_get_number(end, "ended_at"));
    else if (strcmp(reason, END_DISK_FULL) == 0)
        findings_add(findings, OUTCOME_INCONCLUSIVE, "its ledger was about to fill the disk");
    else if (strcmp(reason, END_STALL) == 0)
        judge_hang(history, end, findings);

    size_t i;
    const json_t *exit;
    json_array_foreach (json_object_get(history, "exit"), i, exit)
        judge_exit(history, exit, findings);
    const json_t *leak = history_first(history, "leak");
    judge_leak(leak, "processes", "process was", "processes were", findings);
    judge_leak(leak, "shm", "shared-memory object was", "shared-memory objects were", findings);
    if (history_first(history, "oom"))
        findings_add(findings, REMARK, "the memory limit killed a process");
}

void findings_of_samples(const struct audit *audit, json_t *findings)
{
    static const char *const what[] = {
        [SAMPLE_WRONG] = "delivered with wrong contents",
        [SAMPLE_DUPLICATED] = "delivered more than once",
        [SAMPLE_LOST] = "lost without a word",
        [SAMPLE_MISDECLARED] = "declared as skipped, yet delivered",
    };
    const struct account *census = &audit->census;
    for (int kind = 0; kind < DISCREPANCY_COUNT; kind++) {
        int64_t count = audit->total.found[kind].count;
        if (count)
            findings_add(findings, OUTCOME_CORRUPT, "%" PRId64 " %s %s%s %s", count,
                         plural(count, "sample was", "samples were"), what[kind],
                         plural(count, ":", ", such as"), audit->examples[kind]);
    }
    if (census->malformed)
        findings_add(findings, audit->was_asked_for ? OUTCOME_INCONCLUSIVE : REMARK,
                     "%" PRId64 " %s not valid, the first at byte %" PRId64
                     "; each needs a verb, a stream and its fields, with one tab between them",
                     census->malformed,
                     plural(census->malformed, "ledger line is", "ledger lines are"),
                     census->first_malformed);
    if (census->skipped)
        findings_add(findings, OUTCOME_SKIPPED, "it declared %" PRId64 " skipped %s",
                     census->skipped, plural(census->skipped, "sample", "samples"));
    for (size_t i = 0; i < audit->remarks.count; i++)
        findings_add(findings, REMARK, "%s", audit->remarks.items[i]);
    if (census->lines == 0)
        findings_add(findings, REMARK,
                     "it wrote no ledger, so its data went unchecked; for PyTorch, --watch torch "
                     "writes one");
    else if (!audit->was_asked_for)
        findings_add(findings, REMARK, "without --check or --unique, its data went unchecked");
    else if (audit->total.unchecked && strcmp(audit->checked, "unique") != 0)
        findings_add(findings, REMARK, "%" PRId64 " %s unchecked: the control has none to compare",
                     audit->total.unchecked,
                     plural(audit->total.unchecked, "sample went", "samples went"));
}
