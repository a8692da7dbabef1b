#include "reports/remedies.h"

#include "reports/planted.h"

#define WHEN(kind) (1U << PLANTED_##kind)
#define UNPROVOKED (WHEN(NOTHING) | WHEN(LIMIT))
#define ALWAYS (~0U)

static bool was_restarted(const struct record *record)
{
    return record->resume.restarts.count > 0;
}

static bool only_repeats(const struct record *record)
{
    return record->samples.duplicated > 0 && record->samples.lost + record->samples.wrong == 0;
}

static bool left_processes(const struct record *record)
{
    return record->leaks.processes.count > 0;
}

static bool left_memory(const struct record *record)
{
    return record->leaks.shm.count > 0;
}

static bool ran_out_of_memory(const struct record *record)
{
    return record->oom_killed;
}

/* The first row that fits a trial is its own. */
static const struct {
    enum outcome outcome;
    unsigned planted;
    bool (*holds)(const struct record *); /* may be NULL */
    struct remedy remedy;
} by_outcome[] = {
    // clang-format off
    {OUTCOME_CORRUPT, WHEN(SIGNAL_TO_MAIN) | WHEN(DEAD_WORKER) | WHEN(OTHER), was_restarted,
     {"a job that is started again does not go on from where its loader was",
      {"Save the loader's epoch, seed and count of batches in the same checkpoint as the model, "
       "and restore all three. Count the batches that the loop has used, not those prefetched."}}},
    {OUTCOME_CORRUPT, WHEN(BAD_FILE), NULL,
     {"a damaged or unreadable file gives wrong or missing samples, and no error",
      {"Let a failed read or decode raise its error. Do not catch it and return a blank sample, "
       "another sample or none.",
       "If nothing catches it, the decoder accepts the damage: check the files before training, "
       "by checksums or with loaderlab scan."}}},
    {OUTCOME_CORRUPT, WHEN(SHORT_READ), NULL,
     {"a read that gives only part of the bytes leads to wrong or missing samples",
      {"Read again until all the bytes have come or the file has ended."}}},
    {OUTCOME_CORRUPT, WHEN(FLIPPED_BIT), NULL,
     {"a flipped bit gives wrong or missing samples, and no error",
      {"Verify a checksum of each record or file before its samples are used, and raise an error "
       "if it differs."}}},
    {OUTCOME_CORRUPT, WHEN(MOVED_OFFSET), NULL,
     {"readers share one open file, and move each other's position in it",
      {"Open the file anew in each worker or thread, or read it with pread."}}},
    {OUTCOME_CORRUPT, WHEN(BAD_REPLY), NULL,
     {"a bad reply of the object store gives wrong or missing samples, and no error",
      {"Ask again or raise an error when a request fails, or a body is shorter than its "
       "Content-Length. Send If-Match with each range, so that all come from one version."}}},
    {OUTCOME_CORRUPT, WHEN(DEAD_WORKER), NULL,
     {"when a worker dies, samples are lost, repeated or wrong, with no error",
      {"Raise an error when a worker dies, or give exactly its unfinished samples to another."}}},
    {OUTCOME_CORRUPT, UNPROVOKED, only_repeats,
     {"samples come more than once in an epoch",
      {"Give each worker and each rank its own share of the samples: split an iterable dataset by "
       "worker and rank, and give an indexed one a distributed sampler.",
       "If the ranks shuffle before they take their shares, give all of them the same seed."}}},
    {OUTCOME_CORRUPT, UNPROVOKED, NULL,
     {NULL,
      {"No call was made to fail, so look at what else sets this run apart: a limit that a handler "
       "hides, or a file, buffer or generator that workers share."}}},
    {OUTCOME_CORRUPT, ALWAYS, NULL,
     {NULL,
      {"Find the code that meets this fault and goes on, and have it raise an error, or repeat the "
       "step that failed."}}},

    {OUTCOME_HANG, WHEN(DEAD_WORKER), NULL,
     {"it hangs after a worker has died",
      {"Wait for batches and for workers with a timeout, and raise an error once a worker is gone. "
       "A dead worker may hold a lock, or have left half a message in a queue."}}},
    {OUTCOME_HANG, WHEN(STOPPED_MAIN), NULL,
     {"its main process was stopped, and nothing ended it",
      {"A stopped process cannot help itself: have a launcher or scheduler watch its progress, or "
       "add hang to the accepted outcomes."}}},
    {OUTCOME_HANG, WHEN(STUCK_PROCESS), NULL,
     {"it waits for ever for a worker or a read that is stuck",
      {"Give each batch a deadline that is shorter than --stall. DataLoader's timeout covers most "
       "waits, and signal.alarm all. When it passes, end the workers with SIGKILL: the exit would "
       "wait for them."}}},
    {OUTCOME_HANG, WHEN(BAD_REPLY), NULL,
     {"it hangs after a bad reply of the object store",
      {"Give each request a timeout, bound the retries, and pass the last error on to the loop."}}},
    {OUTCOME_HANG, WHEN(SIGNAL_TO_MAIN), NULL,
     {"it hangs after its main process gets a signal",
      {"On the way out, wait for workers and threads with a deadline, and then kill them."}}},
    {OUTCOME_HANG, UNPROVOKED, NULL,
     {NULL,
      {"The replay prints where it waits: end that wait, or give it a timeout. If the step is only "
       "slow, give a longer --stall."}}},
    {OUTCOME_HANG, ALWAYS, NULL,
     {NULL,
      {"Pass a failure in a worker or thread on to the loop that waits for it, and give that wait "
       "a timeout that is shorter than --stall. The replay prints where it waits."}}},

    {OUTCOME_CRASH, ALWAYS, NULL,
     {NULL,
      {"Find the call that dies (in Python, replay it with --env PYTHONFAULTHANDLER=1), and check "
       "its input and the results of the calls before it."}}},

    {OUTCOME_LEAK, WHEN(SIGNAL_TO_MAIN), left_processes,
     {"workers outlive a main process that was ended by a signal",
      {"Have each worker end when its parent does: call prctl(PR_SET_PDEATHSIG, SIGKILL) as it "
       "starts, and exit at once if the parent is gone by then."}}},
    {OUTCOME_LEAK, ALWAYS, left_processes,
     {"processes are left running when it ends",
      {"End the workers and helpers, and wait for them, on every way out, also after an error."}}},
    {OUTCOME_LEAK, WHEN(FULL_SHM), left_memory,
     {"when /dev/shm runs full, objects are left in it",
      {"Unlink an object when its space cannot be reserved. Where the framework makes it, as "
       "PyTorch does, keep batches out of /dev/shm with loaderlab rescue."}}},
    {OUTCOME_LEAK, ALWAYS, left_memory,
     {"shared memory is left in /dev/shm when it ends",
      {"Unlink each object as soon as it is open, and pass its descriptor on, so that no name can "
       "outlive a process. In PyTorch, stay away from the file_system sharing strategy."}}},
    {OUTCOME_LEAK, ALWAYS, NULL,
     {NULL, {"Release what is named above on every way out, also after an error."}}},

    {OUTCOME_KILLED, ALWAYS, ran_out_of_memory,
     {"it needs more memory than the limit allows",
      {"Use fewer workers, prefetch less, or raise the limit. To find the least that it "
       "needs, run loaderlab fit."}}},
    {OUTCOME_KILLED, ALWAYS, NULL,
     {NULL, {"Handle that signal or, if it may end the job, add killed to the accepted outcomes."}}},

    {OUTCOME_ERROR, ALWAYS, was_restarted,
     {NULL,
      {"Mend the error that it meets when it is started again. If the checkpoint is incomplete, save "
       "under another name and then rename, as with os.replace."}}},
    {OUTCOME_ERROR, WHEN(NOTHING), NULL,
     {NULL, {"It fails with no fault, so mend the error in its output. The replay prints all of it."}}},
    {OUTCOME_ERROR, WHEN(LIMIT), NULL,
     {NULL,
      {"No fault had fired, so mend the error in its output, or raise the limit that it ran into. "
       "The replay prints all of it."}}},
    {OUTCOME_ERROR, ALWAYS, NULL,
     {NULL,
      {"An error is not enough here: this trial expects it to get past the fault. Try the step "
       "again, fall back to another way, or skip the sample and declare that."}}},
    // clang-format on
};

/* The checks of `audit`, by how their names begin, where they find wrong samples or a wrong order.
 */
static const struct {
    const char *check;
    struct remedy remedy;
} by_check[] = {
    // clang-format off
    {"resume-",
     {"a resumed pipeline does not go on from where it was saved",
      {"Keep in its state all that decides the next sample: the epoch, the random generators, what "
       "a shuffle buffer holds, and each worker's place as far as its samples were delivered."}}},
    {"ranks-even",
     {"the ranks have uneven shares",
      {"Give every rank the same number of batches: pad the shares, or drop the remainder."}}},
    {"ranks",
     {"the ranks do not share out the samples exactly",
      {"Shuffle with the same seed on every rank, and then let each take its own share."}}},
    {"workers",
     {"the samples depend on the number of workers",
      {"Let each worker take its own share of the samples, and drop no remainder in a worker."}}},
    {"seed-order",
     {"the seed does not decide the order",
      {"Derive every shuffle from the seed, and sort file listings and sets before it."}}},
    {"epoch-order",
     {"every epoch has the same shuffle",
      {"Derive each epoch's shuffle from the seed and the epoch, and see that the epoch reaches the "
       "workers."}}},
    {"",
     {NULL,
      {"Have each iteration start afresh, and yield every sample once. The replay runs the "
       "smallest case that fails."}}},
    // clang-format on
};

static const struct remedy missed_condition = {
    NULL,
    {"Its outcome is accepted, but the condition at the end of that sentence is not met. Meet it, "
     "or take it out of the scenario or the options."}};
static const struct remedy finished_anyway = {
    NULL,
    {"It finished, but not with an outcome that this trial accepts. Have it end as the replay "
     "line's --expect says or, if this is right too, accept it there."}};

static const struct remedy not_reproduced = {
    NULL,
    {"This reproducer does not fail here as it is known to. Compare its output with its README: "
     "the framework's release may have mended the cause, or changed how it shows."}};
static const struct remedy shows_cause = {
    NULL, {"The command has the cause that was looked for: follow the remedy in its README."}};

const struct remedy *remedy_for_failure(const struct record *record)
{
    const char *program =
        *record_label(record, "reproducer") ? record_label(record, "program") : "";
    if (strcmp(program, "broken") == 0)
        return &not_reproduced;
    if (record->expected & OUTCOME_BIT(record->outcome))
        return strcmp(program, "command") == 0 ? &shows_cause : &missed_condition;
    bool is_audit = strcmp(record_label(record, "family"), "audit") == 0;
    for (size_t i = 0; is_audit && record->outcome == OUTCOME_CORRUPT && i < ARRAY_LENGTH(by_check);
         i++) {
        if (starts_with(record_label(record, "scenario"), by_check[i].check))
            return &by_check[i].remedy;
    }
    unsigned planted = 1U << planted_in(record);
    for (size_t i = 0; i < ARRAY_LENGTH(by_outcome); i++) {
        if (by_outcome[i].outcome == record->outcome && by_outcome[i].planted & planted &&
            (!by_outcome[i].holds || by_outcome[i].holds(record)))
            return &by_outcome[i].remedy;
    }
    return &finished_anyway;
}

/* Most doubts end in what would settle them. These do not, also in the records of old releases. */
static const struct {
    const char *words, *step;
} by_reason[] = {
    // clang-format off
    {"the control, which has no fault", "Mend that failure first: with no clean run there is nothing to compare with."},
    {"the scenario is broken", "Mend the scenario or its adapter. The trial's output has what bats printed."},
    {"--timeout came after", "Give a longer --timeout, or cut the job short with --stop-after."},
    {"fire in the twin", "Aim the fault at a call that the twin makes."},
    {"never fired", "Give it more data or batches, so that it gets to that call; or aim the fault at a call that it makes."},
    {"never read a damaged file", "Give --data the files that it reads, and let it run a whole epoch."},
    {"the agent was ended", "Give it more memory, or find what else ends the trial's processes."},
    {"short of the control, and gave no error", "Let it finish its epochs, or have it raise an error when it stops early."},
    {"never initialised CUDA", "Have it use the GPU that the trial offers."},
    {"statically linked", "Link the CUDA runtime dynamically."},
    {"only --check can show", "Add --check."},
    {"the command failed, but not of", "Mend that other failure first."},
    // clang-format on
};

const char *remedy_for_doubt(const struct record *record, const char *reason)
{
    if (record->verdict == VERDICT_BLOCKED)
        return "Mend what ends it before the fault, or raise the limit that it ran into.";
    for (size_t i = 0; i < ARRAY_LENGTH(by_reason); i++) {
        if (strstr(reason, by_reason[i].words))
            return by_reason[i].step;
    }
    return NULL;
}
