/* A trapped system call: which point it is, which file it concerns, and its caller's memory. */
#pragma once

#include "faults/points.h"

#include <limits.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/types.h>

enum {
    NO_ARGUMENT = -1
};

/* For a call that no fault can strike. */
#define NO_POINT POINT_BATCH

enum guard {
    GUARD_SOCKETS = 1 << 0,
    GUARD_RENAMES = 1 << 1,
    GUARD_KEPT = 1 << 2,
    GUARD_OPENS = 1 << 3,
    GUARD_LOOKS = 1 << 4,
    GUARD_SAVES = 1 << 5,
};

struct syscall_info {
    int number;
    enum point point;
    int fd, path;   /* which arguments these are; with both, the path starts at the descriptor */
    unsigned guard; /* those that need to see it (guard.h) */
};

/* A negative number ends it. */
extern const struct syscall_info syscalls[];

struct call {
    uint64_t id;
    pid_t thread;
    uint64_t arguments[6], made_at;
    const struct syscall_info *syscall;
    enum point point;
    bool path_known;
    char path[PATH_MAX];
};

/* False if it is none of `syscalls`. */
bool call_decode(struct call *call, const struct seccomp_notif *notification);
/* Absolute, as the subject sees it; "" if it has none. Found on first use, since that costs more
 * than the trap itself. */
const char *call_path(struct call *call);
/* The same call, but with the path to which it renames. */
struct call call_of_target(const struct call *rename);
/* From now on, a path below `root` is given as the path that it stands for (mirror.h). */
void call_set_mirror(const char *root);
const char *call_without_mirror(const char *path);
uint64_t call_open_flags(const struct call *call);
bool call_is_from_linker(const struct call *call);
bool call_is_at(struct call *call, enum point point);
/* Returns how many bytes it got, which is fewer at the end of a mapping; or -1. */
ssize_t call_read_memory(const struct call *call, uint64_t address, void *buffer, size_t size);
