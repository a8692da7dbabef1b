/* Gathers a thread's stack, and reads its native frames. */
#include "base/preload.h"
#include "lab/trace/preload/tracer.h"

#include <errno.h>
#include <execinfo.h>
#include <limits.h>
#include <link.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    COPY_SECONDS = 2
};

void stack_add_frame(struct stack *stack, const char *format, ...)
{
    char *start = stack->text + stack->length;
    size_t room = sizeof stack->text - stack->length - 1;
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(start + 1, room, format, arguments);
    va_end(arguments);
    if (length < 0 || (size_t)length >= room)
        return;
    *start = '\t';
    for (char *breaker = start + 1; (breaker = strpbrk(breaker, "\t\n"));)
        *breaker = '?';
    stack->length += 1 + (size_t)length;
}

/* The address as the object's own file has it: less the base, unless it is linked at a fixed one.
 */
static size_t address_in_file(const char *address, const Dl_info *place)
{
    const ElfW(Ehdr) *header = place->dli_fbase;
    return (size_t)address - (header->e_type == ET_EXEC ? 0 : (size_t)place->dli_fbase);
}

static void add_native_frames(struct stack *stack)
{
    char program[PATH_MAX] = "";
    Dl_info own, place;
    if (readlink("/proc/self/exe", program, sizeof program - 1) < 0 ||
        !dladdr((void *)stack_capture, &own))
        return;
    void *returns[FRAMES_MAX];
    for (int i = 0, count = backtrace(returns, FRAMES_MAX); i < count; i++) {
        const char *call = (const char *)returns[i] - 1;
        if (!dladdr(call, &place) || place.dli_fbase == own.dli_fbase)
            continue;
        bool is_program =
            !*place.dli_fname || strcmp(place.dli_fname, program_invocation_name) == 0;
        stack_add_frame(stack, "n%zx %s %s", address_in_file(call, &place),
                        place.dli_sname ? place.dli_sname : "?",
                        is_program ? program : place.dli_fname);
    }
}

static _Noreturn void run_as_copy(struct stack *shared)
{
    sigset_t alarm_only;
    sigemptyset(&alarm_only);
    sigaddset(&alarm_only, SIGALRM);
    signal(SIGALRM, SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &alarm_only, NULL);
    alarm(COPY_SECONDS);
    add_native_frames(shared);
    _exit(0);
}

/* backtrace and dladdr take locks and allocate, so a copy of this process calls them. If a lock was
 * held when it was made, its alarm ends it, and only the frames are lost. The bare clone runs no
 * fork handlers, sends no SIGCHLD and is hidden from the program's wait(). */
static void add_native_frames_in_copy(struct stack *stack)
{
    struct stack *shared =
        mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED)
        return;
    sigset_t all, before;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &before); /* the program's handlers must not run in the copy */
    long copy = syscall(SYS_clone, 0, NULL, NULL, NULL, NULL);
    if (copy == 0)
        run_as_copy(shared);
    if (copy > 0)
        syscall(SYS_wait4, copy, NULL, __WCLONE, NULL);
    sigprocmask(SIG_SETMASK, &before, NULL);
    *stack = *shared;
    munmap(shared, sizeof *shared);
}

void stack_capture(struct stack *stack)
{
    int saved = errno;
    stack->length = 0;
    python_add_frames(stack);
    if (stack->length == 0)
        add_native_frames_in_copy(stack);
    errno = saved;
}
