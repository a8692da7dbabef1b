#include "faults/agent/watch.h"

#include "base/numbers.h"
#include "faults/agent/census.h"
#include "faults/agent/checkpoints.h"
#include "faults/agent/event_log.h"
#include "faults/agent/kept.h"
#include "faults/agent/runs.h"

#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>

#define TICK (20 * MILLISECOND)
/* The kernel keeps no high-water mark of /dev/shm, nor of several processes together. */
#define CLOSE_LOOK MILLISECOND

/* The listener is polled before the ledger and served after it, so that a call is never handled
 * ahead of a line that was written before it. */
enum {
    SLOT_LISTENER,
    SLOT_LEDGER,
    SLOT_OUTPUT,
    SLOT_SIGNALS,
    SLOT_LIFELINE,
    SLOT_BARRIER,
    SLOT_SERVER,
    SLOT_FIRST_CLIENT, /* the clients, and then the main processes */
};

/* Reads at most `budget` bytes, so that a flood cannot keep the agent from its other duties.
 * Returns whether more is waiting. */
static bool read_ledger(struct agent *agent, int64_t budget)
{
    struct ledger_tail *ledger = &agent->ledger;
    int64_t size = ledger_tail_size(ledger), before = ledger->reader.offset;
    int64_t limit = size - before > budget ? before + budget : size;
    for (pid_t main;
         !agent->end && ledger_tail_next_batch(ledger, &agent->processes, limit, &main);) {
        if (agent->resumed_at == NEVER && injector_first_fired_at(&agent->injector) != NEVER)
            agent->resumed_at = trial_time();
        checkpoints_note_batch(main);
        thumbnails_end_batch(&ledger->thumbnails, main);
        if (agent->plan.numbers.takes_census)
            census_take(&agent->processes, main, ledger->batches);
        if (stop_at_batch(&agent->stop, &agent->injector, ledger))
            agent->end = END_STOP_AFTER;
        else
            injector_on_batch(&agent->injector, main, barrier_has_client(&agent->barrier, main));
    }
    liveness_note_ledger(&agent->liveness);
    return limit < size;
}

/* A fork shares most of its pages with its server, which is out of sight. */
static bool can_see_memory(const struct agent *agent)
{
    return agent->plan.numbers.start != START_WARM;
}

static void look_for_peaks(struct agent *agent)
{
    shm_sample(&agent->shm);
    if (can_see_memory(agent))
        peak_look(&agent->peaks);
}

static void sample(struct agent *agent)
{
    look_for_peaks(agent);
    cut_off_look(&agent->cut_off, &agent->shm);
    if (!can_see_memory(agent) || !memory_sample_sparingly(&agent->memory, getpid()))
        return;
    series_add(&agent->private_memory, trial_time(), agent->memory.last.anonymous);
    series_add(&agent->shared_memory, trial_time(), agent->memory.last.shared);
}

static void serve_client(struct agent *agent, struct client *client)
{
    char request[128];
    if (!barrier_receive(client, request, sizeof request))
        return;
    if (starts_with(request, "call ")) {
        struct decision decision =
            injector_on_cuda_call(&agent->injector, request + 5, client->pid);
        barrier_answer_at(client, decision.delay == NEVER ? NEVER : trial_time() + decision.delay,
                          (int)-decision.result);
        return;
    }
    read_ledger(agent, INT64_MAX);
    sample(agent);
    const struct process_entry *entry = process_table_find(&agent->processes, client->pid);
    int row = thumbnails_take_row(&agent->ledger.thumbnails, client->pid);
    barrier_answer_at(client, agent->end ? NEVER : entry ? entry->go_ahead_at : 0, row);
}

static void take_signals(struct agent *agent)
{
    /* The first process of a namespace takes no notice of signals from within it. */
    for (struct signalfd_siginfo info; read(agent->signals, &info, sizeof info) > 0;) {
        if (info.ssi_signo != SIGCHLD && (getpid() != 1 || info.ssi_pid == 0))
            agent->end = END_ABANDONED;
    }
}

static bool has_left_nothing(struct agent *agent)
{
    return agent->all_ended && !shm_has_suspects(&agent->shm);
}

static void reap(struct agent *agent)
{
    /* A process that has ended may have named itself main, or reached --stop-after, before. */
    read_ledger(agent, 16 * MIB);
    /* How it went on after that is no part of the trial. With several, it may have been another. */
    if (agent->end && process_table_count_mains(&agent->processes) == 1)
        return;
    agent->all_ended = !process_table_reap(&agent->processes);
    bool command_ends =
        agent->command_ended_at == NEVER && process_table_command_ended(&agent->processes);
    if (command_ends)
        agent->command_ended_at = agent->grace_began_at = trial_time();
    if (command_ends || agent->all_ended)
        read_ledger(agent, INT64_MAX);
    if (!agent->end && has_left_nothing(agent))
        agent->end = END_EXIT;
}

static enum ending reason_to_end(struct agent *agent, int64_t now)
{
    const struct plan_numbers *plan = &agent->plan.numbers;
    if (runs_restart_is_due(agent))
        return END_EXIT;
    if (runs_serve_notice(agent))
        return now < plan->timeout ? END_NONE : END_TIMEOUT;
    if (agent->command_ended_at != NEVER)
        return now - agent->grace_began_at >= plan->grace || has_left_nothing(agent) ? END_EXIT
                                                                                     : END_NONE;
    if (disks_look(&agent->disks))
        return END_DISK_FULL;
    /* The control tells nothing of what comes after its stop. */
    agent->liveness.patience = agent->stop.reached ? 0 : plan->patience;
    if (patience_has_run_out(&agent->serving.patience, &agent->liveness, now))
        return END_STALL;
    /* Only at a sign of life, or a hang that began just before would pass. */
    if (plan->stop_after_time &&
        liveness_is_past(&agent->liveness, agent->stop.time_before + plan->stop_after_time) &&
        stop_at_time(&agent->stop, &agent->injector, &agent->ledger))
        return END_STOP_AFTER;
    if (now < plan->timeout)
        return END_NONE;
    return agent->stop.reached ? END_STOP_AFTER : END_TIMEOUT;
}

static size_t fill_slots(const struct agent *agent, struct pollfd **slots)
{
    size_t count = SLOT_FIRST_CLIENT;
    *slots =
        xrealloc(*slots, count + agent->barrier.count + agent->processes.count, sizeof **slots);
    const int fixed[] = {agent->injector.listener, agent->ledger.notifier, agent->output.pipe,
                         agent->signals,           agent->lifeline,        agent->barrier.listener,
                         agent->serving.link};
    for (size_t i = 0; i < count; i++)
        (*slots)[i] = (struct pollfd){fixed[i], POLLIN, 0};
    for (size_t i = 0; i < agent->barrier.count; i++)
        (*slots)[count++] = (struct pollfd){agent->barrier.clients[i].fd, POLLIN, 0};
    for (size_t i = 0; i < agent->processes.count; i++)
        (*slots)[count++] = (struct pollfd){agent->processes.entries[i].pidfd, POLLIN, 0};
    return count;
}

/* Returns whether the ledger has more to read. */
static bool serve(struct agent *agent, const struct pollfd *slots, size_t count, bool ticked)
{
    size_t clients = agent->barrier.count;
    bool ledger_is_behind = false, someone_ended = slots[SLOT_SIGNALS].revents;
    if (slots[SLOT_BARRIER].revents)
        barrier_accept(&agent->barrier);
    if (ticked || slots[SLOT_LEDGER].revents || slots[SLOT_SERVER].revents)
        ledger_is_behind = read_ledger(agent, MIB);
    if (slots[SLOT_LISTENER].revents & POLLIN)
        injector_on_syscall(&agent->injector);
    else if (slots[SLOT_LISTENER].revents)
        cleanup_close(&agent->injector.listener);
    if (slots[SLOT_SERVER].revents)
        serving_on_message(&agent->serving, &agent->injector, &agent->liveness);
    for (size_t i = 0; i < clients; i++) {
        if (slots[SLOT_FIRST_CLIENT + i].revents)
            serve_client(agent, &agent->barrier.clients[i]);
    }
    if (slots[SLOT_OUTPUT].revents && output_pump(&agent->output))
        liveness_note_output(&agent->liveness);
    for (size_t i = SLOT_FIRST_CLIENT + clients; i < count; i++)
        someone_ended |= slots[i].revents != 0;
    if (someone_ended) {
        take_signals(agent);
        reap(agent);
    }
    if (slots[SLOT_LIFELINE].revents || kept_is_threatened())
        agent->end = END_ABANDONED;
    return ledger_is_behind;
}

/* While the agent is kept from watching, the subject mostly cannot go on either: it waits for the
 * agent to carry out a fault, or both are frozen, as in a paused container or virtual machine. */
static void forgive_absence(struct agent *agent, int64_t duration, int64_t now)
{
    if (duration <= TICK)
        return;
    liveness_forgive(&agent->liveness, duration);
    agent->grace_began_at = lesser(agent->grace_began_at + duration, now);
}

static void watch_run(struct agent *agent)
{
    AUTO_FREE struct pollfd *slots = NULL;
    const struct plan_numbers *plan = &agent->plan.numbers;
    liveness_start(&agent->liveness, &agent->ledger, &agent->processes, plan->stall);
    agent->serving.patience = (struct patience){0};
    for (int64_t now = agent->liveness.at, next_tick = now + TICK, next_release = NEVER;
         !agent->end;) {
        size_t count = fill_slots(agent, &slots);
        int64_t wait = lesser(next_tick, next_release) - trial_time();
        wait = plan->seeks_peaks ? lesser(wait, CLOSE_LOOK) : wait;
        struct timespec timeout = to_timespec(greater(wait, 0));
        int64_t due_back = now + greater(wait, 0);
        ppoll(slots, count, &timeout, NULL);
        now = trial_time();
        forgive_absence(agent, now - due_back, now);
        /* A planned delay or pause is no stall. */
        if (next_release != NEVER)
            liveness_forgive(&agent->liveness, now);
        bool ticked = now >= next_tick;
        if (ticked)
            next_tick = now + TICK;
        if (serve(agent, slots, count, ticked))
            next_tick = now;
        next_release = lesser(holds_release(&agent->injector.holds, agent->injector.listener),
                              barrier_release(&agent->barrier));
        /* What is left after the command has all of its grace to end in, or a pause would leak. */
        if (agent->command_ended_at != NEVER)
            pauses_end(&agent->injector.pauses);
        next_release = lesser(next_release, pauses_advance(&agent->injector.pauses));
        if (ticked && !agent->end) {
            sample(agent);
            if (plan->reports_load)
                load_report(&agent->load, now);
            agent->end = reason_to_end(agent, now);
        } else if (plan->seeks_peaks) {
            look_for_peaks(agent);
        }
    }
    pauses_end(&agent->injector.pauses);
}

int watch_subject(struct agent *agent, struct error *err)
{
    const struct plan_numbers *plan = &agent->plan.numbers;
    agent->resumed_at = NEVER;
    thumbnails_start(&agent->ledger.thumbnails, &agent->plan.thumbnails);
    agent->memory.pause_per_cost = plan->timed ? 20 : 100;
    agent->peaks.pause_per_cost = plan->seeks_peaks ? 15 : 200;
    /* What goes by the ledger cannot wait a tick for its first line. */
    if (agent->injector.faults.count > 0 || plan->notes_opens || plan->notes_saves ||
        plan->takes_census)
        ledger_tail_watch(&agent->ledger);
    for (watch_run(agent); agent->end == END_EXIT && runs_restart_is_due(agent); watch_run(agent)) {
        runs_kill();
        /* Lines that were still on their way set nothing off. */
        for (pid_t main;
             ledger_tail_next_batch(&agent->ledger, &agent->processes, INT64_MAX, &main);)
            continue;
        if (runs_restart(agent, err) < 0)
            return -1;
    }
    return 0;
}
