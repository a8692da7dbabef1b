/* Hands libFuzzer's inputs to a target. Its limits count CPU time, where libFuzzer's own would
 * count the time for which the machine was busy with something else. */
#include "base/tests/fuzz/fuzz.h"

#include <signal.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <time.h>

enum {
    MOST_SECONDS_FOR_AN_INPUT = 20
};

static struct rlimit cpu_limit;

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);

static void on_slow_input(int number)
{
    static const char message[] = "this input takes too long\n";
    (void)number;
    (void)!write(STDERR_FILENO, message, sizeof message - 1);
    abort();
}

/* The kernel counts by ticks and may be early, but asks again each second. On SIGUSR1 libFuzzer
 * finishes its input, prints its totals and exits with status 0. */
static void on_cpu_limit(int number)
{
    (void)number;
    struct timespec used;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
    if ((rlim_t)used.tv_sec >= cpu_limit.rlim_cur)
        raise(SIGUSR1);
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    (void)argc, (void)argv;
    getrlimit(RLIMIT_CPU, &cpu_limit);
    signal(SIGPROF, on_slow_input);
    signal(SIGXCPU, on_cpu_limit);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_sec = MOST_SECONDS_FOR_AN_INPUT}, NULL);
    fuzz_one(bytes, length);
    return 0;
}
