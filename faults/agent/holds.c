#include "faults/agent/holds.h"

#include "faults/agent/event_log.h"
#include "faults/agent/reads.h"
#include "faults/agent/trap.h"

/* Nothing tells of a moved offset, so it is polled. A loader whose readers share no offset would
 * wait at every read, so after a few in vain the fault gives up. */
#define INTERLEAVE_POLL (MILLISECOND / 2)
#define INTERLEAVE_PATIENCE SECOND
enum {
    LONELY_HOLDS_MAX = 2
};

struct hold {
    uint64_t id;
    int64_t until;
    struct decision decision;
    pid_t thread;
    int fd;
    int64_t offset;
};

static void carry_out(int listener, uint64_t id, const struct decision *decision)
{
    if (decision->forced)
        trap_answer(listener, id, decision->result);
    else
        trap_let_run(listener, id);
}

void holds_submit(struct holds *holds, int listener, const struct call *call,
                  const struct decision *decision)
{
    if (decision->delay == 0 && !decision->interleaving) {
        carry_out(listener, call->id, decision);
        return;
    }
    struct hold hold = {.id = call->id,
                        .until = decision->delay == NEVER ? NEVER : trial_time() + decision->delay,
                        .decision = *decision,
                        .thread = call->thread,
                        .fd = (int)call->arguments[0]};
    if (hold.until == NEVER) {
        hold.decision.interleaving = NULL;
    } else if (decision->interleaving) {
        hold.until += INTERLEAVE_PATIENCE;
        hold.offset = reads_offset(hold.thread, hold.fd);
    }
    holds->items = xrealloc(holds->items, holds->count + 1, sizeof hold);
    holds->items[holds->count++] = hold;
}

static bool is_due(const struct hold *hold, int64_t now)
{
    struct trigger *trigger = hold->decision.interleaving;
    if (!trigger)
        return now >= hold->until;
    int64_t offset = reads_offset(hold->thread, hold->fd);
    if (offset >= 0 && offset != hold->offset) {
        trigger->lonely_holds = 0;
        trigger_note_fired(trigger);
        return true;
    }
    trigger->lonely_holds += now >= hold->until;
    return now >= hold->until;
}

int64_t holds_release(struct holds *holds, int listener)
{
    int64_t next = NEVER, now = holds->count ? trial_time() : 0;
    size_t kept = 0;
    for (size_t i = 0; i < holds->count; i++) {
        const struct hold *hold = &holds->items[i];
        if (!trap_is_waiting(listener, hold->id))
            continue;
        if (is_due(hold, now)) {
            carry_out(listener, hold->id, &hold->decision);
            continue;
        }
        int64_t wake = hold->decision.interleaving ? now + INTERLEAVE_POLL : hold->until;
        next = wake < next ? wake : next;
        holds->items[kept++] = *hold;
    }
    holds->count = kept;
    return next;
}

static const struct hold *find(const struct holds *holds, pid_t thread)
{
    for (size_t i = 0; i < holds->count; i++) {
        if (holds->items[i].thread == thread)
            return &holds->items[i];
    }
    return NULL;
}

bool holds_has(const struct holds *holds, pid_t thread)
{
    return find(holds, thread);
}

void holds_interrupt(const struct holds *holds, int listener, pid_t thread)
{
    const struct hold *hold = find(holds, thread);
    if (hold)
        trap_answer(listener, hold->id, -EINTR);
}

/* One at a time, or every reader would wait for another. */
bool holds_may_interleave(const struct holds *holds, const struct trigger *trigger)
{
    for (size_t i = 0; i < holds->count; i++) {
        if (holds->items[i].decision.interleaving)
            return false;
    }
    return trigger->lonely_holds < LONELY_HOLDS_MAX;
}
