/* A record's members, in the order in which they are written. These tables drive making, reading,
 * checking, writing and freeing one. */
#include "reports/record.h"

#include "base/redact.h"
#include "reports/members.h"

#include <inttypes.h>
#include <xxhash.h>

#define ROW(type, field, of_kind, ...)                                                    \
    {                                                                                     \
        .name = #field, .offset = offsetof(struct type, field), .kind = MEMBER_##of_kind, \
        .presence = __VA_ARGS__                                                           \
    }
#define ITEMS(type, table) .members = (table), .item_size = sizeof(struct type)

static const struct member finding_members[] = {
    ROW(record_finding, outcome, NAME_OR_NULL, REQUIRED, .names = outcome_names),
    ROW(record_finding, text, TEXT, REQUIRED),
    {0},
};

static const struct member fault_members[] = {
    ROW(record_fault, spec, TEXT, REQUIRED),
    ROW(record_fault, fired, FLAG, REQUIRED),
    ROW(record_fault, count, COUNT, USUAL),
    ROW(record_fault, calls, COUNT, USUAL),
    ROW(record_fault, first_at_s, REAL_OR_NULL, USUAL),
    ROW(record_fault, asynchronous, FLAG, USUAL),
    ROW(record_fault, hit_main, FLAG, USUAL),
    ROW(record_fault, hit_linker, FLAG, USUAL),
    {0},
};

static const struct member damage_members[] = {
    ROW(record_damage, path, TEXT, REQUIRED),
    ROW(record_damage, kind, TEXT, REQUIRED),
    ROW(record_damage, read, FLAG, OPTIONAL),
    ROW(record_damage, undetectable, FLAG, OPTIONAL),
    {0},
};

static const struct member thread_members[] = {
    ROW(record_thread, pid, COUNT, REQUIRED),
    ROW(record_thread, tid, COUNT, REQUIRED),
    ROW(record_thread, name, TEXT, REQUIRED),
    ROW(record_thread, role, TEXT, REQUIRED),
    ROW(record_thread, state, TEXT, REQUIRED),
    ROW(record_thread, waits_in, TEXT, REQUIRED),
    {0},
};

static const struct member stack_members[] = {
    ROW(record_stack, pid, COUNT, REQUIRED),       ROW(record_stack, role, TEXT, REQUIRED),
    ROW(record_stack, rank, COUNT_OR_NULL, USUAL), ROW(record_stack, worker, COUNT_OR_NULL, USUAL),
    ROW(record_stack, text, TEXT, REQUIRED),       {0},
};

static const struct member samples_members[] = {
    ROW(record_samples, delivered, COUNT, REQUIRED),
    ROW(record_samples, lost, COUNT, REQUIRED),
    ROW(record_samples, duplicated, COUNT, REQUIRED),
    ROW(record_samples, wrong, COUNT, REQUIRED),
    ROW(record_samples, skipped, COUNT, REQUIRED),
    ROW(record_samples, padded, COUNT, REQUIRED),
    ROW(record_samples, unchecked, COUNT, REQUIRED),
    ROW(record_samples, extra, COUNT, OPTIONAL),
    ROW(record_samples, per_epoch, COUNT, OPTIONAL),
    ROW(record_samples, least_per_epoch, COUNT, OPTIONAL),
    {0},
};

static const struct member latency_members[] = {
    ROW(record_latency, p50, REAL, REQUIRED),
    ROW(record_latency, p99, REAL, REQUIRED),
    ROW(record_latency, max, REAL, REQUIRED),
    {0},
};

static const struct member exit_members[] = {
    ROW(record_exit, status, COUNT_OR_NULL, OPTIONAL),
    ROW(record_exit, signal, COUNT_OR_NULL, OPTIONAL),
    {0},
};

static const struct member usage_members[] = {
    ROW(record_usage, cpu_s, REAL, REQUIRED),
    ROW(record_usage, memory_peak_bytes, COUNT, REQUIRED),
    ROW(record_usage, private_peak_bytes, COUNT, USUAL),
    ROW(record_usage, shared_peak_bytes, COUNT, USUAL),
    {0},
};

static const struct member timeline_members[] = {
    ROW(record_timeline, faults, JSON_ARRAY, USUAL),
    ROW(record_timeline, batches, JSON_ARRAY, USUAL),
    ROW(record_timeline, shm, JSON_ARRAY, USUAL),
    ROW(record_timeline, private_memory, JSON_ARRAY, OPTIONAL),
    ROW(record_timeline, shared_memory, JSON_ARRAY, OPTIONAL),
    ROW(record_timeline, worker_memory, JSON_ARRAY, OPTIONAL),
    ROW(record_timeline, control, JSON_OBJECT, OPTIONAL),
    {0},
};

static const struct member leaks_members[] = {
    ROW(record_leaks, processes, TEXTS, USUAL),
    ROW(record_leaks, shm, TEXTS, USUAL),
    ROW(record_leaks, ignored, TEXTS, USUAL),
    {0},
};

static const struct member named_members[] = {
    ROW(record_named, cause, FLAG_OR_NULL, USUAL),
    ROW(record_named, file, FLAG_OR_NULL, USUAL),
    {0},
};

static const struct member restart_members[] = {
    ROW(record_restart, at_s, REAL, REQUIRED),
    ROW(record_restart, ended, TEXT, REQUIRED),
    ROW(record_restart, died_after, COUNT, REQUIRED),
    ROW(record_restart, resumed_after, COUNT_OR_NULL, USUAL),
    ROW(record_restart, checkpoint, TEXT_OR_NULL, USUAL),
    {0},
};

static const struct member run_members[] = {
    ROW(record_run, batches, COUNT, REQUIRED),
    ROW(record_run, passed_over, COUNT, OPTIONAL),
    ROW(record_run, left_out, COUNT, OPTIONAL),
    ROW(record_run, repeated, JSON_ARRAY, OPTIONAL),
    {0},
};

static const struct member resume_members[] = {
    ROW(record_resume, restarts, LIST, REQUIRED, ITEMS(record_restart, restart_members)),
    ROW(record_resume, keeps_order, FLAG_OR_NULL, USUAL),
    ROW(record_resume, lost, TEXTS, USUAL),
    ROW(record_resume, repeated, TEXTS, USUAL),
    ROW(record_resume, runs, LIST, OPTIONAL, ITEMS(record_run, run_members)),
    ROW(record_resume, control_batches, COUNT, OPTIONAL),
    ROW(record_resume, epoch_ends, JSON_ARRAY, OPTIONAL),
    ROW(record_resume, lost_from, JSON_ARRAY, OPTIONAL),
    {0},
};

static const struct member rank_members[] = {
    ROW(record_rank, name, TEXT, REQUIRED),
    ROW(record_rank, samples, COUNT, REQUIRED),
    ROW(record_rank, batches, COUNT, REQUIRED),
    ROW(record_rank, skipped, COUNT, OPTIONAL),
    ROW(record_rank, padded, COUNT, OPTIONAL),
    ROW(record_rank, control_samples, COUNT_OR_NULL, OPTIONAL),
    ROW(record_rank, control_batches, COUNT_OR_NULL, OPTIONAL),
    ROW(record_rank, shared, COUNT_OR_NULL, USUAL),
    ROW(record_rank, shared_with, JSON_ARRAY, OPTIONAL),
    ROW(record_rank, same_index, COUNT, OPTIONAL),
    ROW(record_rank, ended, TEXT, REQUIRED),
    ROW(record_rank, failed, FLAG, OPTIONAL),
    ROW(record_rank, ended_at_s, REAL_OR_NULL, USUAL),
    ROW(record_rank, progress, JSON_ARRAY, OPTIONAL),
    {0},
};

static const struct member thumbnail_members[] = {
    ROW(record_thumbnail, png, TEXT, REQUIRED),
    ROW(record_thumbnail, array, TEXT, REQUIRED),
    ROW(record_thumbnail, values, TEXT, OPTIONAL),
    {0},
};

static const struct member wrong_image_members[] = {
    ROW(record_wrong_image, stream, TEXT, REQUIRED),
    ROW(record_wrong_image, id, TEXT_OR_NULL, USUAL),
    ROW(record_wrong_image, field, TEXT_OR_NULL, USUAL),
    ROW(record_wrong_image, digest, TEXT, REQUIRED),
    ROW(record_wrong_image, control_digest, TEXT_OR_NULL, USUAL),
    ROW(record_wrong_image, trial, PART, OPTIONAL, .members = thumbnail_members),
    ROW(record_wrong_image, control, PART, OPTIONAL, .members = thumbnail_members),
    ROW(record_wrong_image, no_control, TEXT_OR_NULL, OPTIONAL),
    ROW(record_wrong_image, differs, FLAG_OR_NULL, USUAL),
    {0},
};

static const struct member request_members[] = {
    ROW(record_request, at_s, REAL, REQUIRED),
    ROW(record_request, method, TEXT, REQUIRED),
    ROW(record_request, path, TEXT, REQUIRED),
    ROW(record_request, range, TEXT_OR_NULL, OPTIONAL),
    ROW(record_request, status, COUNT_OR_NULL, USUAL),
    ROW(record_request, bytes, COUNT, REQUIRED),
    ROW(record_request, fault, COUNT_OR_NULL, OPTIONAL),
    ROW(record_request, failed, FLAG, OPTIONAL),
    ROW(record_request, retries, COUNT_OR_NULL, OPTIONAL),
    {0},
};

static const struct member requests_members[] = {
    ROW(record_requests, total, COUNT, REQUIRED),
    ROW(record_requests, failed, COUNT, REQUIRED),
    ROW(record_requests, bytes, COUNT, REQUIRED),
    ROW(record_requests, gets, COUNT, REQUIRED),
    ROW(record_requests, ranges, COUNT, REQUIRED),
    ROW(record_requests, heads, COUNT, REQUIRED),
    ROW(record_requests, lists, COUNT, REQUIRED),
    ROW(record_requests, next_pages, COUNT, REQUIRED),
    ROW(record_requests, list, LIST, REQUIRED, ITEMS(record_request, request_members)),
    {0},
};

static const struct member environment_members[] = {
    ROW(record_environment, loaderlab, TEXT, USUAL),
    ROW(record_environment, backend, TEXT, USUAL),
    ROW(record_environment, image, TEXT_OR_NULL, USUAL),
    ROW(record_environment, kernel, TEXT, USUAL),
    ROW(record_environment, machine, TEXT, USUAL),
    ROW(record_environment, cpus, COUNT, USUAL),
    ROW(record_environment, cuda, TEXT_OR_NULL, USUAL),
    ROW(record_environment, directory, TEXT, USUAL),
    ROW(record_environment, started, TEXT, USUAL),
    {0},
};

static const struct member suite_members[] = {
    ROW(record_suite, plan, TEXT, USUAL),      ROW(record_suite, run, TEXT, USUAL),
    ROW(record_suite, trial, COUNT, USUAL),    ROW(record_suite, trials, COUNT, USUAL),
    ROW(record_suite, shards, COUNT, USUAL),   ROW(record_suite, position, COUNT, USUAL),
    ROW(record_suite, version, TEXT, USUAL),   ROW(record_suite, data, TEXT, USUAL),
    ROW(record_suite, found, TEXTS, OPTIONAL), {0},
};

static const struct member baseline_members[] = {
    ROW(record_baseline, change, NAME, REQUIRED, .names = change_names),
    ROW(record_baseline, known, FLAG, REQUIRED),
    ROW(record_baseline, was, TEXT, USUAL),
    ROW(record_baseline, note, TEXT, USUAL),
    ROW(record_baseline, failure, TEXT_OR_NULL, OPTIONAL),
    {0},
};

static const struct member record_members[] = {
    ROW(record, name, TEXT, REQUIRED),
    ROW(record, labels, JSON_OBJECT, REQUIRED),
    ROW(record, outcome, NAME, REQUIRED, .names = outcome_names),
    ROW(record, verdict, NAME, REQUIRED, .names = verdict_names),
    ROW(record, summary, TEXT, REQUIRED),
    ROW(record, fidelity, NAME, REQUIRED, .names = fidelity_names),
    ROW(record, findings, LIST, REQUIRED, ITEMS(record_finding, finding_members)),
    ROW(record, command, TEXTS, REQUIRED),
    ROW(record, limits, JSON_OBJECT, REQUIRED),
    ROW(record, faults, LIST, REQUIRED, ITEMS(record_fault, fault_members)),
    ROW(record, damage, LIST, REQUIRED, ITEMS(record_damage, damage_members)),
    ROW(record, samples, STRUCT, REQUIRED, .members = samples_members),
    ROW(record, checked, NAME, REQUIRED, .names = checked_names),
    ROW(record, seconds, REAL, REQUIRED),
    ROW(record, samples_per_s, REAL_OR_NULL, REQUIRED),
    ROW(record, batch_latency_s, PART_OR_NULL, REQUIRED, .members = latency_members),
    ROW(record, recovery_s, REAL_OR_NULL, REQUIRED),
    ROW(record, exit, PART_OR_NULL, REQUIRED, .members = exit_members),
    ROW(record, shm_peak_bytes, COUNT, REQUIRED),
    ROW(record, output_tail, TEXT, REQUIRED),
    ROW(record, replay, TEXT, REQUIRED),
    ROW(record, environment, PART, REQUIRED, .members = environment_members),
    ROW(record, doubt, TEXT_OR_NULL, OPTIONAL),
    ROW(record, skip_kind, NAME, OPTIONAL, .names = skip_kind_names),
    ROW(record, varied, TEXTS, OPTIONAL),
    ROW(record, competed, FLAG, OPTIONAL),
    ROW(record, started_warm, FLAG, OPTIONAL),
    ROW(record, tries, JSON_OBJECT, OPTIONAL),
    ROW(record, batches, COUNT_OR_NULL, OPTIONAL),
    ROW(record, usage, PART, OPTIONAL, .members = usage_members),
    ROW(record, first_batch_s, REAL_OR_NULL, OPTIONAL),
    ROW(record, timeline, PART, OPTIONAL, .members = timeline_members),
    ROW(record, oom_killed, FLAG, OPTIONAL),
    ROW(record, leaks, PART, OPTIONAL, .members = leaks_members),
    ROW(record, threads, LIST, OPTIONAL, ITEMS(record_thread, thread_members)),
    ROW(record, stacks, LIST, OPTIONAL, ITEMS(record_stack, stack_members)),
    ROW(record, named, PART, OPTIONAL, .members = named_members),
    ROW(record, resume, PART, OPTIONAL, .members = resume_members),
    ROW(record, ranks, LIST, OPTIONAL, ITEMS(record_rank, rank_members)),
    ROW(record, wrong_image, PART, OPTIONAL, .members = wrong_image_members),
    ROW(record, requests, PART, OPTIONAL, .members = requests_members),
    ROW(record, diagnosis, JSON_OBJECT, OPTIONAL),
    ROW(record, expected, NAMES, OPTIONAL, .names = outcome_names),
    ROW(record, cuda_trace, JSON_OBJECT, OPTIONAL),
    ROW(record, suite, PART, OPTIONAL, .members = suite_members),
    ROW(record, baseline, PART, OPTIONAL, .members = baseline_members),
    {0},
};

struct record *record_new(void)
{
    struct record *record = xcalloc(1, sizeof *record);
    members_init(record_members, record);
    record->verdict = VERDICT_SKIP;
    return record;
}

void record_free(struct record *record)
{
    if (!record)
        return;
    members_free(record_members, record);
    json_decref(record->stored);
    free(record);
}

char *record_redact_name(const char *name)
{
    AUTO_FREE char *redacted = redact_string(name);
    if (strcmp(redacted, name) == 0)
        return take_pointer(&redacted);
    /* A mark can give the next secret a word boundary, and a saved name must load unchanged. */
    for (size_t passes = strlen(name); passes > 0; passes--) {
        AUTO_FREE char *before = redacted;
        redacted = redact_string(before);
        if (strcmp(redacted, before) == 0)
            break;
    }
    /* Few bits, since each one helps to test a guess at the secret. */
    return xformat("%s ~%04x", redacted, (unsigned)(XXH3_64bits(name, strlen(name)) & 0xffff));
}

static void redact_record(json_t *json)
{
    json_t *names[] = {json_object_get(json, "name"),
                       json_object_get(json_object_get(json, "labels"), "scenario")};
    for (size_t i = 0; i < ARRAY_LENGTH(names); i++) {
        AUTO_FREE char *name =
            json_is_string(names[i]) ? record_redact_name(json_string_value(names[i])) : NULL;
        if (name)
            json_string_set(names[i], name);
    }
    redact_json(json);
}

json_t *record_to_json(const struct record *record)
{
    json_t *json = json_pack("{si}", "schema", RECORD_SCHEMA);
    json_object_update_new(json, members_write(record_members, record, record->stored));
    redact_record(json);
    return json;
}

struct record *record_from_json(const json_t *json, const char *source, struct error *err)
{
    int64_t schema = json_get_integer(json, "schema");
    if (schema > RECORD_SCHEMA) {
        error_set(err, ERROR_INPUT,
                  "%s has schema %" PRId64 ", and this loaderlab reads up to %d: upgrade it",
                  source, schema, RECORD_SCHEMA);
        return NULL;
    }
    AUTO_RECORD struct record *record = record_new();
    record->stored = json_deep_copy(json);
    redact_record(record->stored);
    AUTO_FREE char *damage =
        schema < 1 ? xstrdup("schema") : members_read(record_members, record, record->stored);
    if (!damage)
        return take_pointer(&record);
    error_set(err, ERROR_INPUT, "%s is not a record: no valid '%s'", source, damage);
    return NULL;
}

struct record *record_copy(const struct record *record)
{
    struct record *copy = record_new();
    copy->stored = record_to_json(record);
    free(members_read(record_members, copy, copy->stored));
    return copy;
}
