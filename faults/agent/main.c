/* The agent: runs inside the sandbox, starts the subject, injects the faults and writes the
 * history. It is static, so that it runs in any image, and it judges nothing. Usage: agent
 * DIRECTORY */
#include "base/files.h"
#include "base/machine.h"
#include "base/numbers.h"
#include "faults/agent/access_log.h"
#include "faults/agent/checkpoints.h"
#include "faults/agent/destroy.h"
#include "faults/agent/event_log.h"
#include "faults/agent/fetch_log.h"
#include "faults/agent/guard.h"
#include "faults/agent/kept.h"
#include "faults/agent/mirror.h"
#include "faults/agent/mounter.h"
#include "faults/agent/runs.h"
#include "faults/agent/stacks.h"
#include "faults/agent/subject.h"
#include "faults/agent/verify.h"
#include "faults/agent/waits.h"
#include "faults/agent/warm.h"
#include "faults/agent/watch.h"
#include "faults/agent/wind_down.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>

enum {
    LISTED_LEAKS_MAX = 100
};

static int hold_lifeline(struct agent *agent, const char *directory, struct error *err)
{
    AUTO_FREE char *path = xformat("%s/" LIFELINE_FILE, directory);
    agent->lifeline = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    /* poll reports only a writer that leaves after the open; one that left before reads as EOF. */
    char byte;
    if (agent->lifeline < 0 || read(agent->lifeline, &byte, 1) >= 0)
        return error_set(err, ERROR_SYSTEM, "the agent cannot reach loaderlab through %s", path);
    return 0;
}

static int take_over_signals(struct agent *agent, struct error *err)
{
    static const int numbers[] = {SIGCHLD, SIGINT, SIGTERM, SIGHUP};
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < ARRAY_LENGTH(numbers); i++)
        sigaddset(&set, numbers[i]);
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &set, NULL);
    agent->signals = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
    /* Orphans come to us even where we are not the first process. */
    if (agent->signals < 0 || prctl(PR_SET_CHILD_SUBREAPER, 1) < 0)
        return error_errno(err, ERROR_SYSTEM, "the agent cannot watch its children");
    return 0;
}

/* The plan holds the environment, so its file goes at once. */
static int take_plan(struct plan *plan, const char *directory, struct error *err)
{
    AUTO_FREE char *path = xformat("%s/" PLAN_FILE, directory);
    int result = plan_read(path, plan, err);
    unlink(path);
    return result;
}

static int settle_in(const struct plan *plan, struct error *err)
{
    guard_start(plan);
    if (plan->mirror.count)
        call_set_mirror(plan->mirror.items[0]);
    if (plan->directory.count && chdir(plan->directory.items[0]) < 0)
        return error_errno(err, ERROR_SYSTEM, "cannot start in %s", plan->directory.items[0]);
    return 0;
}

static int start(struct agent *agent, const char *directory, struct error *err)
{
    AUTO_FREE char *output_path = xformat("%s/" OUTPUT_FILE, directory);
    agent->load.idle_path = xformat("%s/" IDLE_FILE, directory);
    struct injector *injector = &agent->injector;
    *injector = (struct injector){.plan = &agent->plan,
                                  .table = &agent->processes,
                                  .shm = &agent->shm,
                                  .directory = directory};
    if (hold_lifeline(agent, directory, err) < 0 || settle_in(&agent->plan, err) < 0 ||
        limits_verify(&agent->plan.numbers.limits, err) < 0 || injector_start(injector, err) < 0)
        return -1;
    subject_prepare_environment(&agent->plan);
    shm_start(&agent->shm, &agent->plan);
    if (destroy_check(&agent->plan, &agent->shm, &injector->faults, err) < 0 ||
        take_over_signals(agent, err) < 0 ||
        ledger_tail_open(&agent->ledger, path_below(directory, LEDGER_FILE), err) < 0)
        return -1;
    putenv(xformat(STACKS_VARIABLE "=%s/" STACKS_FILE, directory));
    disks_start(&agent->disks, &agent->plan, agent->ledger.reader.fd);
    checkpoints_start(&agent->ledger, &agent->processes, directory);
    if ((agent->its_output = output_open(&agent->output, output_path, err)) < 0)
        return -1;
    peak_start(&agent->peaks);
    trial_clock_start();
    if (serving_start(&agent->serving, injector, err) < 0 || runs_start(agent, err) < 0)
        return -1;
    if (agent->plan.numbers.notes_opens && injector->listener >= 0)
        access_log_open(directory);
    if (agent->plan.numbers.notes_reads || agent->plan.numbers.serve_port)
        fetch_log_open(directory);
    return 0;
}

static json_t *first_few(const struct strings *list)
{
    struct strings few = {list->items,
                          list->count < LISTED_LEAKS_MAX ? list->count : LISTED_LEAKS_MAX};
    return json_texts(&few);
}

/* `obeyed` is false if it had to be ended by force. */
static void report_leaks(struct agent *agent, bool obeyed)
{
    AUTO_PROCESSES struct processes left = processes_of_tree(getpid());
    AUTO_STRINGS struct strings processes = {0}, shm = {0}, of_openmp = {0}, ignored = {0};
    for (size_t i = 0; i < left.count; i++) {
        char line[160];
        process_command_line(left.items[i].pid, line, sizeof line);
        strings_add(&processes, *line ? line : left.items[i].name);
    }
    shm_list_leftovers(&agent->shm, &shm, &of_openmp);
    /* What was on its way between processes when the request to end came is no leak. */
    stop_keeps_shm(&agent->stop, &agent->shm);
    struct strings *leaked = agent->end == END_STOP_AFTER ? &agent->stop.shm : &shm;
    cut_off_set_aside(&agent->cut_off, &agent->injector, leaked, &ignored);
    strings_extend(&ignored, &of_openmp);
    if (processes.count || leaked->count || ignored.count)
        event_log_add("leak", json_pack("{so so so sb}", "processes", first_few(&processes), "shm",
                                        first_few(leaked), "ignored", first_few(&ignored), "forced",
                                        !obeyed));
}

static json_t *json_time(int64_t time)
{
    return time == NEVER ? json_null() : json_real(to_seconds(time));
}

static json_t *totals(const struct agent *agent)
{
    const struct ledger_tail *ledger = &agent->ledger;
    const struct {
        const char *name;
        json_t *value;
    } members[] = {
        {"reason", json_string(ending_names[agent->end])},
        {"ended_at",
         json_time(agent->command_ended_at == NEVER ? trial_time() : agent->command_ended_at)},
        {"faults", injector_json(&agent->injector)},
        {"resumed_at", json_time(agent->resumed_at)},
        {"ledger_bytes", json_integer(ledger->reader.offset)},
        {"ledger_lines", json_integer(trial_lines())},
        {"longest_gap",
         json_time(greater(ledger->longest_gap, ledger_tail_silence(ledger, trial_time())))},
        {"reached_stop", json_boolean(agent->stop.reached)},
        {"judged_lines", json_integer(agent->stop.judged_lines)},
        {"ids_at_stop", json_integer((json_int_t)agent->stop.ids)},
        {"disk_was_full", json_boolean(agent->disks.was_full)},
        {"trickled", json_boolean(liveness_has_trickled(&agent->liveness, trial_time()))},
        {"private_memory", series_json(&agent->private_memory, true)},
        {"shared_memory", series_json(&agent->shared_memory, true)},
        {"first_line_at", json_time(ledger->first_line_at)},
        {"last_line_at", json_time(ledger->last_line_at)},
        {"first_batch_at", json_time(ledger->first_batch_at)},
        {"batches", json_integer(ledger->batches)},
        {"batch_times", series_json(&ledger->batch_times, false)},
        {"batch_latency", histogram_json(&ledger->latencies)},
        {"stall", json_time(agent->plan.numbers.stall)},
        {"waiting", json_boolean(ledger_tail_is_waiting(ledger, &agent->processes))},
        {"shm_peak", json_integer(agent->shm.peak)},
        {"shm_usage", series_json(&agent->shm.usage, true)},
    };
    json_t *object = json_object();
    for (size_t i = 0; i < ARRAY_LENGTH(members); i++)
        json_object_set_new(object, members[i].name, members[i].value);
    return object;
}

/* Once every process has been reaped. */
static void add_usage(struct agent *agent, json_t *end)
{
    struct memory *peak = &agent->memory.peak;
    peak_finish(&agent->peaks);
    if (agent->plan.numbers.start != START_WARM)
        peak_merge(&agent->peaks, peak);
    json_object_set_new(end, "memory_peak", json_integer(peak->without_files));
    json_object_set_new(end, "private_peak", json_integer(peak->anonymous));
    json_object_set_new(end, "shared_peak", json_integer(peak->shared));
    json_object_set_new(end, "cpu_s", json_time(cpu_time_used(RUSAGE_CHILDREN)));
}

static void finish(struct agent *agent)
{
    /* The server then answers by itself, so a subject that is asked to end can finish its reads. */
    cleanup_close(&agent->serving.link);
    shm_sample(&agent->shm);
    disks_look(&agent->disks);
    access_log_close();
    fetch_log_close();
    if (agent->end != END_STOP_AFTER)
        injector_review(&agent->injector, agent->ledger.first_batch_line);
    if (agent->plan.numbers.limits.memory && limits_saw_oom_kill())
        event_log_add("oom", NULL);
    json_t *end = totals(agent);
    /* What it prints once we disturb it would mislead, and report_leaks reads the rest. */
    bool has_said_all =
        agent->end == END_STALL || agent->end == END_STOP_AFTER || agent->end == END_EXIT;
    if (has_said_all)
        output_finish(&agent->output);
    if (agent->end == END_STALL) {
        waits_report(&agent->processes, &agent->ledger);
        stacks_report(&agent->injector);
    }
    if (agent->end == END_EXIT || agent->end == END_STOP_AFTER)
        report_leaks(agent, agent->end == END_EXIT || wind_down(agent));
    process_table_kill();
    if (agent->plan.mirror.count)
        json_object_set_new(
            end, "ledger_bytes",
            json_integer(mirror_correct_ledger(agent->plan.mirror.items[0], agent->ledger.path,
                                               agent->ledger.reader.offset)));
    add_usage(agent, end);
    if (!has_said_all)
        output_finish(&agent->output);
    event_log_add("end", end);
}

static void refuse(const struct error *err)
{
    event_log_add("refused",
                  json_pack("{si so}", "kind", err->kind, "reason", json_text(err->message)));
}

int main(int argc, char **argv)
{
    static struct agent agent;
    struct error err;
    if (argc == 2 && strcmp(argv[1], AGENT_CLEAR_LITTER) == 0) {
        directory_remove(SANDBOX_LITTER_DIR);
        return 0;
    }
    AUTO_FREE char *history = xformat("%s/" HISTORY_FILE, argc == 2 ? argv[1] : "");
    /* A history that has no start tells the host to try another route. */
    if (argc != 2 || take_plan(&agent.plan, argv[1], &err) < 0 ||
        (agent.plan.numbers.start == START_WARM && warm_nest(&err) < 0) ||
        mounter_run(&agent.plan, &err) < 0 || event_log_open(history, &err) < 0) {
        fprintf(stderr, "%s\n", argc == 2 ? err.message : "the agent is run by 'loaderlab run'");
        return ERROR_SYSTEM;
    }
    event_log_add("start", json_pack("{sb}", "warm", agent.plan.numbers.start == START_WARM));
    if (start(&agent, argv[1], &err) < 0) {
        refuse(&err);
        return 0;
    }
    if (agent.plan.numbers.start == START_SERVER) {
        warm_await_server(WARM_PID, agent.lifeline);
        return 0;
    }
    if (watch_subject(&agent, &err) < 0) {
        refuse(&err);
        return 0;
    }
    finish(&agent);
    if (kept_check(&err) < 0)
        refuse(&err);
    return 0;
}
