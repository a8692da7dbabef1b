/* Runs a command and writes the peak PSS of its whole tree to a JSON file.
 *
 *     bench-memory ANSWER COMMAND...
 *
 * Walking page tables this often slows the command, so such a run is never timed.
 */
#include "base/clock.h"
#include "base/files.h"
#include "observe/peak.h"

#include <inttypes.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>

#define PAUSE (20 * MILLISECOND)

int main(int argc, char **argv)
{
    if (argc < 3)
        return fputs("this program is run by loaderlab bench\n", stderr), ERROR_INPUT;
    struct peak_tracker tracker = {.pause_per_cost = 10};
    peak_start(&tracker);
    pid_t child;
    int cause = posix_spawnp(&child, argv[2], NULL, NULL, argv + 2, environ), status = 0;
    if (cause)
        return fprintf(stderr, "cannot run %s: %s\n", argv[2], strerror(cause)), ERROR_UNSUPPORTED;
    struct memory peaks = {0};
    for (int64_t next_sample_at = 0; waitpid(child, &status, WNOHANG) == 0;) {
        peak_look(&tracker);
        if (clock_now() >= next_sample_at) {
            memory_raise_peak(&peaks, getpid());
            next_sample_at = clock_now() + PAUSE;
        }
        struct timespec duration = to_timespec(MILLISECOND);
        nanosleep(&duration, NULL);
    }
    peak_finish(&tracker);
    peak_merge(&tracker, &peaks);
    AUTO_FREE char *answer = xformat("{\"pss_peak_bytes\": %" PRId64
                                     ", \"pss_without_files_peak_bytes\": %" PRId64 "}\n",
                                     peaks.whole, peaks.without_files);
    struct error err;
    if (file_write_atomic(argv[1], answer, strlen(answer), &err) < 0)
        return fprintf(stderr, "%s\n", err.message), ERROR_SYSTEM;
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
