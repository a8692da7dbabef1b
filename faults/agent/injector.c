#include "faults/agent/injector.h"

#include "base/files.h"
#include "base/random.h"
#include "faults/agent/checkpoints.h"
#include "faults/agent/destroy.h"
#include "faults/agent/event_log.h"
#include "faults/agent/fetch_log.h"
#include "faults/agent/reads.h"
#include "faults/agent/signals.h"
#include "faults/agent/trap.h"

#include <xxhash.h>

#define FOR_EACH_TRIGGER(injector)                       \
    for (struct trigger *trigger = (injector)->triggers; \
         trigger < (injector)->triggers + (injector)->faults.count; trigger++)

int injector_start(struct injector *injector, struct error *err)
{
    const struct plan *plan = injector->plan;
    if (faults_parse(&plan->faults, &injector->faults, err) < 0)
        return -1;
    injector->triggers = xcalloc(injector->faults.count + 1, sizeof(struct trigger));
    for (size_t i = 0; i < injector->faults.count; i++) {
        /* By its spec and not its place, so that it draws the same when others are taken away. */
        const char *spec = plan->faults.items[i];
        uint64_t seed =
            random_derive((uint64_t)plan->numbers.seed, XXH3_64bits(spec, strlen(spec)));
        injector->triggers[i] = (struct trigger){
            .fault = &injector->faults.items[i], .index = i, .seed = seed, .roots = &plan->roots};
        if (injector->faults.items[i].action == ACTION_REPLACE)
            injector->triggers[i].objects = json_object();
    }
    return faults_need(&injector->faults) & NEEDS_PTRACE ? reads_check_support(err) : 0;
}

static bool matches_rank(const struct injector *injector, const struct fault *fault, pid_t pid)
{
    return fault->rank == FAULT_ANY_RANK || process_table_rank(injector->table, pid) == fault->rank;
}

bool injector_matches_caller(const struct injector *injector, const struct fault *fault,
                             pid_t thread)
{
    if (fault->who == WHO_COMMAND && fault->point != POINT_CHECKPOINT)
        return proc_thread_group(thread) == injector->table->entries[0].pid;
    bool by_role = fault->who == WHO_MAIN || fault->who == WHO_WORKER;
    if (!by_role && fault->rank == FAULT_ANY_RANK)
        return true;
    pid_t pid = proc_thread_group(thread);
    enum role wanted = fault->who == WHO_MAIN ? ROLE_MAIN : ROLE_WORKER;
    return (!by_role || process_table_role(injector->table, pid) == wanted) &&
           matches_rank(injector, fault, pid);
}

/* Or on another of the trial's own files beside it. */
static bool is_on_ledger(const struct injector *injector, struct call *call)
{
    return points[call->point].has_path && path_is_within(call_path(call), injector->directory);
}

/* A call on which the action could do nothing does not count towards when=. */
static bool matches_call(const struct injector *injector, const struct trigger *trigger,
                         struct call *call)
{
    const struct fault *fault = trigger->fault;
    if (!call_is_at(call, fault->point) || !trigger_is_open(trigger, injector->batches) ||
        (*fault->path && !fault_matches_path(fault, call_path(call))))
        return false;
    /* The ledger is hardly ever read, so a read's path is not looked up until it is chosen. */
    if (call->point != POINT_READ && is_on_ledger(injector, call))
        return false;
    if ((call->point == POINT_CHECKPOINT && !checkpoints_is_saving(call)) ||
        !injector_matches_caller(injector, fault, call->thread))
        return false;
    switch (fault->action) {
    case ACTION_SHORT:
    case ACTION_FLIP:
        return reads_can_spoil(call, fault);
    case ACTION_INTERLEAVE:
        return reads_uses_shared_offset(call);
    case ACTION_UNLINK:
    case ACTION_TRUNCATE:
        return destroy_is_possible(injector->plan, fault, call_path(call));
    default:
        return true;
    }
}

static bool is_chosen(const struct injector *injector, struct trigger *trigger, const char *path,
                      uint64_t *draw)
{
    return trigger_count(trigger, path, draw) && injector->plan->numbers.armed;
}

static bool signal_chosen(struct injector *injector, const struct fault *fault, pid_t main,
                          uint64_t draw)
{
    AUTO_PROCESSES struct processes victims = signals_choose(injector->table, fault, main, draw);
    pauses_make_way(&injector->pauses, &victims, (int)fault->value);
    if (fault->point == POINT_BATCH)
        return signals_send_at_batch(injector->table, &victims, main, (int)fault->value);
    return signals_send_to_each(injector->table, &victims, (int)fault->value);
}

/* The actions that mean the same at every point. Of two forced results the first stands. */
static bool act(struct injector *injector, const struct fault *fault, pid_t thread,
                struct decision *decision)
{
    switch (fault->action) {
    case ACTION_ERROR:
    case ACTION_RETVAL:
        if (decision->forced)
            return false;
        decision->forced = true;
        decision->result = fault->action == ACTION_ERROR ? -fault->value : fault->value;
        return true;
    case ACTION_DELAY:
        if (decision->delay != NEVER)
            decision->delay += fault->value;
        return true;
    case ACTION_STALL:
        decision->delay = NEVER;
        return true;
    case ACTION_SIGNAL:
        if (fault->point == POINT_CHECKPOINT && fault->who >= WHO_ALL)
            return signal_chosen(injector, fault, 0, 0);
        struct process caller = {.pid = proc_thread_group(thread)};
        pauses_make_way(&injector->pauses, &(struct processes){&caller, 1}, (int)fault->value);
        return signals_send(injector->table, caller.pid, (int)fault->value);
    case ACTION_FILL_SHM:
        return shm_fill(injector->shm);
    default:
        return false;
    }
}

/* Only for the actions that a main process cannot defend itself against: asking is slow. */
static void note_victim(const struct injector *injector, struct trigger *trigger, pid_t thread)
{
    if (trigger->fault->action != ACTION_STALL && trigger->fault->action != ACTION_SIGNAL)
        return;
    enum role role = process_table_role(injector->table, proc_thread_group(thread));
    trigger->hit_main |= role == ROLE_MAIN || role == ROLE_LAUNCHER;
}

static void note_fired(const struct injector *injector, struct trigger *trigger)
{
    if (trigger->fault->action == ACTION_SIGNAL && !trigger->fired)
        trigger->victim = injector->table->last_signalled;
    trigger_note_fired(trigger);
}

bool injector_act_on_caller(struct injector *injector, struct trigger *trigger, pid_t pid)
{
    note_victim(injector, trigger, pid);
    if (!act(injector, trigger->fault, pid, &(struct decision){0}))
        return false;
    if (trigger->fault->action == ACTION_SIGNAL && !trigger->fired)
        trigger->victim = pid;
    return true;
}

struct spoiling {
    struct trigger *trigger; /* may be NULL */
    uint64_t draw;
};

/* `forcing` is the fault that has forced the call's result, or NULL. */
static void answer_call(struct injector *injector, struct call *call, struct decision *decision,
                        struct spoiling spoiling, const struct trigger *forcing)
{
    struct fetch fetch = {.fault = forcing ? (int32_t)forcing->index : -1};
    bool is_noted = injector->plan->numbers.notes_reads && call->point == POINT_READ &&
                    reads_locate(call, &fetch.asked);
    /* Once it is answered, its descriptor may be another file's. */
    const char *path = is_noted ? call_path(call) : NULL;
    struct byte_span flipped = {0};
    fetch.spoiled = fetch.asked;
    if (spoiling.trigger && !decision->forced && !decision->delay &&
        reads_spoil(injector->listener, call, spoiling.trigger->fault, spoiling.draw, &flipped)) {
        trigger_note_fired(spoiling.trigger);
        fetch.fault = (int32_t)spoiling.trigger->index;
        fetch.spoiled =
            (struct byte_span){fetch.asked.from + flipped.from, fetch.asked.from + flipped.to};
    } else {
        holds_submit(&injector->holds, injector->listener, call, decision);
    }
    if (is_noted)
        fetch_log_add(path, fetch);
}

void injector_on_syscall(struct injector *injector)
{
    static struct call call;
    if (!trap_receive(injector->listener, &call))
        return;
    struct decision decision = {0};
    struct spoiling spoiling = {0};
    const struct trigger *forcing = NULL;
    FOR_EACH_TRIGGER (injector) {
        const struct fault *fault = trigger->fault;
        uint64_t draw;
        if (!matches_call(injector, trigger, &call) ||
            !is_chosen(injector, trigger, fault->probability < 1 ? call_path(&call) : "", &draw) ||
            is_on_ledger(injector, &call))
            continue;
        /* Its thread may have died meanwhile, and its number may be another's by now. */
        if (!trap_is_waiting(injector->listener, call.id))
            return;
        note_victim(injector, trigger, call.thread);
        if (points[call.point].has_path && path_is_within(call_path(&call), SHM_DIR))
            strings_add(&injector->struck_shm, call_path(&call));
        if (trigger->fired == 0)
            trigger->hit_linker = call_is_from_linker(&call);
        if (fault->action == ACTION_SHORT || fault->action == ACTION_FLIP) {
            spoiling = (struct spoiling){trigger, draw};
        } else if (fault->action == ACTION_INTERLEAVE) {
            if (holds_may_interleave(&injector->holds, trigger))
                decision.interleaving = trigger;
        } else if (fault->action == ACTION_UNLINK || fault->action == ACTION_TRUNCATE
                       ? destroy_file(injector->plan, fault, call_path(&call))
                       : act(injector, fault, call.thread, &decision)) {
            note_fired(injector, trigger);
            forcing = decision.forced && !forcing ? trigger : forcing;
        }
    }
    answer_call(injector, &call, &decision, spoiling, forcing);
}

/* Returns whether it has fired by now. */
static bool act_at_batch(struct injector *injector, struct trigger *trigger, pid_t main,
                         uint64_t draw, struct decision *decision)
{
    const struct fault *fault = trigger->fault;
    if (fault->action == ACTION_PAUSE) {
        pauses_plan(&injector->pauses, injector->table, trigger, main,
                    (uint64_t)injector->plan->numbers.seed);
        return false;
    }
    if (fault->action == ACTION_SIGNAL)
        return signal_chosen(injector, fault, main, draw);
    if (fault->action == ACTION_UNLINK || fault->action == ACTION_TRUNCATE)
        return destroy_matching(injector->plan, fault);
    return act(injector, fault, main, decision);
}

void injector_on_batch(struct injector *injector, pid_t main, bool awaits_go_ahead)
{
    struct process_entry *entry = process_table_find(injector->table, main);
    struct decision decision = {0};
    pauses_note_batch(&injector->pauses);
    FOR_EACH_TRIGGER (injector) {
        const struct fault *fault = trigger->fault;
        bool needs_go_ahead = actions[fault->action].needs & NEEDS_GO_AHEAD;
        uint64_t draw;
        if (fault->point == POINT_BATCH && trigger_is_open(trigger, injector->batches) &&
            (awaits_go_ahead || !needs_go_ahead) && matches_rank(injector, fault, main) &&
            is_chosen(injector, trigger, "", &draw) &&
            act_at_batch(injector, trigger, main, draw, &decision)) {
            trigger->asynchronous |= !awaits_go_ahead;
            trigger->hit_main |= fault->action == ACTION_STALL ||
                                 (fault->action == ACTION_SIGNAL && fault->who != WHO_WORKER &&
                                  entry && entry->planned_signals);
            note_fired(injector, trigger);
        }
    }
    /* Before the go-ahead, so that a pause which is due at once comes first. */
    pauses_advance(&injector->pauses);
    injector->batches++;
    if (entry && decision.delay)
        entry->go_ahead_at = decision.delay == NEVER ? NEVER : trial_time() + decision.delay;
}

struct decision injector_on_cuda_call(struct injector *injector, const char *name, pid_t pid)
{
    struct decision decision = {0};
    FOR_EACH_TRIGGER (injector) {
        const struct fault *fault = trigger->fault;
        uint64_t draw;
        if (!point_is_cuda(fault->point) || strcmp(points[fault->point].name, name) != 0 ||
            !trigger_is_open(trigger, injector->batches) ||
            !injector_matches_caller(injector, fault, pid) ||
            !is_chosen(injector, trigger, "", &draw))
            continue;
        note_victim(injector, trigger, pid);
        if (act(injector, fault, pid, &decision))
            trigger_note_fired(trigger);
    }
    return decision;
}

int64_t injector_first_fired_at(const struct injector *injector)
{
    int64_t first = NEVER;
    FOR_EACH_TRIGGER (injector) {
        if (trigger->fired && trigger->first_at < first)
            first = trigger->first_at;
    }
    return first;
}

bool injector_review(struct injector *injector, int64_t first_batch_line)
{
    bool any = false;
    FOR_EACH_TRIGGER (injector)
        any |= trigger_review(trigger, first_batch_line);
    return any;
}

json_t *injector_json(const struct injector *injector)
{
    json_t *array = json_array();
    FOR_EACH_TRIGGER (injector)
        json_array_append_new(array, trigger_json(trigger));
    return array;
}
