#include "aid/rescue/descriptors.h"

#include "base/cleanup.h"

rlim_t descriptors_raise_limit(rlim_t wanted)
{
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    struct rlimit raised = {wanted < limit.rlim_max ? wanted : limit.rlim_max, limit.rlim_max};
    if (raised.rlim_cur > limit.rlim_cur && setrlimit(RLIMIT_NOFILE, &raised) == 0)
        return raised.rlim_cur;
    return limit.rlim_cur;
}

/* By their list, since the limit can be a billion. */
void descriptors_close_others(bool (*keep)(int fd, const void *context), const void *context)
{
    AUTO_CLOSEDIR DIR *list = opendir("/proc/self/fd");
    for (const struct dirent *entry; list && (entry = readdir(list));) {
        int fd = (int)strtol(entry->d_name, NULL, 10);
        if (entry->d_name[0] != '.' && fd != dirfd(list) && !keep(fd, context))
            close(fd);
    }
}
