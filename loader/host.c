#include "loader/host.h"

#include "base/cleanup.h"
#include "base/machine.h"
#include "loader/common/fail.h"
#include "loader/device/device.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <sched.h>
#include <stdint.h>
#include <string.h>
#include <sys/syscall.h>

/* Every caller has a safe answer for a file that it cannot read, so nothing is retried. */
static bool read_line(const char *path, char *line, size_t size)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t length = fd < 0 ? -1 : pread(fd, line, size - 1, 0);
    if (length <= 0)
        return false;
    line[length] = '\0';
    return line[length - 1] == '\n';
}

int host_usable_cpus(void)
{
    long cpus = machine_cpus();
    char line[64], *end;
    if (read_line("/sys/fs/cgroup/cpu.max", line, sizeof line)) {
        long quota = strtol(line, &end, 10), period = strtol(end, NULL, 10);
        if (quota > 0 && period > 0 && (quota + period - 1) / period < cpus)
            cpus = (quota + period - 1) / period;
    }
    return cpus > 1 ? (int)cpus : 1;
}

static bool is_single_threaded(void)
{
    enum {
        NAME_FIELD = 2,
        THREADS_FIELD = 20
    };
    char line[2048];
    if (!read_line("/proc/self/stat", line, sizeof line))
        return false;
    const char *field = strrchr(line, ')');
    for (int number = NAME_FIELD; field && number < THREADS_FIELD; number++)
        field = strchr(field + 1, ' ');
    return field && strncmp(field, " 1 ", 3) == 0;
}

bool host_can_fork_safely(void)
{
    return is_single_threaded() && !cuda_is_initialised();
}

/* Since Linux 6.12 a thread that wakes takes the CPU at once from one with a longer slice. Older
 * kernels report no slice. */
void host_give_way(void)
{
#ifdef SYS_sched_getattr
    /* The first version of struct sched_attr, which older C libraries lack. */
    struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t slice, deadline, period;
    } own = {0};
    if (syscall(SYS_sched_getattr, 0, &own, sizeof own, 0) < 0 || own.policy != SCHED_OTHER ||
        own.slice == 0)
        return;
    own.slice += own.slice / 8;
    syscall(SYS_sched_setattr, 0, &own, 0);
#endif
}

/* Found at load time: the name may be relative, and the program may change directory. */
static char library_path[PATH_MAX];

__attribute__((constructor)) static void find_library(void)
{
    Dl_info self;
    if (dladdr(library_path, &self) && self.dli_fname && !realpath(self.dli_fname, library_path))
        snprintf(library_path, sizeof library_path, "%s", self.dli_fname);
}

int host_find_worker(char path[PATH_MAX], ll_error *err)
{
    static const char *const places[] = {"", "../libexec/loaderlab/", "../../libexec/loaderlab/"};
    const char *slash = strrchr(library_path, '/');
    int directory = slash ? (int)(slash + 1 - library_path) : 0;
    for (size_t i = 0; slash && i < ARRAY_LENGTH(places); i++) {
        int length =
            snprintf(path, PATH_MAX, "%.*s%sloaderlab-worker", directory, library_path, places[i]);
        if (length < PATH_MAX && access(path, X_OK) == 0)
            return 0;
    }
    return loader_fail(err, LL_E_WORKER, library_path,
                       "the program loaderlab-worker is neither beside %s nor in "
                       "../libexec/loaderlab",
                       library_path);
}
