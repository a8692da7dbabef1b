#include "faults/agent/process_table.h"

#include "faults/agent/event_log.h"
#include "faults/ledger.h"
#include "observe/roles.h"

#include <poll.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

const char *const role_names[] = {"main", "worker", "service", "launcher"};

static struct process_entry *add_entry(struct process_table *table, pid_t pid, int pidfd)
{
    table->entries = xrealloc(table->entries, table->count + 1, sizeof(struct process_entry));
    table->entries[table->count] = (struct process_entry){.pid = pid, .pidfd = pidfd};
    return &table->entries[table->count++];
}

void process_table_start(struct process_table *table, pid_t command)
{
    for (size_t i = 0; i < table->count; i++)
        cleanup_close(&table->entries[i].pidfd);
    *table = (struct process_table){.entries = table->entries};
    add_entry(table, command, -1);
}

struct process_entry *process_table_find(const struct process_table *table, pid_t pid)
{
    for (size_t i = 0; i < table->count; i++) {
        if (table->entries[i].pid == pid && !table->entries[i].ended)
            return &table->entries[i];
    }
    return NULL;
}

static void note_missed_main(struct process_table *table, pid_t pid)
{
    for (size_t i = 0; i < table->count; i++) {
        if (table->entries[i].pid == pid)
            return;
    }
    if (!table->missed_main)
        event_log_add("exit", json_pack("{si sb}", "pid", pid, "main", true));
    table->missed_main = true;
}

void process_table_add_main(struct process_table *table, pid_t pid)
{
    struct process_entry *entry = process_table_find(table, pid);
    if (!entry && table->count < LEDGER_STREAMS_MAX) {
        /* In this order, since its parent may reap it at any moment. */
        AUTO_CLOSE int pidfd = (int)syscall(SYS_pidfd_open, pid, 0);
        if (process_descends_from(pid, getpid()))
            entry = add_entry(table, pid, take_fd(&pidfd));
        else if (kill(pid, 0) < 0 && errno == ESRCH)
            note_missed_main(table, pid);
    }
    if (entry && !entry->began_stream) {
        entry->began_stream = true;
        entry->rank = process_table_rank(table, pid);
    }
}

bool process_table_command_ended(const struct process_table *table)
{
    return table->entries[0].ended;
}

static bool is_main(const struct process_table *table, const struct process_entry *entry)
{
    return entry && (entry->began_stream || table->count == 1);
}

size_t process_table_count_mains(const struct process_table *table)
{
    size_t count = 0;
    for (size_t i = 0; i < table->count; i++)
        count += is_main(table, &table->entries[i]);
    return count;
}

/* The main process that it is, or descends from; NULL if there is none. */
static const struct process_entry *main_above(const struct process_table *table, pid_t pid)
{
    for (struct process process; pid > 1 && process_read(pid, &process); pid = process.parent) {
        const struct process_entry *entry = process_table_find(table, pid);
        if (is_main(table, entry))
            return entry;
    }
    return NULL;
}

pid_t process_table_main_of(const struct process_table *table, pid_t pid)
{
    const struct process_entry *above = main_above(table, pid);
    return above ? above->pid : 0;
}

enum role process_table_role(const struct process_table *table, pid_t pid)
{
    const struct process_entry *above = main_above(table, pid);
    if (above && above->pid == pid)
        return ROLE_MAIN;
    if (process_is_service(pid))
        return ROLE_SERVICE;
    return above ? ROLE_WORKER : ROLE_LAUNCHER;
}

int64_t process_table_rank(const struct process_table *table, pid_t pid)
{
    int64_t declared = process_declared_rank(pid);
    if (declared >= 0)
        return declared;
    const struct process_entry *above = main_above(table, pid);
    int64_t rank = 0;
    for (const struct process_entry *entry = table->entries; above && entry < above; entry++)
        rank += entry->began_stream;
    return above ? rank : -1;
}

/* `wait_status` is -1 if it is not known. */
static void note_end(struct process_table *table, struct process_entry *entry, int wait_status)
{
    json_t *event =
        json_pack("{si sb sb sb}", "pid", entry->pid, "command", entry == table->entries, "main",
                  is_main(table, entry), "signalled", !!entry->planned_signals);
    if (wait_status >= 0 && WIFSIGNALED(wait_status)) {
        int number = WTERMSIG(wait_status);
        json_object_set_new(event, "signal", json_integer(number));
        json_object_set_new(event, "planned",
                            json_boolean(entry->planned_signals >> (number - 1) & 1));
    } else if (wait_status >= 0) {
        json_object_set_new(event, "status", json_integer(WEXITSTATUS(wait_status)));
    }
    event_log_add("exit", event);
    cleanup_close(&entry->pidfd);
    entry->ended = true;
    entry->failed = wait_status > 0;
}

/* Its own parent reaps it. Before that /proc has the status, and after it, since Linux 6.15, the
 * pidfd. Older kernels may have lost it, which leaves the command's own status to go by. */
static int status_of_grandchild(const struct process_entry *entry)
{
    struct process process;
    if (process_read(entry->pid, &process) && process.state == 'Z')
        return process.wait_status;
    enum {
        WANT_EXIT = 1 << 3
    };
    struct {
        uint64_t mask, cgroup;
        uint32_t identities[11];
        int32_t wait_status;
    } info = {.mask = WANT_EXIT};
    if (ioctl(entry->pidfd, _IOWR(0xFF, 11, info), &info) == 0 && (info.mask & WANT_EXIT))
        return info.wait_status;
    return entry->planned_signals >> (SIGKILL - 1) & 1 ? SIGKILL : -1;
}

bool process_table_reap(struct process_table *table)
{
    int status;
    pid_t pid;
    while ((pid = waitpid(-1, &status, WNOHANG | __WALL)) > 0) {
        struct process_entry *entry = process_table_find(table, pid);
        if (entry)
            note_end(table, entry, status);
    }
    for (struct process_entry *entry = table->entries; entry < table->entries + table->count;
         entry++) {
        if (entry->pidfd >= 0 && poll(&(struct pollfd){entry->pidfd, POLLIN, 0}, 1, 0) > 0)
            note_end(table, entry, status_of_grandchild(entry));
    }
    return pid == 0;
}

void process_table_kill(void)
{
    sigset_t child;
    sigemptyset(&child);
    sigaddset(&child, SIGCHLD);
    /* A process in uninterruptible sleep may never go. */
    for (int64_t deadline = trial_time() + 10 * SECOND; trial_time() < deadline;) {
        pid_t reaped;
        while ((reaped = waitpid(-1, NULL, WNOHANG | __WALL)) > 0)
            continue;
        if (reaped < 0)
            return;
        /* As the first process of a PID namespace, one call outruns any fork bomb. */
        if (getpid() == 1) {
            kill(-1, SIGKILL);
        } else {
            AUTO_PROCESSES struct processes left = processes_of_tree(getpid());
            for (size_t i = 0; i < left.count; i++)
                kill(left.items[i].pid, SIGKILL);
        }
        struct timespec patience = to_timespec(20 * MILLISECOND);
        sigtimedwait(&child, NULL, &patience);
    }
}
