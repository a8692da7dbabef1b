#include "lab/judge/waiting.h"

#include <inttypes.h>
#include <string.h>

enum {
    MOST_NAMED = 4
};

static bool is_main(const struct python_stack *stack)
{
    return strcmp(stack->role, "main") == 0;
}

static bool is_in_collective(const struct python_stack *stack)
{
    return strstr(stack->text, "/distributed_c10d.py") ||
           strstr(stack->text, "_engine_run_backward") ||
           strstr(stack->text, "/parallel/distributed.py");
}

static bool waits_for_batch(const struct history *history, int64_t rank)
{
    for (size_t i = 0; i < history->stack_count; i++) {
        const struct python_stack *stack = &history->stacks[i];
        if (is_main(stack) && stack->rank == rank && strstr(stack->text, " in _next_data\n"))
            return true;
    }
    return false;
}

static bool rank_is_in_collective(const struct history *history, int64_t rank)
{
    for (size_t i = 0; i < history->stack_count; i++) {
        const struct python_stack *stack = &history->stacks[i];
        if (is_main(stack) && stack->rank == rank && is_in_collective(stack))
            return true;
    }
    return false;
}

static void add_ranks(const struct history *history, struct text *text)
{
    size_t waiting = 0, named = 0;
    for (size_t i = 0; i < history->rank_count; i++)
        waiting += rank_is_in_collective(history, history->ranks[i].rank);
    for (size_t i = 0; waiting && i < history->rank_count && named < MOST_NAMED; i++) {
        if (!rank_is_in_collective(history, history->ranks[i].rank))
            text_addf(text, "%s rank %" PRId64,
                      named++ ? " and" : "; the other ranks waited in a collective for",
                      history->ranks[i].rank);
    }
}

/* One that is not in the middle of a batch has nothing to give. */
static void add_workers(const struct history *history, struct text *text)
{
    size_t named = 0;
    for (size_t i = 0; i < history->stack_count && named < MOST_NAMED; i++) {
        const struct python_stack *stack = &history->stacks[i];
        if (stack->worker < 0 || !strstr(stack->text, " in fetch\n") ||
            !waits_for_batch(history, stack->rank))
            continue;
        text_addf(text, "%s worker %" PRId64, named++ ? " and" : "; the loader waited for",
                  stack->worker);
        if (history->rank_count > 1)
            text_addf(text, " of rank %" PRId64, stack->rank);
    }
}

void waiting_describe(const struct history *history, struct text *text)
{
    add_ranks(history, text);
    add_workers(history, text);
}
