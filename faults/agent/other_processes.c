#include "faults/agent/other_processes.h"

#include "base/alloc.h"
#include "base/cleanup.h"
#include "observe/proc.h"

#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

bool is_other_process(pid_t pid)
{
    struct process process;
    return process_read(pid, &process) && pid != getpid() && !process_descends_from(pid, getpid());
}

/* By its inode, since sem_open maps a file before it gives it its name. */
static bool has_mapped(pid_t pid, const struct stat *file)
{
    AUTO_FREE char *path = xformat("/proc/%d/maps", pid);
    AUTO_FREE char *identity = xformat(" %02x:%02x %ju ", major(file->st_dev), minor(file->st_dev),
                                       (uintmax_t)file->st_ino);
    AUTO_FCLOSE FILE *maps = fopen(path, "re");
    for (char line[PATH_MAX + 128]; maps && fgets(line, sizeof line, maps);) {
        if (strstr(line, identity))
            return true;
    }
    return false;
}

/* By its name, since stat could wait for ever on a descriptor of a dead network file system. */
static bool has_open(pid_t pid, const char *file)
{
    AUTO_FREE char *path = xformat("/proc/%d/fd", pid);
    AUTO_CLOSEDIR DIR *dir = opendir(path);
    for (struct dirent *entry; dir && (entry = readdir(dir));) {
        char target[PATH_MAX];
        if (proc_link(target, sizeof target, "%s/%s", path, entry->d_name) > 0 &&
            strcmp(target, file) == 0)
            return true;
    }
    return false;
}

bool other_process_holds(const char *path)
{
    struct stat file;
    AUTO_CLOSEDIR DIR *dir = lstat(path, &file) == 0 ? opendir("/proc") : NULL;
    for (struct dirent *entry; dir && (entry = readdir(dir));) {
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        if (pid > 0 && (has_open(pid, path) || has_mapped(pid, &file)) && is_other_process(pid))
            return true;
    }
    return false;
}
