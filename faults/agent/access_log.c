#include "faults/agent/access_log.h"

#include "base/files.h"
#include "faults/accesses.h"
#include "faults/agent/event_log.h"
#include "faults/agent/shm.h"
#include "faults/plan.h"
#include "observe/proc.h"

#include <fcntl.h>

static FILE *file;

void access_log_open(const char *directory)
{
    AUTO_FREE char *path = path_below(directory, ACCESS_FILE);
    file = fopen(path, "ae"); /* a warm start finds those of the imports there */
}

static void add(enum access_kind kind, const char *path)
{
    access_write(file, &(struct access){kind, trial_lines(), path});
}

static bool only_writes(const struct call *call)
{
    return call->point == POINT_OPEN && (call_open_flags(call) & O_ACCMODE) == O_WRONLY;
}

/* Links are followed here, since the subject may have made them itself. */
void access_log_note(struct call *call, bool opens)
{
    if (!file)
        return;
    const char *given = call_path(call);
    /* What is written to /dev/shm may be a test of its size. */
    if (only_writes(call) && !path_is_within(given, SHM_DIR))
        return;
    if (*given != '/' || path_is_within(given, "/proc") || path_is_within(given, "/sys"))
        return;
    char link[PATH_MAX];
    AUTO_CLOSE int fd = open(call->path, O_PATH | O_CLOEXEC);
    if (fd < 0 || proc_link(link, sizeof link, "/proc/self/fd/%d", fd) < 0) {
        add(ACCESS_MISSING, given);
        return;
    }
    const char *real = call_without_mirror(link);
    if (strcmp(real, given) != 0)
        add(ACCESS_LINKED, given);
    add(opens ? ACCESS_OPENED : ACCESS_LOOKED, real);
}

void access_log_add(enum access_kind kind, const char *path)
{
    if (file)
        add(kind, path);
}

void access_log_close(void)
{
    cleanup_fclose(&file);
    file = NULL; /* the subject may still be making calls */
}
