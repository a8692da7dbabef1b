#include "faults/agent/call.h"

#include "base/files.h"
#include "faults/agent/shm.h"
#include "observe/proc.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#define NONE NO_ARGUMENT
#define FACCESSAT2 439 /* on every architecture; older headers lack it */

const struct syscall_info syscalls[] = {
    {SYS_read, POINT_READ, 0, NONE, 0},
    {SYS_pread64, POINT_READ, 0, NONE, 0},
    {SYS_readv, POINT_READ, 0, NONE, 0},
    {SYS_preadv, POINT_READ, 0, NONE, 0},
    {SYS_preadv2, POINT_READ, 0, NONE, 0},
    {SYS_openat, POINT_OPEN, 0, 1, GUARD_OPENS | GUARD_SAVES},
    {SYS_openat2, POINT_OPEN, 0, 1, GUARD_OPENS | GUARD_SAVES},
    {SYS_lseek, POINT_SEEK, 0, NONE, 0},
    {SYS_fstat, POINT_STAT, 0, NONE, 0},
    {SYS_newfstatat, POINT_STAT, 0, 1, GUARD_LOOKS},
    {SYS_statx, POINT_STAT, 0, 1, GUARD_LOOKS},
    {SYS_mmap, POINT_MMAP, 4, NONE, 0},
    {SYS_memfd_create, POINT_MEMFD, NONE, 0, 0},
    {SYS_ftruncate, POINT_FTRUNCATE, 0, NONE, 0},
    {SYS_fallocate, POINT_FALLOCATE, 0, NONE, 0},
    {SYS_clone, POINT_FORK, NONE, NONE, 0},
    {SYS_clone3, POINT_FORK, NONE, NONE, 0},
    {SYS_execve, POINT_EXEC, NONE, 0, GUARD_OPENS},
    {SYS_execveat, POINT_EXEC, 0, 1, GUARD_OPENS},
    {SYS_pipe2, POINT_PIPE, NONE, NONE, 0},
    {SYS_socketpair, POINT_PIPE, NONE, NONE, 0},
    {SYS_sendmsg, POINT_SENDMSG, NONE, NONE, GUARD_SOCKETS},
    {SYS_sendmmsg, POINT_SENDMSG, NONE, NONE, GUARD_SOCKETS},
    {SYS_write, POINT_CHECKPOINT, 0, NONE, 0},
    {SYS_pwrite64, POINT_CHECKPOINT, 0, NONE, 0},
    {SYS_writev, POINT_CHECKPOINT, 0, NONE, 0},
    {SYS_pwritev, POINT_CHECKPOINT, 0, NONE, 0},
    {SYS_sendfile, POINT_CHECKPOINT, 0, NONE, 0},
    {SYS_copy_file_range, POINT_CHECKPOINT, 2, NONE, 0},
    {SYS_sendto, NO_POINT, NONE, NONE, GUARD_SOCKETS},
    {SYS_bind, NO_POINT, NONE, NONE, GUARD_SOCKETS},
    {SYS_connect, NO_POINT, NONE, NONE, GUARD_SOCKETS},
    {SYS_renameat, NO_POINT, 0, 1, GUARD_RENAMES | GUARD_KEPT | GUARD_SAVES},
    {SYS_renameat2, NO_POINT, 0, 1, GUARD_RENAMES | GUARD_KEPT | GUARD_SAVES},
    {SYS_statfs, NO_POINT, NONE, 0, GUARD_LOOKS},
    {SYS_faccessat, NO_POINT, 0, 1, GUARD_LOOKS},
    {FACCESSAT2, NO_POINT, 0, 1, GUARD_LOOKS},
#ifdef SYS_open /* aarch64 has none of the old calls */
    {SYS_open, POINT_OPEN, NONE, 0, GUARD_OPENS | GUARD_SAVES},
    {SYS_creat, POINT_OPEN, NONE, 0, 0},
    {SYS_stat, POINT_STAT, NONE, 0, GUARD_LOOKS},
    {SYS_lstat, POINT_STAT, NONE, 0, GUARD_LOOKS},
    {SYS_access, NO_POINT, NONE, 0, GUARD_LOOKS},
    {SYS_fork, POINT_FORK, NONE, NONE, 0},
    {SYS_vfork, POINT_FORK, NONE, NONE, 0},
    {SYS_pipe, POINT_PIPE, NONE, NONE, 0},
    {SYS_rename, NO_POINT, NONE, 0, GUARD_RENAMES | GUARD_KEPT | GUARD_SAVES},
#endif
    {.number = -1},
};

ssize_t call_read_memory(const struct call *call, uint64_t address, void *buffer, size_t size)
{
    struct iovec local = {buffer, size}, remote = {(void *)address, size};
    ssize_t got = process_vm_readv(call->thread, &local, 1, &remote, 1, 0);
    if (got > 0)
        return got;
    /* Older container profiles forbid that call. */
    AUTO_FREE char *path = xformat("/proc/%d/mem", call->thread);
    AUTO_CLOSE int memory = open(path, O_RDONLY | O_CLOEXEC);
    return memory < 0 ? -1 : pread(memory, buffer, size, (off_t)address);
}

static bool makes_thread(const struct call *call)
{
    uint64_t flags = 0;
    if (call->syscall->number == SYS_clone)
        flags = call->arguments[0];
    else if (call->syscall->number == SYS_clone3)
        call_read_memory(call, call->arguments[0], &flags, sizeof flags);
    return flags & CLONE_THREAD;
}

bool call_decode(struct call *call, const struct seccomp_notif *notification)
{
    call->id = notification->id;
    call->thread = (pid_t)notification->pid;
    memcpy(call->arguments, notification->data.args, sizeof call->arguments);
    call->made_at = notification->data.instruction_pointer;
    call->path_known = false;
    for (call->syscall = syscalls; call->syscall->number >= 0; call->syscall++) {
        if (call->syscall->number == notification->data.nr) {
            call->point = makes_thread(call) ? POINT_THREAD : call->syscall->point;
            return true;
        }
    }
    return false;
}

/* Drops "." and empty parts; ".." stays, since what it means depends on links. */
static void append_name(char *path, char *name)
{
    size_t length = strcmp(path, "/") == 0 ? 0 : strlen(path);
    for (const char *part; (part = strsep(&name, "/"));) {
        if (*part && strcmp(part, ".") != 0 && length + strlen(part) + 2 <= PATH_MAX)
            length += (size_t)sprintf(path + length, "/%s", part);
    }
}

static void find_path(struct call *call)
{
    const struct syscall_info *syscall = call->syscall;
    char name[PATH_MAX] = "";
    if (syscall->path != NO_ARGUMENT) {
        ssize_t got = call_read_memory(call, call->arguments[syscall->path], name, sizeof name - 1);
        name[got > 0 ? got : 0] = '\0';
    }
    int fd = syscall->fd == NO_ARGUMENT ? AT_FDCWD : (int)call->arguments[syscall->fd];
    snprintf(call->path, sizeof call->path, "%s", *name == '/' ? "/" : "");
    if (call->point == POINT_MMAP && (call->arguments[3] & MAP_ANONYMOUS))
        return;
    if (call->point == POINT_MEMFD)
        snprintf(call->path, sizeof call->path, "/memfd:%.255s", name);
    else if (*name != '/' && fd != AT_FDCWD)
        proc_link(call->path, sizeof call->path, "/proc/%d/fd/%d", call->thread, fd);
    else if (*name != '/' && *name)
        proc_link(call->path, sizeof call->path, "/proc/%d/cwd", call->thread);
    if (call->point != POINT_MEMFD)
        append_name(call->path, name);
}

static const char *mirror = "";

void call_set_mirror(const char *root)
{
    mirror = root;
}

const char *call_without_mirror(const char *path)
{
    return path + (path_is_within(path, mirror) ? strlen(mirror) : 0);
}

const char *call_path(struct call *call)
{
    if (!call->path_known)
        find_path(call);
    call->path_known = true;
    return call_without_mirror(call->path);
}

struct call call_of_target(const struct call *rename)
{
    struct call target = *rename;
    int each = rename->syscall->path + 1; /* arguments for each of its two paths */
    memcpy(target.arguments, rename->arguments + each, (size_t)each * sizeof *target.arguments);
    find_path(&target);
    target.path_known = true;
    return target;
}

uint64_t call_open_flags(const struct call *call)
{
    uint64_t flags = call->arguments[call->syscall->path + 1];
    if (call->syscall->number == SYS_openat2) /* they lead its struct open_how */
        call_read_memory(call, flags, &flags, sizeof flags);
    return flags;
}

/* O_TMPFILE makes an object in the directory that it names. */
static bool makes_nameless_file(const struct call *call)
{
    return (call_open_flags(call) & O_TMPFILE) == O_TMPFILE;
}

static bool opens_shared_object(struct call *call)
{
    return starts_with(call_path(call), SHM_DIR "/") ||
           (strcmp(call_path(call), SHM_DIR) == 0 && makes_nameless_file(call));
}

bool call_is_from_linker(const struct call *call)
{
    AUTO_FREE char *path = xformat("/proc/%d/maps", call->thread);
    AUTO_FCLOSE FILE *maps = fopen(path, "re");
    for (char line[PATH_MAX + 128], *rest; maps && fgets(line, sizeof line, maps);) {
        if (call->made_at >= strtoull(line, &rest, 16) &&
            call->made_at < strtoull(rest + 1, NULL, 16))
            return strstr(line, "/ld-") != NULL;
    }
    return false;
}

bool call_is_at(struct call *call, enum point point)
{
    if (point == POINT_SHM_OPEN)
        return call->point == POINT_OPEN && opens_shared_object(call);
    return call->point == point;
}
