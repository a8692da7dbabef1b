/* Writes the events: the first initialisation, each fork, and the execs that make a fork
 * harmless. vfork and posix_spawn always lead to an exec, and are not traced. */
#include "base/ledger_writer.h"
#include "base/preload.h"
#include "lab/trace/events.h"
#include "lab/trace/preload/tracer.h"

#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/uio.h>

/* X(name, parameters, arguments). The next program reports the execl family's for them. */
#define EXECS(X)                                                                               \
    X(execv, (const char *path, char *const argv[]), (path, argv))                             \
    X(execvp, (const char *file, char *const argv[]), (file, argv))                            \
    X(execve, (const char *path, char *const argv[], char *const envp[]), (path, argv, envp))  \
    X(execvpe, (const char *file, char *const argv[], char *const envp[]), (file, argv, envp)) \
    X(fexecve, (int fd, char *const argv[], char *const envp[]), (fd, argv, envp))

#define DECLARE_NEXT(name, parameters, arguments) static __typeof__(name) *next_##name;
EXECS(DECLARE_NEXT)
DECLARE_NEXT(fork, , )

static char events_path[PATH_MAX];
/* A forked child inherits it, as it does CUDA's state, and exec clears both. */
static _Atomic pid_t initialiser;

/* Found now, because dlsym is not safe in the child of a program with threads. */
static void prepare(void)
{
    if (next_fork)
        return;
#define FIND_NEXT(name, parameters, arguments) next_##name = real_dlsym()(RTLD_NEXT, #name);
    EXECS(FIND_NEXT)
    FIND_NEXT(fork, , )
    const char *ledger = getenv(LEDGER_VARIABLE), *slash = ledger ? strrchr(ledger, '/') : NULL;
    if (slash)
        snprintf(events_path, sizeof events_path, "%.*s/" TRACE_FILE, (int)(slash - ledger),
                 ledger);
}

/* In one write, so that the lines of different processes do not mix. `other` may be 0. */
static void write_event(const char *verb, pid_t other, const struct stack *stack)
{
    int saved = errno;
    char head[48];
    int length = other ? snprintf(head, sizeof head, "%s\t%d\t%d", verb, getpid(), other)
                       : snprintf(head, sizeof head, "%s\t%d", verb, getpid());
    struct iovec parts[] = {{head, (size_t)length},
                            {stack ? (void *)stack->text : "", stack ? stack->length : 0},
                            {"\n", 1}};
    AUTO_CLOSE int fd = open(events_path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666);
    if (fd < 0 || writev(fd, parts, ARRAY_LENGTH(parts)) < 0)
        errno = saved; /* there is nobody to tell */
}

__attribute__((constructor)) static void begin_program(void)
{
    prepare();
    write_event("exec", 0, NULL);
}

/* False if another thread, or a parent, came first. */
static bool become_initialiser(void)
{
    return atomic_compare_exchange_strong(&initialiser, &(pid_t){0}, getpid());
}

EXPORTED void loaderlab_trace_cuda_init(void)
{
    prepare();
    if (!become_initialiser())
        return;
    struct stack stack;
    stack_capture(&stack);
    write_event("init", 0, &stack);
}

EXPORTED pid_t fork(void)
{
    prepare();
    if (!initialiser && driver_is_initialised() && become_initialiser())
        write_event("init", 0, NULL);
    struct stack stack;
    pid_t after = initialiser;
    if (after)
        stack_capture(&stack);
    pid_t pid = next_fork();
    if (pid == 0)
        write_event(after ? "fork" : "early", after, after ? &stack : NULL);
    return pid;
}

/* Before the call, since the new program may be static, or be given no environment. */
#define DEFINE_EXEC(name, parameters, arguments) \
    EXPORTED int name parameters                 \
    {                                            \
        prepare();                               \
        write_event("exec", 0, NULL);            \
        return next_##name arguments;            \
    }
EXECS(DEFINE_EXEC)
