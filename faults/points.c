#include "faults/points.h"

#include "faults/cuda/points.h"

#include <string.h>

#define SYSCALL (AT_ANY_POINT | AT_CALL | AT_SYSCALL)
#define CUDA_ROW(name) \
    {#name, "the CUDA runtime's function", AT_ANY_POINT | AT_CALL, false, "2,700"},

const struct point_info points[] = {
    [POINT_OPEN] = {"open", "open, openat, openat2, creat", SYSCALL | AT_FILE, true,
                    "EMFILE,EIO,ENOENT,EACCES,EINTR,ESTALE"},
    [POINT_READ] = {"read", "read, pread64, readv, preadv, preadv2", SYSCALL | AT_FILE | AT_READ,
                    true, "EIO,EINTR,ESTALE,ENOMEM"},
    [POINT_SEEK] = {"seek", "lseek", SYSCALL | AT_FILE, true, "EIO"},
    [POINT_STAT] = {"stat", "stat, lstat, fstat, newfstatat, statx", SYSCALL | AT_FILE, true,
                    "EIO,ESTALE,ENOMEM,EACCES"},
    [POINT_MMAP] = {"mmap", "mmap", SYSCALL | AT_FILE, true, "ENOMEM,ENODEV"},
    [POINT_MEMFD] = {"memfd", "memfd_create", SYSCALL, true, "EMFILE,ENOSYS,ENOMEM"},
    [POINT_FTRUNCATE] = {"ftruncate", "ftruncate", SYSCALL, true, "EIO,EFBIG,EINTR"},
    [POINT_FALLOCATE] = {"fallocate", "fallocate", SYSCALL, true, "ENOSPC,EINTR,EOPNOTSUPP"},
    [POINT_SHM_OPEN] = {"shm_open", "any open under /dev/shm", SYSCALL | AT_FILE, true,
                        "EACCES,ENOSPC,EMFILE"},
    [POINT_FORK] = {"fork", "fork, vfork, and a clone that makes a process", SYSCALL, false,
                    "EAGAIN,ENOMEM"},
    [POINT_THREAD] = {"thread", "a clone that makes a thread", SYSCALL, false, "EAGAIN,ENOMEM"},
    [POINT_EXEC] = {"exec", "execve, execveat", SYSCALL, true, "ENOMEM,ENOENT"},
    [POINT_PIPE] = {"pipe", "pipe, pipe2, socketpair", SYSCALL, false, "EMFILE,ENFILE"},
    [POINT_SENDMSG] = {"sendmsg", "sendmsg, sendmmsg", SYSCALL, false,
                       "ENOBUFS,EINTR,ETOOMANYREFS"},
    [POINT_CHECKPOINT] = {"checkpoint", "a write to a file that the job saves between batches",
                          SYSCALL, true, "ENOSPC,EIO"},
    [POINT_BATCH] = {"batch", "a batch line in the ledger", AT_ANY_POINT | AT_FILE | AT_BATCH, true,
                     NULL},
    [POINT_HTTP] = {"http", "a request to the server of --serve", AT_ANY_POINT | AT_HTTP, true,
                    NULL},
    CUDA_POINTS(CUDA_ROW){0},
};

const struct action_info actions[] = {
    [ACTION_ERROR] = {"error", "error=CODE", "the call fails: EIO, 5, or a CUDA error's number",
                      AT_CALL, TAKES_ERROR, .forced = true, .spoils = SPOILS_SAMPLES},
    [ACTION_RETVAL] = {"retval", "retval=N", "the call does nothing and returns N", AT_SYSCALL,
                       TAKES_NUMBER, .forced = true, .spoils = SPOILS_CONTENT, .tried = "0"},
    [ACTION_DELAY] = {"delay", "delay=TIME", "the call waits, then runs", AT_ANY_POINT,
                      TAKES_DURATION, .forced = true, .needs = NEEDS_GO_AHEAD,
                      .tried = "5ms,30ms,100ms"},
    [ACTION_STALL] = {"stall", "stall", "the call never returns", AT_ANY_POINT, .forced = true,
                      .needs = NEEDS_GO_AHEAD},
    [ACTION_SHORT] = {"short", "short[=SIZE]", "a read of a file gives half as much, or SIZE",
                      AT_READ, TAKES_NONZERO_SIZE, .forced = true, .needs = NEEDS_PTRACE,
                      .spoils = SPOILS_CONTENT},
    [ACTION_FLIP] = {"flip", "flip[=BITS]",
                     "one bit of what a file or a reply gave is flipped, or BITS",
                     AT_READ | AT_HTTP, TAKES_BITS, .forced = true, .needs = NEEDS_PTRACE,
                     .spoils = SPOILS_CONTENT},
    [ACTION_SIGNAL] = {"signal", "signal=NAME", "the process gets the signal", AT_ANY_POINT,
                       TAKES_SIGNAL, .tried = "KILL,SEGV,STOP,TERM,INT"},
    [ACTION_UNLINK] = {"unlink", "unlink", "the file, in /dev/shm or --data, is removed", AT_FILE,
                       .needs = NEEDS_SANDBOX, .spoils = SPOILS_FILES | SPOILS_SAMPLES},
    [ACTION_TRUNCATE] = {"truncate", "truncate[=SIZE]",
                         "the file, in /dev/shm or --data, is cut to half, or to SIZE", AT_FILE,
                         TAKES_SIZE, .needs = NEEDS_SANDBOX,
                         .spoils = SPOILS_FILES | SPOILS_CONTENT},
    [ACTION_INTERLEAVE] = {"interleave", "interleave",
                           "a read waits until another reader has moved the same offset", AT_READ,
                           .forced = true, .spoils = SPOILS_CONTENT},
    [ACTION_FILL_SHM] = {"fill-shm", "fill-shm", "/dev/shm is filled, and kept full", AT_ANY_POINT,
                         .needs = NEEDS_SANDBOX | NEEDS_SIZED_SHM},
    [ACTION_PAUSE] = {"pause", "pause=TIME", "one process is stopped for so long, and then goes on",
                      AT_BATCH, TAKES_DURATION, .tried = "5ms,30ms,100ms"},
    [ACTION_STATUS] = {"status", "status=N", "the reply is that error, as an object store words it",
                       AT_HTTP, TAKES_STATUS, .forced = true, .spoils = SPOILS_SAMPLES,
                       .tried = "503,429,500,504,408"},
    [ACTION_RESET] = {"reset", "reset", "the connection is reset", AT_HTTP, .forced = true,
                      .spoils = SPOILS_SAMPLES | SPOILS_CONTENT},
    [ACTION_CUT] = {"cut", "cut[=SIZE]", "the connection is closed after half of the body, or SIZE",
                    AT_HTTP, TAKES_PLACE, .forced = true, .spoils = SPOILS_SAMPLES | SPOILS_CONTENT,
                    .tried = "0,50%,99%,inside,between"},
    [ACTION_SLOW] = {"slow", "slow=SIZE", "the body comes at so many bytes a second", AT_HTTP,
                     TAKES_RATE, .forced = true, .tried = "4m"},
    [ACTION_REPLACE] = {"replace", "replace", "the object changes between two ranges", AT_HTTP,
                        .forced = true, .spoils = SPOILS_CONTENT},
    {0},
};

bool action_works_at(enum action action, enum point point)
{
    return actions[action].at & points[point].offers;
}

int point_find(const char *name)
{
    for (int i = 0; points[i].name; i++) {
        if (strcmp(points[i].name, name) == 0)
            return i;
    }
    return -1;
}

int action_find(const char *name)
{
    for (int i = 0; actions[i].name; i++) {
        if (strcmp(actions[i].name, name) == 0)
            return i;
    }
    return -1;
}

bool point_is_cuda(enum point point)
{
    return point >= POINT_FIRST_CUDA;
}
