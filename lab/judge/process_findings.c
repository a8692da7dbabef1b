/* Findings on how a trial's processes ended. */
#include "lab/judge/findings.h"

#include <inttypes.h>
#include <signal.h>

static bool is_request_to_end(int number)
{
    return number == SIGTERM || number == SIGKILL || number == SIGINT || number == SIGHUP;
}

/* A launcher ends the other ranks when one fails, and a wrapper may pass its child's signal on. */
static bool follows_from_another(const struct history *history, const struct process_exit *exit)
{
    for (size_t i = 0; i < history->exit_count; i++) {
        const struct process_exit *other = &history->exits[i];
        bool failed = other->signalled ||
                      (other->is_main &&
                       (other->status > 0 || (other->signal && !is_request_to_end(other->signal))));
        if (other != exit && failed &&
            (is_request_to_end(exit->signal) || (exit->signal == other->signal && !exit->is_main)))
            return true;
    }
    return false;
}

/* A main process may be reaped before the agent has seen how it ended. A shell then still tells of
 * a signal by its status; only those count whose statuses no program gives of its own accord. */
static int signal_of(const struct history *history, const struct process_exit *exit)
{
    if (exit->signal || exit->status >= 0)
        return exit->signal;
    int number = 0;
    for (size_t i = 0; i < history->exit_count; i++) {
        const struct process_exit *other = &history->exits[i];
        /* The status is explained by a death that was seen. */
        if (other->signal || (other != exit && other->signalled))
            return 0;
        if (other->is_command && other->status > 128)
            number = other->status - 128;
    }
    bool is_fatal = number == SIGSEGV || number == SIGBUS || number == SIGABRT ||
                    number == SIGFPE || number == SIGILL || number == SIGKILL;
    return is_fatal ? number : 0;
}

static void add_exit(const struct history *history, const struct process_exit *exit,
                     bool only_silent, struct record *record)
{
    const char *who = exit->is_command ? "the command" : "a main process";
    int number = signal_of(history, exit);
    struct signal_name name = signal_name(number);
    if (!number) {
        if (exit->status > 0 && !only_silent)
            record_add_finding(record, OUTCOME_ERROR, "%s exited with status %d", who,
                               exit->status);
    } else if (exit->signal ? exit->planned : exit->signalled) {
        if (!only_silent)
            record_add_finding(record, OUTCOME_KILLED, "the planned %s killed %s", name.text, who);
    } else if (number == SIGKILL && history->oom_killed) {
        record_add_finding(record, OUTCOME_KILLED, "the memory limit killed %s", who);
    } else if (exit->signal && follows_from_another(history, exit)) {
        if (!only_silent)
            record_add_finding(record, OUTCOME_ERROR, "%s was ended by %s when another failed", who,
                               name.text);
    } else {
        const char *meaning = sigdescr_np(number);
        record_add_finding(record, OUTCOME_CRASH, "%s died of %s (%s)", who, name.text,
                           meaning ? meaning : "a real-time signal");
    }
}

static void add_exits(const struct history *history, bool only_silent, struct record *record)
{
    for (size_t i = 0; i < history->exit_count; i++)
        add_exit(history, &history->exits[i], only_silent, record);
    if (history->oom_killed)
        record_add_finding(record, NO_OUTCOME, "the memory limit killed a process");
}

void findings_of_silent_deaths(const struct history *history, struct record *record)
{
    add_exits(history, true, record);
}

static void add_leak(const struct strings *names, const char *one, const char *more,
                     struct record *record)
{
    if (names->count)
        record_add_finding(record, OUTCOME_LEAK, "%zu %s left behind%s %s", names->count,
                           names->count == 1 ? one : more, names->count == 1 ? ":" : ", such as",
                           names->items[0]);
}

static void add_hang(const struct history *history, struct record *record)
{
    AUTO_TEXT struct text text = {0};
    text_addf(&text, "it made no progress for %.3g s", history->stall);
    if (history->batches)
        text_addf(&text, " %s batch %" PRId64,
                  history->was_waiting ? "while it waited for the one after" : "after",
                  history->batches);
    for (size_t i = 0; i < history->thread_count; i++) {
        const struct stuck_thread *thread = &history->threads[i];
        if (strcmp(thread->role, "main") == 0) {
            text_addf(&text, "; the main thread is %s in %s", thread->state, thread->waits_in);
            break;
        }
    }
    record_add_finding(record, OUTCOME_HANG, "%s", text_get(&text));
}

void findings_of_processes(const struct history *history, struct record *record)
{
    if (history->ending == END_NONE || history->ending == END_ABANDONED)
        record_add_finding(record, OUTCOME_INCONCLUSIVE, "the agent was ended before the trial%s",
                           history->oom_killed ? ", by the memory limit" : "");
    else if (history->ending == END_TIMEOUT)
        record_add_finding(record, OUTCOME_INCONCLUSIVE,
                           "--timeout came after %.3g s, before it had finished or stalled",
                           history->ended_at);
    else if (history->ending == END_DISK_FULL)
        record_add_finding(record, OUTCOME_INCONCLUSIVE, "its ledger was about to fill the disk");
    else if (history->ending == END_STALL)
        add_hang(history, record);
    add_exits(history, false, record);
    add_leak(&history->leaked_processes, "process was", "processes were", record);
    add_leak(&history->leaked_shm, "shared-memory object was", "shared-memory objects were",
             record);
}
