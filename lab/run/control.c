#include "lab/run/control.h"

#include "base/files.h"
#include "lab/judge/judge.h"
#include "lab/run/inputs.h"
#include "lab/spec/options.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/file.h>
#include <xxhash.h>

#define INPUTS_FILE "inputs"

static int copy_files(const char *from, const char *to, struct error *err)
{
    static const char *const names[] = {HISTORY_FILE, LEDGER_FILE, ACCESS_FILE, FETCH_FILE};
    for (size_t i = 0; i < ARRAY_LENGTH(names); i++) {
        AUTO_FREE char *source = path_below(from, names[i]), *copy = path_below(to, names[i]);
        if (path_exists(source) && file_copy(source, copy, err) < 0)
            return -1;
    }
    return 0;
}

/* By a rename, so that no trial ever finds half of one. */
static int keep(const struct execution *control, const struct strings *inputs, const char *path,
                struct error *err)
{
    AUTO_REMOVE char *draft = path_of_draft(path);
    AUTO_FREE char *list = path_below(draft, INPUTS_FILE);
    if (directory_make(draft, err) < 0 || copy_files(control->launch.files, draft, err) < 0 ||
        inputs_append(list, inputs, err) < 0)
        return -1;
    directory_remove(path);
    if (rename(draft, path) < 0 && !is_directory(path))
        return error_errno(err, ERROR_SYSTEM, "cannot keep the control as %s", path);
    return 0;
}

/* As a copy, since another trial may find it stale and replace it. */
static int take_kept(const char *path, struct execution *control, struct error *err)
{
    if (!(control->directory = sandbox_make_directory(err)) ||
        copy_files(path, control->directory, err) < 0)
        return -1;
    execution_load(control->directory, control);
    return 0;
}

/* Waits while another trial makes this control. Where there are no locks, both make it. */
static int lock(const char *path, struct place *place)
{
    AUTO_FREE char *name = xformat("%s.lock", path);
    int fd = open(name, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) < 0) {
        pool_set_waiting(place, true);
        flock(fd, LOCK_EX);
        pool_await_cpu(place);
    }
    return fd;
}

int controls_note_inputs(struct controls *controls, const struct strings *inputs, struct error *err)
{
    if (!controls->inputs_file)
        return 0;
    AUTO_STRINGS struct strings fresh = {0};
    pthread_mutex_lock(&controls->lock);
    for (size_t i = 0; i < inputs->count; i++) {
        if (!strings_contain_sorted(&controls->inputs, inputs->items[i]))
            strings_add(&fresh, inputs->items[i]);
    }
    strings_extend(&controls->inputs, &fresh);
    strings_sort(&controls->inputs);
    int result = inputs_append(controls->inputs_file, &fresh, err);
    pthread_mutex_unlock(&controls->lock);
    return result;
}

/* `path` is where to keep it, or NULL. */
static int run(struct controls *controls, const struct spec *spec, enum control_kind kind,
               const char *path, struct place *place, struct execution *control, struct error *err)
{
    struct purpose purpose = {.is_control = true,
                              .goes_further = kind == CONTROL_SECOND || kind == CONTROL_RESEEDED,
                              .counts = kind == CONTROL_COUNTING,
                              .is_reseeded = kind == CONTROL_RESEEDED,
                              .notes_opens = path || controls->inputs_file || spec->damage.count,
                              .notes_looks = spec->controls};
    struct timespec began;
    clock_gettime(CLOCK_REALTIME, &began);
    if (execution_run(spec, &purpose, place, control, err) < 0)
        return -1;
    if (!path && !controls->inputs_file)
        return 0;
    AUTO_STRINGS struct strings inputs =
        inputs_of_run(spec, control, began, spec->controls ? INPUTS_ALL : INPUTS_MAIN);
    AUTO_FREE char *failure = judge_control(spec, &control->launch.history);
    if (controls_note_inputs(controls, &inputs, err) < 0)
        return -1;
    return failure || !path ? 0 : keep(control, &inputs, path, err);
}

int control_get(struct controls *controls, const struct spec *spec, enum control_kind kind,
                struct place *place, struct execution *control, struct error *err)
{
    const char *kept = spec->controls ? spec->controls : controls->directory;
    /* What a trial leaves in --writable changes what the next one does. */
    if (!kept || spec->sandbox.writable.count)
        return run(controls, spec, kind, NULL, place, control, err);
    if (directory_make(kept, err) < 0)
        return -1;
    AUTO_FREE char *counted = kind == CONTROL_COUNTING ? strings_to_shell(&spec->faults) : NULL;
    uint64_t hash = spec_hash_control(spec);
    hash = counted ? XXH3_64bits_withSeed(counted, strlen(counted), hash) : hash;
    AUTO_FREE char *path =
        xformat("%s/%016" PRIx64 "-%d%s", kept, hash, kind, spec->may_start_warm ? "-warm" : "");
    AUTO_FREE char *list = path_below(path, INPUTS_FILE);
    AUTO_CLOSE int held = lock(path, place);
    AUTO_FREE char *change = inputs_find_change(list);
    return change ? run(controls, spec, kind, path, place, control, err)
                  : take_kept(path, control, err);
}

void controls_free(struct controls *controls)
{
    cleanup_temporary_directory(&controls->directory);
    free(controls->inputs_file);
    strings_free(&controls->inputs);
}
