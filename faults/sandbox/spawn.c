#include "faults/sandbox/spawn.h"

#include <ctype.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>

pid_t spawn_start(char *const *command, int log, struct lent_fds lent)
{
    posix_spawn_file_actions_t files;
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, log, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&files, log, STDERR_FILENO);
    for (size_t i = 0; i < lent.count; i++)
        posix_spawn_file_actions_adddup2(&files, lent.items[i], STDERR_FILENO + 1 + (int)i);
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
    pid_t pid;
    int problem = posix_spawn(&pid, command[0], &files, &attributes, command, environ);
    posix_spawn_file_actions_destroy(&files);
    posix_spawnattr_destroy(&attributes);
    errno = problem;
    return problem ? -1 : pid;
}

void spawn_read_log(int log, struct text *said)
{
    char bytes[400];
    ssize_t length = pread(log, bytes, sizeof bytes, 0);
    text_free(said);
    bool gap = false;
    for (ssize_t i = 0; i < length; i++) {
        if (gap && said->length && !isspace((unsigned char)bytes[i]))
            text_add(said, " ");
        gap = isspace((unsigned char)bytes[i]);
        if (!gap)
            text_add_bytes(said, &bytes[i], 1);
    }
}

bool spawn_succeeds(const char *const *command, int log, int64_t patience)
{
    pid_t pid = log < 0 ? -1 : spawn_start((char *const *)command, log, (struct lent_fds){0});
    int status = -1;
    struct timespec pause = to_timespec(2 * MILLISECOND);
    for (int64_t end = clock_now() + patience; pid > 0 && waitpid(pid, &status, WNOHANG) == 0;) {
        if (clock_now() > end)
            kill(-pid, SIGKILL);
        nanosleep(&pause, NULL);
    }
    return status == 0;
}

bool spawn_and_wait(const char *const *command, int64_t patience, struct text *said)
{
    AUTO_CLOSE int log = memfd_create("log", MFD_CLOEXEC);
    /* Where memfds are refused it can still run, unheard. */
    if (log < 0)
        log = open("/dev/null", O_WRONLY | O_CLOEXEC);
    bool succeeded = spawn_succeeds(command, log, patience);
    spawn_read_log(log, said);
    return succeeded;
}
