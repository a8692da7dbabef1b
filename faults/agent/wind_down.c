#include "faults/agent/wind_down.h"

#include "faults/agent/event_log.h"
#include "observe/roles.h"

#include <poll.h>
#include <signal.h>
#include <sys/wait.h>

enum {
    LOOK_MS = 5
};

/* A shell that gets SIGINT may go on to its next command, so it gets SIGTERM, and the request goes
 * to its foreground children: those in the background ignore SIGINT. */
static void ask(const struct processes *tree, const struct process *process, int number)
{
    bool is_shell = process_is_shell(process);
    kill(process->pid, is_shell ? SIGTERM : number);
    for (const struct process *child = tree->items; is_shell && child < tree->items + tree->count;
         child++) {
        if (child->parent == process->pid && !thread_has_signal(child->pid, "SigIgn:", SIGINT))
            ask(tree, child, number);
    }
}

/* Main processes that nobody is above any more, the command among them. */
static bool is_at_top(const struct agent *agent, const struct process *process)
{
    return process->parent == getpid() && process_table_find(&agent->processes, process->pid);
}

static void serve(struct agent *agent)
{
    struct pollfd slots[] = {{agent->injector.listener, POLLIN, 0},
                             {agent->output.pipe, POLLIN, 0}};
    poll(slots, ARRAY_LENGTH(slots), LOOK_MS);
    for (int calls = 0; calls < 1000 && slots[0].revents & POLLIN; calls++) {
        injector_on_syscall(&agent->injector);
        poll(slots, 1, 0);
    }
    if (slots[0].revents & POLLHUP)
        cleanup_close(&agent->injector.listener);
    output_drop(&agent->output);
    holds_release(&agent->injector.holds, agent->injector.listener);
    barrier_accept(&agent->barrier);
    for (size_t i = 0; i < agent->barrier.count; i++) {
        char request[128];
        struct client *client = &agent->barrier.clients[i];
        if (barrier_receive(client, request, sizeof request) || client->answer_at)
            barrier_answer_at(client, 0, 0);
    }
    barrier_release(&agent->barrier);
}

static bool has_children(void)
{
    pid_t reaped;
    while ((reaped = waitpid(-1, NULL, WNOHANG | __WALL)) > 0)
        continue;
    return reaped == 0;
}

static bool is_abandoned(const struct agent *agent)
{
    return poll(&(struct pollfd){agent->lifeline, POLLIN, 0}, 1, 0) > 0;
}

static bool has_top(const struct agent *agent)
{
    AUTO_PROCESSES struct processes tree = processes_of_tree(getpid());
    for (size_t i = 0; i < tree.count; i++) {
        if (is_at_top(agent, &tree.items[i]))
            return true;
    }
    return false;
}

/* Returns whether they all ended within the grace. */
static bool end_top(struct agent *agent, int number)
{
    AUTO_PROCESSES struct processes tree = processes_of_tree(getpid());
    for (size_t i = 0; i < tree.count; i++) {
        if (is_at_top(agent, &tree.items[i]))
            ask(&tree, &tree.items[i], number);
    }
    for (int64_t deadline = trial_time() + agent->plan.numbers.grace;
         has_top(agent) && trial_time() < deadline && !is_abandoned(agent);)
        serve(agent);
    return !has_top(agent);
}

bool wind_down(struct agent *agent)
{
    agent->plan.numbers.armed = false;
    AUTO_PROCESSES struct processes tree = processes_of_tree(getpid());
    /* One process that holds no shared memory has nothing to leave. */
    bool is_bare = tree.count == 1 && is_at_top(agent, tree.items) &&
                   !stop_keeps_shm(&agent->stop, &agent->shm);
    bool obeyed = end_top(agent, is_bare ? SIGKILL : SIGINT);
    if (!obeyed)
        end_top(agent, SIGTERM);
    for (int64_t deadline = trial_time() + agent->plan.numbers.grace;
         has_children() && trial_time() < deadline && !is_abandoned(agent);)
        serve(agent);
    return obeyed;
}
