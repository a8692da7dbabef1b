/* The result of one trial (docs/record.schema.json). Every report is rendered from records.
 *
 * A record owns all that it points to. Its text may be any bytes, and is NULL only where a comment
 * says so; change it with record_set_text. A time or rate that was not measured is NAN. A part that
 * has `present` counts only when that is set. A new member needs a line here and a row in
 * record_json.c. Threads may each work on their own records. */
#pragma once

#include "base/json.h"
#include "reports/outcome.h"

#include <math.h>

enum {
    RECORD_SCHEMA = 1,
    NO_OUTCOME = -1,
};

#define LIST_OF(type) \
    struct {          \
        type *items;  \
        size_t count; \
    }

struct record_finding {
    int outcome; /* an enum outcome; NO_OUTCOME for a remark */
    char *text;
};

struct record_fault {
    char *spec;
    bool fired;
    int64_t count, calls; /* how often it fired, and how many calls matched */
    double first_at_s;
    bool asynchronous, hit_main, hit_linker;
};

struct record_damage {
    char *path, *kind;
    bool read;         /* the subject opened it, or asked for one that was deleted */
    bool undetectable; /* it is still a valid file, which no reader could doubt */
};

struct record_thread {
    int64_t pid, tid;
    char *name, *role, *state, *waits_in;
};

struct record_stack {
    int64_t pid, rank, worker; /* the last two are -1 where they do not apply */
    char *role, *text;
};

struct record_samples {
    int64_t delivered, lost, duplicated, wrong, skipped, padded, unchecked, extra;
    int64_t per_epoch;       /* of the control; 0 if that is not known */
    int64_t least_per_epoch; /* in its place, if the control's epochs differ */
};

struct record_latency {
    bool present;
    double p50, p99, max;
};

struct record_exit {
    bool present;
    int64_t status, signal; /* the one that does not apply stays -1 */
};

struct record_usage {
    bool present;
    double cpu_s;
    int64_t memory_peak_bytes, private_peak_bytes, shared_peak_bytes;
};

/* Arrays that only the HTML page reads: times, [time, bytes] and [time, index of a fault]. */
struct record_timeline {
    bool present;
    json_t *batches, *shm, *private_memory, *shared_memory, *faults; /* NULL counts as empty */
    json_t *worker_memory; /* of the largest worker, where the trial took a census */
    json_t *control;       /* an object with the control's `seconds`, and its arrays of bytes */
};

struct record_leaks {
    bool present;
    struct strings processes, shm, ignored;
};

enum answer {
    ANSWER_NONE, /* the question does not apply */
    ANSWER_NO,
    ANSWER_YES,
};

/* Whether an error's message names the cause that the trial planted, and the bad file. */
struct record_named {
    bool present;
    enum answer cause, file;
};

struct record_restart {
    double at_s;
    char *ended;           /* how the run before it did, in words */
    int64_t died_after;    /* the job's batches by then, on one rank */
    int64_t resumed_after; /* those of them that stand; -1 if that is not known */
    char *checkpoint;      /* the file that it went on from; may be NULL */
};

/* One run of a job, by the batches of its largest loader on the first rank. */
struct record_run {
    int64_t batches;     /* those that it trained on */
    int64_t passed_over; /* those that it only fetched before them */
    json_t *repeated;    /* [batch of this run, samples], as far as the first 1,000 samples go */
    int64_t left_out;    /* the control's batches between its checkpoint and its first */
};

/* Of a job that was started again. */
struct record_resume {
    bool present;
    LIST_OF(struct record_restart) restarts;
    enum answer keeps_order;
    struct strings lost, repeated; /* the first 1,000 */
    LIST_OF(struct record_run) runs;
    int64_t control_batches;
    json_t *epoch_ends; /* the control's batches by the end of each of its first epochs */
    json_t *lost_from;  /* [batch of the control, samples], likewise for the first 1,000 */
};

/* All the loaders of one rank, over all runs. */
struct record_rank {
    char *name;
    int64_t samples, batches, skipped, padded;
    int64_t control_samples, control_batches; /* -1 without a control */
    /* Of its samples, those that another rank had in the same epoch; -1 if that is not known. */
    int64_t shared;
    json_t *shared_with; /* the same for each rank, in the order of the list */
    int64_t same_index;  /* another rank had the index, with other contents */
    char *ended;         /* in words */
    bool failed;
    double ended_at_s;
    json_t *progress; /* [time, batches] */
};

struct record_thumbnail {
    bool present;
    char *png;    /* in base64 */
    char *array;  /* the type and shape of what it shows */
    char *values; /* the sample's single numbers, such as its label */
};

/* The wrong sample that the findings name, if it holds an image. Only the page shows it. */
struct record_wrong_image {
    bool present;
    char *stream, *digest;
    char *id, *field; /* may be NULL */
    struct record_thumbnail trial, control;
    char *control_digest; /* of the sample that it stands for; may be NULL */
    char *no_control;     /* why there is no thumbnail of that one; else NULL */
    enum answer differs;  /* in the image itself, at its full size */
};

struct record_request {
    double at_s;
    char *method, *path;
    char *range;    /* its header; may be NULL */
    int64_t status; /* -1 if no reply began */
    int64_t bytes;
    int64_t fault; /* the index of one that struck it, or -1 */
    bool failed;
    int64_t retries; /* for the first failure at some place, how often it asked again; else -1 */
};

/* What the server of --serve was asked. */
struct record_requests {
    bool present;
    int64_t total, failed, bytes, gets, ranges, heads, lists, next_pages;
    LIST_OF(struct record_request) list; /* at most 1,000 */
};

struct record_environment {
    bool present;
    char *loaderlab, *backend, *kernel, *machine, *directory, *started;
    char *image, *cuda; /* may be NULL */
    int64_t cpus;
};

struct record_suite {
    bool present;
    char *plan, *run, *version, *data;
    int64_t trial, trials, shards, position;
    struct strings found; /* what a first run showed of the user's command, and what was chosen */
};

/* What the gate found. It stands beside the trial's verdict, and never changes it. */
struct record_baseline {
    bool present;
    enum change_kind change;
    char *was, *note;
    bool known;    /* it does not pass, and the baseline says so */
    char *failure; /* why it fails the gate, if its verdict does not show that; else NULL */
};

struct record {
    char *name;
    json_t *labels; /* see record_label and record_set_label */
    enum outcome outcome;
    enum verdict verdict;
    char *summary;
    char *doubt; /* why its outcome, even if expected, proves nothing; or NULL */
    enum skip_kind skip_kind;
    unsigned expected; /* OUTCOME_BITs */
    enum fidelity fidelity;
    LIST_OF(struct record_finding) findings;

    struct strings command;
    struct strings varied; /* each change that --vary made to it, in words */
    json_t *limits;        /* see record_set_limit */
    LIST_OF(struct record_fault) faults;
    LIST_OF(struct record_damage) damage;
    char *replay;
    struct record_environment environment;

    struct record_samples samples;
    enum checked checked;
    int64_t batches;   /* -1 if the subject never ran */
    bool competed;     /* it shared the CPUs with other trials, so no report shows its timings */
    bool started_warm; /* it was forked after its imports */
    bool had_warm_control; /* so was a control; this one is not stored */
    json_t *tries;  /* if it was tried several times, how often each outcome came; else NULL */
    double seconds; /* 0 if the subject never ran */
    double first_batch_s, samples_per_s, recovery_s;
    struct record_latency batch_latency_s;
    struct record_timeline timeline;
    struct record_usage usage;
    int64_t shm_peak_bytes;

    struct record_exit exit;
    bool oom_killed;
    LIST_OF(struct record_thread) threads;
    LIST_OF(struct record_stack) stacks;
    struct record_leaks leaks;
    struct record_named named;
    struct record_resume resume;
    LIST_OF(struct record_rank) ranks; /* if there are several; the first 64 */
    struct record_wrong_image wrong_image;
    struct record_requests requests;
    char *output_tail;
    json_t *diagnosis;  /* as triage gives it, or NULL; see record_cause */
    json_t *cuda_trace; /* or NULL */

    struct record_suite suite;
    struct record_baseline baseline;
    json_t *stored; /* what it was read from, with any members of a later release; or NULL */
};

/* Starts as {0}, and owns its records. */
struct records {
    struct record **items;
    size_t count;
};

#define AUTO_RECORD CLEANUP(cleanup_record)
#define AUTO_RECORDS CLEANUP(records_free)

/* An empty record: `unsupported` and `skip` until it is judged. */
NEVER_NULL struct record *record_new(void);
/* The record as a load would give it after a save: printable and redacted. Print only from this. */
NEVER_NULL struct record *record_copy(const struct record *record);
/* Takes NULL too. */
void record_free(struct record *record);
void cleanup_record(struct record **record);
/* Takes ownership of the record. */
void records_add(struct records *records, struct record *record);
void records_free(struct records *records);

/* Replaces a text member. The arguments may include its old value. */
PRINTF_LIKE(2) void record_set_text(char **member, const char *format, ...);
void record_set_label(struct record *record, const char *name, const char *value);
void record_set_limit(struct record *record, const char *name, const char *value);
void record_set_limit_number(struct record *record, const char *name, double value);
/* Keeps the end of all that the subject printed. */
void record_set_output(struct record *record, const struct text *output);
/* `outcome` is NO_OUTCOME for a remark. */
PRINTF_LIKE(3) void record_add_finding(struct record *record, int outcome, const char *format, ...);
/* The new fault has not fired. The pointer holds until the next one is added. */
struct record_fault *record_add_fault(struct record *record, const char *spec);
/* Only the first 1,000 files are kept. */
void record_add_damage(struct record *record, const struct record_damage *damage);
/* These copy the text. */
void record_add_thread(struct record *record, const struct record_thread *thread);
void record_add_stack(struct record *record, const struct record_stack *stack);

/* "" if it has no such label. */
const char *record_label(const struct record *record, const char *name);
size_t record_count_fired(const struct record *record);
size_t record_count_findings(const struct record *record, enum outcome outcome);
/* The cause that its diagnosis names; "unknown" if there is none. */
const char *record_cause(const struct record *record);
bool record_has_confidence(const struct record *record, const char *confidence);
/* The diagnosis in one line, which the caller frees; NULL if it names no cause. */
char *record_describe_cause(const struct record *record);

/* As it is stored. One that held a secret gets a mark, so that two such names stay apart. */
NEVER_NULL char *record_redact_name(const char *name);

/* Both of these hide secrets (base/redact.h), and no record reaches a file but through them. */
NEVER_NULL json_t *record_to_json(const struct record *record);
/* Refuses JSON that is damaged or of a newer schema. The message calls it `source`. */
struct record *record_from_json(const json_t *json, const char *source, struct error *err);

/* The file in DIRECTORY/records for a record of that name, whatever it holds. The caller frees it.
 */
NEVER_NULL char *record_path(const char *directory, const char *name);
/* ERROR_INPUT if there is something at the path, other than a record in a file of its own. */
int record_check_replaceable(const char *path, struct error *err);
/* Writes it there atomically, after that check. */
int record_save(const struct record *record, const char *directory, struct error *err);
struct record *record_load(const char *path, struct error *err);
/* The same, but it refuses a link or a special file, which loaderlab never writes. */
struct record *record_load_own(const char *path, struct error *err);
/* Adds those in DIRECTORY/records, in the order of their file names. */
int records_load(struct records *records, const char *directory, struct error *err);
