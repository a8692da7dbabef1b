#include "lab/run/control.h"

#include "base/files.h"
#include "lab/judge/judge.h"
#include "lab/spec/options.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/file.h>

/* By a rename, so that no trial ever finds half of one. */
static int keep(const struct execution *control, const char *path, struct error *err)
{
    static const char *const names[] = {HISTORY_FILE, LEDGER_FILE};
    AUTO_REMOVE char *draft = path_of_draft(path);
    if (directory_make(draft, err) < 0)
        return -1;
    for (size_t i = 0; i < ARRAY_LENGTH(names); i++) {
        AUTO_FREE char *from = xformat("%s/%s", control->launch.files, names[i]);
        AUTO_FREE char *to = xformat("%s/%s", draft, names[i]);
        if (file_copy(from, to, err) < 0)
            return -1;
    }
    if (rename(draft, path) < 0 && !is_directory(path))
        return error_errno(err, ERROR_SYSTEM, "cannot keep the control as %s", path);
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
        pool_set_waiting(place, false);
    }
    return fd;
}

int control_get(const struct spec *spec, const char *kept, int number, struct place *place,
                struct execution *control, struct error *err)
{
    if (!kept)
        return execution_run(spec, EXECUTION_CONTROL, place, control, err);
    if (directory_make(kept, err) < 0)
        return -1;
    AUTO_FREE char *path = xformat("%s/%016" PRIx64 "-%d", kept, spec_hash_control(spec), number);
    AUTO_CLOSE int held = lock(path, place);
    if (is_directory(path)) {
        execution_load(path, control);
        return 0;
    }
    if (execution_run(spec, EXECUTION_CONTROL, place, control, err) < 0)
        return -1;
    AUTO_FREE char *failure = judge_control(&control->launch.history);
    return failure ? 0 : keep(control, path, err);
}
