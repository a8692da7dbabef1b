#include "faults/agent/signals.h"

#include "faults/agent/journal.h"

#include <signal.h>

static uint64_t bit_of(int number)
{
    return UINT64_C(1) << (number - 1);
}

bool signals_send(struct family *family, pid_t pid, int number)
{
    if (pid <= 1 || kill(pid, number) < 0)
        return false;
    struct head *head = family_head(family, pid);
    if (head)
        head->planned_signals |= bit_of(number);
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
    int64_t deadline = journal_now() + 5 * SECOND;
    while (!has_landed(pid, number) && journal_now() < deadline)
        usleep(100);
}

static bool is_candidate(const struct family *family, const struct fault *fault, pid_t main,
                         pid_t pid)
{
    if (fault->who == WHO_ALL)
        return fault->rank == FAULT_ANY_RANK || family_rank(family, pid) == fault->rank;
    if (pid == main)
        return fault->who != WHO_WORKER;
    return (fault->who == WHO_WORKER || fault->who == WHO_ANY) &&
           process_descends_from(pid, main) && family_role(family, pid) == ROLE_WORKER;
}

bool signals_send_at_batch(struct family *family, const struct fault *fault, pid_t main,
                           uint64_t draw)
{
    AUTO_PROCESSES struct processes targets = processes_of_tree(getpid());
    size_t count = 0;
    for (size_t i = 0; i < targets.count; i++) {
        if (is_candidate(family, fault, main, targets.items[i].pid))
            targets.items[count++] = targets.items[i];
    }
    if (count > 1 && fault->who != WHO_ALL) {
        targets.items[0] = targets.items[draw % count];
        count = 1;
    }
    bool sent = false;
    for (size_t i = 0; i < count; i++)
        sent |= signals_send(family, targets.items[i].pid, (int)fault->value);
    for (size_t i = 0; i < count; i++)
        await_landing(targets.items[i].pid, (int)fault->value);
    return sent;
}
