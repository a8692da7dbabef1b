#include "faults/agent/signals.h"

#include "faults/agent/checkpoints.h"
#include "faults/agent/event_log.h"
#include "faults/agent/shm.h"

#include <signal.h>

static uint64_t bit_of(int number)
{
    return UINT64_C(1) << (number - 1);
}

bool signals_send(struct process_table *table, pid_t pid, int number)
{
    checkpoints_note_victim(pid);
    if (pid <= 1 || kill(pid, number) < 0)
        return false;
    table->last_signalled = pid;
    struct process_entry *entry = process_table_find(table, pid);
    if (entry)
        entry->planned_signals |= bit_of(number);
    return true;
}

static bool has_landed(pid_t pid, int number)
{
    struct process process;
    char status[4096];
    if (!process_read(pid, &process) || process.state == 'Z' || process.state == 'X' ||
        proc_read(status, sizeof status, "/proc/%d/status", pid) <= 0)
        return true;
    uint64_t bit = bit_of(number);
    if (process.state == 'T' && number != SIGKILL)
        return true;
    if ((uint64_t)(proc_field(status, "SigBlk:", 16) | proc_field(status, "SigIgn:", 16)) & bit)
        return true;
    if ((uint64_t)proc_field(status, "SigCgt:", 16) & bit)
        return !((uint64_t)proc_field(status, "ShdPnd:", 16) & bit);
    return number == SIGCHLD || number == SIGCONT || number == SIGURG || number == SIGWINCH;
}

/* The kernel tells only a parent that a process has stopped or taken a signal, so this polls. One
 * that waits in a call which a fault holds cannot react, hence the limit. */
static void await_landing(pid_t pid, int number)
{
    int64_t deadline = trial_time() + 5 * SECOND;
    while (!has_landed(pid, number) && trial_time() < deadline)
        usleep(100);
}

static bool is_candidate(const struct process_table *table, const struct fault *fault, pid_t main,
                         pid_t pid)
{
    if (fault->who == WHO_ALL)
        return fault->rank == FAULT_ANY_RANK || process_table_rank(table, pid) == fault->rank;
    if (fault->who == WHO_COMMAND)
        return pid == table->entries[0].pid;
    if (pid == main)
        return fault->who != WHO_WORKER;
    return (fault->who == WHO_WORKER || fault->who == WHO_ANY) &&
           process_descends_from(pid, main) && process_table_role(table, pid) == ROLE_WORKER;
}

static bool holds_name_alone(pid_t worker, pid_t main)
{
    AUTO_STRINGS struct strings files = {0}, mains = {0};
    process_list_files(worker, &files);
    process_list_files(main, &mains);
    for (size_t i = 0; i < files.count; i++) {
        const char *file = files.items[i];
        if (starts_with(file, SHM_DIR "/") && !ends_with(file, " (deleted)") &&
            !strings_contain(&mains, file))
            return true;
    }
    return false;
}

/* PyTorch's workers make each object under a name, and unlink it a moment later. A kill in between
 * leaves it, whatever the script does, and the verdict would be a matter of luck. A fault at
 * fallocate or ftruncate strikes that moment on purpose. */
static void await_clean_moment(pid_t worker, pid_t main)
{
    int64_t deadline = trial_time() + 100 * MILLISECOND;
    while (worker != main && holds_name_alone(worker, main) && trial_time() < deadline)
        usleep(100);
}

struct processes signals_choose(const struct process_table *table, const struct fault *fault,
                                pid_t main, uint64_t draw)
{
    struct processes targets = processes_of_tree(getpid());
    size_t count = 0;
    for (size_t i = 0; i < targets.count; i++) {
        if (is_candidate(table, fault, main, targets.items[i].pid))
            targets.items[count++] = targets.items[i];
    }
    if (count > 1 && fault->who != WHO_ALL) {
        targets.items[0] = targets.items[draw % count];
        count = 1;
    }
    targets.count = count;
    return targets;
}

bool signals_send_to_each(struct process_table *table, const struct processes *victims, int number)
{
    bool sent = false;
    for (size_t i = 0; i < victims->count; i++)
        sent |= signals_send(table, victims->items[i].pid, number);
    return sent;
}

bool signals_send_at_batch(struct process_table *table, const struct processes *victims, pid_t main,
                           int number)
{
    if (victims->count == 1)
        await_clean_moment(victims->items[0].pid, main);
    bool sent = signals_send_to_each(table, victims, number);
    for (size_t i = 0; i < victims->count; i++)
        await_landing(victims->items[i].pid, number);
    return sent;
}
