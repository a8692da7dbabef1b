#include "lab/run/execution.h"

#include "base/clock.h"
#include "base/files.h"
#include "base/numbers.h"
#include "faults/sandbox/data_server.h"
#include "faults/thumbnails.h"
#include "lab/run/hooks.h"
#include "lab/run/reading.h"
#include "lab/run/warm.h"

/* What fill-shm fills when the trial names no size: an ample /dev/shm is half of all memory. */
#define FILLABLE_SHM GIB
#define CENSUS_INSPECTIONS (INSPECTION_BIT(INSPECT_GROWTH) | INSPECTION_BIT(INSPECT_PILE_UP))

static struct plan_numbers numbers_for(const struct spec *spec, const struct faults *faults,
                                       const struct purpose *purpose)
{
    const struct history *control = purpose->control ? &purpose->control->launch.history : NULL;
    bool is_damaged = !purpose->is_control && spec->damage.count;
    struct plan_numbers numbers = {
        .armed = !purpose->is_control || purpose->counts,
        .timed = spec->measures_costs && !purpose->goes_further,
        .seeks_peaks = spec->measures_costs || spec->seeks_peaks,
        .notes_opens = purpose->notes_opens || is_damaged || spec->is_first_run,
        .notes_reads = spec->check && faults_forge_reads(faults),
        .notes_saves = spec->restarts || spec->is_first_run ||
                       faults_points(faults) & POINT_BIT(POINT_CHECKPOINT),
        .takes_census = spec->is_first_run || spec->inspections & CENSUS_INSPECTIONS,
        .notes_looks = purpose->notes_looks || is_damaged,
        .runs_on = purpose->goes_further || is_damaged,
        .knows_ids = control && control->reached_stop,
        .control_ids = control ? control->ids_at_stop : 0,
        .heritage = spec->heritage,
        .seed = spec->seed,
        .stop_after_batches = spec->stop_after.batches,
        .stop_after_time = spec->stop_after.time,
        .stall = spec->stall,
        .grace = spec->grace,
        .timeout = spec->timeout};
    /* Ten times what the control took is no longer a slow machine. */
    if (control && purpose->control->account.lines)
        numbers.patience =
            greater(3 * spec->stall, (int64_t)(10 * control->longest_gap * (double)SECOND));
    if (purpose->is_control) {
        int64_t usual = spec_defaults().stall;
        numbers.stall = spec->stall > usual ? spec->stall : usual;
        return numbers;
    }
    numbers.restarts = spec->restarts;
    numbers.limits = spec->sandbox.limits;
    if (numbers.limits.shm == SHM_AMPLE && faults_need(faults) & NEEDS_SIZED_SHM) {
        numbers.limits.shm = SHM_SIZED;
        numbers.limits.shm_bytes = FILLABLE_SHM;
    }
    return numbers;
}

static void plan_thumbnails(const struct spec *spec, const struct purpose *purpose,
                            struct plan *plan)
{
    if (purpose->thumbnail_of)
        thumbnails_wish_for(&plan->thumbnails, purpose->thumbnail_of);
    else if (purpose->control && spec_shows_images(spec))
        thumbnails_wish_for_odd(&plan->thumbnails, purpose->control->account.path,
                                purpose->control->account.bytes);
}

static void read_files(struct execution *execution)
{
    const struct launch_result *launch = &execution->launch;
    execution->ran = true;
    execution->ledger_path = xformat("%s/" LEDGER_FILE, launch->files);
    execution->account = (struct account){.path = execution->ledger_path,
                                          .bytes = launch->history.ledger_bytes,
                                          .succeeded = history_claims_success(&launch->history)};
    if (launch->history.ending == END_STOP_AFTER ||
        (launch->history.reached_stop && execution->account.succeeded))
        execution->account.judged_lines = greater(launch->history.judged_lines, 1);
    account_count(&execution->account);
    struct error none_kept;
    AUTO_FREE char *output = xformat("%s/" OUTPUT_FILE, launch->files);
    file_read(output, &execution->output, &none_kept);
}

/* Each time that the subject was looked at, and whether it only waited. */
struct looks {
    struct place *place;
    struct look {
        int64_t at;
        bool idle;
    } * items;
    size_t count;
};

static void note_idle(void *context, bool idle)
{
    struct looks *looks = context;
    pool_set_waiting(looks->place, idle);
    looks->items = xrealloc(looks->items, looks->count + 1, sizeof *looks->items);
    looks->items[looks->count++] = (struct look){clock_now(), idle};
}

/* Whether a time limit ran out while the subject was at work for a good part of it. */
static bool ran_out_at_work(const struct looks *looks, const struct plan_numbers *numbers,
                            const struct history *history)
{
    int64_t limit = history->ending == END_STALL      ? numbers->stall
                    : history->ending == END_TIMEOUT  ? numbers->timeout
                    : history->leaked_processes.count ? numbers->grace
                                                      : 0;
    size_t within = 0, busy = 0;
    for (size_t i = 0; i < looks->count; i++) {
        bool counts = looks->items[looks->count - 1].at - looks->items[i].at < limit;
        within += counts;
        busy += counts && !looks->items[i].idle;
    }
    return busy * 4 > within;
}

int execution_run(const struct spec *spec, const struct purpose *purpose, struct place *place,
                  struct execution *execution, struct error *err)
{
    AUTO_FAULTS struct faults faults = spec_faults(spec);
    AUTO_PLAN struct plan plan = {.numbers = numbers_for(spec, &faults, purpose)};
    plan.numbers.reports_load = place->pool->most > 1;
    bool has_own_command = purpose->is_control && spec->control_command.count;
    strings_extend(&plan.command, has_own_command ? &spec->control_command : &spec->command);
    strings_extend(&plan.env, &spec->unset);
    data_server_add_variables(&spec->sandbox, &plan.env);
    strings_extend(&plan.env, &spec->sandbox.env);
    strings_extend(&plan.faults, purpose->aimed ? purpose->aimed : &spec->faults);
    if (purpose->is_reseeded)
        strings_add(&plan.env, "LOADERLAB_RESEED=1");
    plan_thumbnails(spec, purpose, &plan);
    AUTO_READING struct reading reading = {0};
    bool is_aimed = purpose->control && spec->damage.count;
    if ((is_aimed && reading_of_control(spec, purpose->control, &reading, err) < 0) ||
        !(execution->directory = sandbox_make_directory(err)))
        return -1;
    struct looks looks = {.place = place};
    struct launch launch = {.settings = &spec->sandbox,
                            .plan = &plan,
                            .faults = &faults,
                            .directory = execution->directory,
                            .data = spec_data(spec),
                            .damage = &spec->damage,
                            .reading = is_aimed ? &reading : NULL,
                            .echo_output = !spec->quiet && !purpose->is_control,
                            .note_idle = note_idle,
                            .context = &looks};
    bool may_be_warm =
        place->warm && spec->may_start_warm && (purpose->is_control || !spec->is_cold_replay);
    bool ran = hooks_add(spec, &launch, err) == 0 &&
               (may_be_warm ? warm_run(place->warm, spec, &launch, place, &execution->launch, err)
                            : sandbox_run(&launch, &execution->launch, err)) == 0;
    pool_set_waiting(place, false);
    execution->may_have_starved =
        ran_out_at_work(&looks, &plan.numbers, &execution->launch.history);
    free(looks.items);
    strings_free(&launch.shown);
    if (!ran)
        return -1;
    read_files(execution);
    return reading_note_damage(spec, execution, err);
}

void execution_load(const char *files, struct execution *execution)
{
    AUTO_FREE char *history = xformat("%s/" HISTORY_FILE, files);
    execution->launch.files = xstrdup(files);
    execution->launch.history = history_read(history);
    read_files(execution);
}
