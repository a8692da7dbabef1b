#include "lab/trace/trace.h"

#include "base/files.h"
#include "base/resources.h"
#include "lab/execution.h"
#include "lab/judge/findings.h"
#include "lab/trace/events.h"
#include "lab/trace/frames.h"
#include "reports/record.h"

#include <inttypes.h>
#include <libgen.h>

/* Events at one place are counted together, since every epoch forks its workers anew. */
struct reading {
    bool files_are_ours;
    json_t *initialisations, *forks; /* by their frames */
    json_t *initialised;             /* by PID, an entry of the first */
    json_t *forked;                  /* by PID, one of the second, until it calls exec */
    json_t *forked_early;            /* the PIDs of those that came before any initialisation */
    bool loaded;
};

static void reading_free(struct reading *reading)
{
    json_decref(reading->initialisations);
    json_decref(reading->forks);
    json_decref(reading->initialised);
    json_decref(reading->forked);
    json_decref(reading->forked_early);
}

bool trace_uses_empty_driver(const struct trial *trial, const struct faults *faults)
{
    return trial->trace_cuda && execution_cuda(trial, faults) == CUDA_UNSET && !machine_has_gpu();
}

int trace_prepare(const struct trial *trial, struct launch *launch, struct error *err)
{
    if (!trial->trace_cuda)
        return 0;
    AUTO_FREE char *library = resource_path(TRACE_LIBRARY, err);
    if (!library)
        return -1;
    /* By its name, since LD_PRELOAD can hold no path with a space. */
    strings_adopt(&launch->plan->env_prefix, xformat("LD_PRELOAD=%s", strrchr(library, '/') + 1));
    const char *directory = dirname(library);
    strings_add(&launch->shown, directory);
    strings_adopt(&launch->plan->env_prefix, xformat("LD_LIBRARY_PATH=%s", directory));
    if (!trace_uses_empty_driver(trial, launch->faults))
        return 0;
    AUTO_FREE char *driver = resource_path(TRACE_DRIVER_DIR, err);
    if (driver)
        strings_adopt(&launch->plan->env_prefix, xformat("LD_LIBRARY_PATH=%s", driver));
    return driver ? 0 : -1;
}

static void add_to_count(json_t *entry, int64_t change)
{
    json_object_set_new(entry, "count", json_integer(json_get_integer(entry, "count") + change));
}

static json_t *count_at(const struct reading *reading, json_t *places, const char *qualifier,
                        const struct strings *fields, size_t first_frame)
{
    AUTO_TEXT struct text key = {0};
    text_add(&key, qualifier);
    for (size_t i = first_frame; i < fields->count; i++)
        text_addf(&key, "\t%s", fields->items[i]);
    if (!json_object_get(places, text_get(&key)))
        json_object_set_new_nocheck(places, text_get(&key),
                                    frames_describe(fields->items + first_frame,
                                                    fields->count - first_frame,
                                                    reading->files_are_ours));
    json_t *entry = json_object_get(places, text_get(&key));
    add_to_count(entry, 1);
    return entry;
}

static void read_event(struct reading *reading, const char *line)
{
    AUTO_STRINGS struct strings fields = {0};
    strings_split(&fields, line, '\t');
    if (fields.count < 2)
        return;
    const char *verb = fields.items[0], *pid = fields.items[1];
    reading->loaded = true;
    if (strcmp(verb, "init") == 0) {
        json_object_set(reading->initialised, pid,
                        count_at(reading, reading->initialisations, "", &fields, 2));
    } else if (strcmp(verb, "fork") == 0 && fields.count > 2) {
        const char *after =
            json_get_string(json_object_get(reading->initialised, fields.items[2]), "where");
        json_t *entry = count_at(reading, reading->forks, after, &fields, 3);
        json_object_set_new(entry, "after", json_string(after));
        json_object_set(reading->forked, pid, entry);
    } else if (strcmp(verb, "early") == 0) {
        json_object_set_new(reading->forked_early, pid, json_true());
    } else if (json_object_get(reading->forked_early, pid)) {
        json_object_del(reading->forked_early, pid);
    } else if (json_object_get(reading->forked, pid)) {
        add_to_count(json_object_get(reading->forked, pid), -1);
        json_object_del(reading->forked, pid);
    }
}

static json_t *list_of(json_t *places)
{
    json_t *list = json_array(), *entry;
    const char *key;
    json_object_foreach (places, key, entry) {
        if (json_get_integer(entry, "count") > 0)
            json_array_append(list, entry);
    }
    return list;
}

static void add_places(const json_t *trace, json_t *findings)
{
    size_t i;
    const json_t *entry, *initialisations = json_object_get(trace, "initialisations");
    json_array_foreach (initialisations, i, entry)
        findings_add(findings, REMARK, "CUDA was initialised at %s",
                     json_get_string(entry, "where"));
    json_array_foreach (json_object_get(trace, "forks"), i, entry) {
        int64_t count = json_get_integer(entry, "count");
        findings_add(findings, REMARK, "then %" PRId64 " %s forked without exec at %s", count,
                     count == 1 ? "process was" : "processes were",
                     json_get_string(entry, "where"));
    }
}

/* A program that finished, and forked its workers in the right order, has no place to be shown. */
static void add_findings(const json_t *trace, bool forked_early, bool is_empty_driver,
                         json_t *record)
{
    json_t *findings = json_object_get(record, "findings");
    bool finished = strcmp(json_get_string(record, "outcome"), outcome_names[OUTCOME_OK]) == 0;
    if (!finished || !forked_early || json_array_size(json_object_get(trace, "forks")))
        add_places(trace, findings);
    if (!json_array_size(json_object_get(trace, "initialisations")))
        findings_add(findings, REMARK, "CUDA was never initialised");
    else if (is_empty_driver)
        findings_add(findings, REMARK,
                     "there is no GPU, so CUDA answered that it has no device; what the program "
                     "does only with one went untraced");
}

void trace_judge(const struct trial *trial, const struct faults *faults, const char *files,
                 json_t *record)
{
    CLEANUP(reading_free)
    struct reading reading = {.files_are_ours = !trial->sandbox.image,
                              .initialisations = json_object(),
                              .forks = json_object(),
                              .initialised = json_object(),
                              .forked = json_object(),
                              .forked_early = json_object()};
    struct error none;
    AUTO_TEXT struct text events = {0};
    AUTO_FREE char *path = xformat("%s/" TRACE_FILE, files);
    file_read(path, &events, &none);
    for (char *rest = events.data, *line; (line = strsep(&rest, "\n"));)
        read_event(&reading, line);
    if (!reading.loaded) {
        bool failed = record_verdict(record) == VERDICT_FAIL;
        record_overrule(record, failed ? VERDICT_FAIL : VERDICT_INCONCLUSIVE,
                        "--trace-cuda saw nothing, as with a statically linked program");
        return;
    }
    bool empty = trace_uses_empty_driver(trial, faults);
    bool stand_in = execution_cuda(trial, faults) == CUDA_STAND_IN;
    json_t *trace = json_pack("{ss so so}", "driver",
                              empty      ? "empty"
                              : stand_in ? "stand-in"
                                         : "real",
                              "initialisations", list_of(reading.initialisations), "forks",
                              list_of(reading.forks));
    json_object_set_new(record, "cuda_trace", trace);
    add_findings(trace, json_object_size(reading.forked_early) > 0, empty, record);
    if (json_array_size(json_object_get(trace, "forks")))
        record_overrule(
            record, VERDICT_FAIL,
            "it forked after initialising CUDA, which such a child cannot use: start the "
            "workers first, or spawn them");
}
