/* The fault table: where a fault can strike (a point), what it can do there (an action), what that
 * needs and what it can spoil. The agent's injector carries the actions out. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum point {
    POINT_OPEN,
    POINT_READ,
    POINT_SEEK,
    POINT_STAT,
    POINT_MMAP,
    POINT_MEMFD,
    POINT_FTRUNCATE,
    POINT_FALLOCATE,
    POINT_SHM_OPEN,
    POINT_FORK,
    POINT_THREAD,
    POINT_EXEC,
    POINT_PIPE,
    POINT_SENDMSG,
    POINT_CHECKPOINT,
    POINT_BATCH, /* those before it are system calls */
    POINT_HTTP,
    POINT_FIRST_CUDA, /* and then the rest of CUDA_POINTS */
};

enum action {
    ACTION_ERROR,
    ACTION_RETVAL,
    ACTION_DELAY,
    ACTION_STALL,
    ACTION_SHORT,
    ACTION_FLIP,
    ACTION_SIGNAL,
    ACTION_UNLINK,
    ACTION_TRUNCATE,
    ACTION_INTERLEAVE,
    ACTION_FILL_SHM,
    ACTION_PAUSE,
    ACTION_STATUS, /* from here on, they are for http alone */
    ACTION_RESET,
    ACTION_CUT,
    ACTION_SLOW,
    ACTION_REPLACE,
    ACTION_COUNT,
};

#define POINT_BIT(point) (UINT64_C(1) << (point))

/* What a point offers. An action works at the points that offer what it is `at`. */
enum {
    AT_ANY_POINT = 1 << 0,
    AT_CALL = 1 << 1,
    AT_SYSCALL = 1 << 2,
    AT_FILE = 1 << 3,
    AT_READ = 1 << 4,
    AT_BATCH = 1 << 5,
    AT_HTTP = 1 << 6,
};

/* What follows an action's "=". */
enum action_value {
    TAKES_NOTHING,
    TAKES_ERROR,
    TAKES_NUMBER,
    TAKES_DURATION,
    TAKES_SIZE,
    TAKES_NONZERO_SIZE,
    TAKES_BITS,
    TAKES_SIGNAL,
    TAKES_STATUS,
    TAKES_RATE,
    TAKES_PLACE, /* as at= does */
};

enum {
    NEEDS_SANDBOX = 1 << 0,   /* it removes or overwrites something */
    NEEDS_PTRACE = 1 << 1,    /* the agent reads through the subject's own descriptor */
    NEEDS_SIZED_SHM = 1 << 2, /* an ample one is half of all memory */
    NEEDS_GO_AHEAD = 1 << 3,  /* at a batch, the subject must wait for the agent's answer */
};

/* What can become of the data. A subject that finishes all the same has to prove its samples. */
enum {
    SPOILS_FILES = 1 << 0,   /* its files are changed or deleted, so the trial needs a copy */
    SPOILS_CONTENT = 1 << 1, /* the subject may get wrong bytes */
    SPOILS_SAMPLES = 1 << 2, /* samples may go missing */
};

struct point_info {
    const char *name, *covers;
    unsigned offers; /* AT_* */
    bool has_path;
    const char *errors; /* those that it really has, for a sweep; the most telling first */
};

struct action_info {
    const char *name, *usage, *effect;
    unsigned at;
    enum action_value value;
    bool forced; /* the trial's fidelity is `injected`, not `real` */
    unsigned needs, spoils;
    const char *tried; /* the values from which a sweep draws, with commas; may be NULL */
};

/* Indexed by their enums; a NULL name ends each. */
extern const struct point_info points[];
extern const struct action_info actions[];

/* -1 if there is none of that name. */
int point_find(const char *name);
int action_find(const char *name);
bool action_works_at(enum action action, enum point point);
bool point_is_cuda(enum point point);
