/* Runs a command and writes the peak PSS of its whole tree to a JSON file.
 *
 *     bench-memory ANSWER COMMAND...
 *
 * Walking page tables this often slows the command, so such a run is never timed.
 */
#include "base/clock.h"
#include "base/files.h"
#include "base/numbers.h"
#include "base/units.h"
#include "faults/agent/proc.h"

#include <inttypes.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>

#define PAUSE (20 * MILLISECOND)

struct pss {
    int64_t whole, without_files;
};

static int64_t bytes_of(const char *rollup, const char *label)
{
    return greater(proc_field(rollup, label, 10), 0) * KIB;
}

static struct pss add_up(const struct processes *tree)
{
    struct pss sum = {0};
    for (size_t i = 0; i < tree->count; i++) {
        char rollup[2048];
        proc_read(rollup, sizeof rollup, "/proc/%d/smaps_rollup", tree->items[i].pid);
        sum.whole += bytes_of(rollup, "Pss:");
        sum.without_files += bytes_of(rollup, "Pss:") - bytes_of(rollup, "Pss_File:");
    }
    return sum;
}

/* A process that ends after it was read leaves its share to one that is read later, and it counts
 * twice. So this takes the smaller of two sums. */
static void sample(struct pss *peaks)
{
    AUTO_PROCESSES struct processes tree = processes_of_subject();
    struct pss first = add_up(&tree);
    if (first.whole <= peaks->whole && first.without_files <= peaks->without_files)
        return;
    struct pss second = add_up(&tree), least = first.whole < second.whole ? first : second;
    peaks->whole = greater(peaks->whole, least.whole);
    peaks->without_files = greater(peaks->without_files, least.without_files);
}

int main(int argc, char **argv)
{
    if (argc < 3)
        return fputs("this program is run by loaderlab bench\n", stderr), ERROR_INPUT;
    pid_t child;
    int cause = posix_spawnp(&child, argv[2], NULL, NULL, argv + 2, environ), status = 0;
    if (cause)
        return fprintf(stderr, "cannot run %s: %s\n", argv[2], strerror(cause)), ERROR_UNSUPPORTED;
    struct pss peaks = {0};
    /* More often at first, so that a short run is seen too. */
    for (int64_t pause = MILLISECOND; waitpid(child, &status, WNOHANG) == 0;) {
        sample(&peaks);
        struct timespec duration = to_timespec(pause);
        nanosleep(&duration, NULL);
        pause += pause < PAUSE ? MILLISECOND : 0;
    }
    AUTO_FREE char *answer = xformat("{\"pss_peak_bytes\": %" PRId64
                                     ", \"pss_without_files_peak_bytes\": %" PRId64 "}\n",
                                     peaks.whole, peaks.without_files);
    struct error err;
    if (file_write_atomic(argv[1], answer, strlen(answer), &err) < 0)
        return fprintf(stderr, "%s\n", err.message), ERROR_SYSTEM;
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
