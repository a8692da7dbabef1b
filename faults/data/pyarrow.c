#include "faults/data/pyarrow.h"

#include "base/interrupt.h"
#include "base/resources.h"
#include "base/text.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>

/* What the helper says last, so that a program that is no Python cannot seem to have worked. */
#define CONVERTED "converted"

/* Returns its wait status, or -1. */
static int run_helper(char *const *command, struct text *said, struct error *err)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return error_errno(err, ERROR_SYSTEM, "cannot make a pipe");
    AUTO_CLOSE int output = ends[0];
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&files, ends[1], STDERR_FILENO);
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    pid_t pid;
    int problem = posix_spawn(&pid, command[0], &files, NULL, command, environ);
    posix_spawn_file_actions_destroy(&files);
    close(ends[1]);
    if (problem)
        return error_set(err, ERROR_SYSTEM, "cannot run %s: %s", command[0], strerror(problem));
    char bytes[4096];
    for (ssize_t got = 1; got > 0 && interrupt_check(err) == 0;) {
        if ((got = read(output, bytes, sizeof bytes)) > 0)
            text_add_bytes(said, bytes, (size_t)got);
    }
    if (interrupt_check(err) < 0)
        kill(pid, SIGKILL);
    int status = 0;
    TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));
    return interrupt_check(err) < 0 ? -1 : status;
}

int pyarrow_convert(const char *directory, const struct dataset_recipe *recipe, struct error *err)
{
    const char *format = dataset_format_names[recipe->format];
    if (!recipe->python)
        return error_set(err, ERROR_UNSUPPORTED, "%s needs a Python with pyarrow", format);
    AUTO_FREE char *helper = resource_path("share/loaderlab/data/convert_shards.py", err);
    if (!helper)
        return -1;
    const char *const command[] = {recipe->python, helper, format, directory, NULL};
    AUTO_TEXT struct text said = {0};
    int status = run_helper((char *const *)command, &said, err);
    if (status < 0)
        return -1;
    if (status == 0 && strstr(text_get(&said), CONVERTED "\n"))
        return 0;
    AUTO_FREE char *last = last_line_of(text_get(&said));
    if (WIFEXITED(status) && WEXITSTATUS(status) == ERROR_UNSUPPORTED)
        return error_set(err, ERROR_UNSUPPORTED,
                         "%s needs pyarrow, and %s %s: pip install -U pyarrow, or name your "
                         "interpreter with --python",
                         format, recipe->python, last);
    return error_set(err, ERROR_SYSTEM, "%s did not write the %s shards%s%s", recipe->python,
                     format, *last ? ": " : "", last);
}
