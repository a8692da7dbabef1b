/* Temporary directories that do not outlive their process. Each has a janitor: a shell that waits
 * on a pipe which only we hold open, and removes the directory if that pipe ever closes. */
#include "base/files.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>

/* It tries again because a subject that is being killed may still make files there. */
static const char janitor_script[] = "read -r _; for _ in 1 2 3 4 5 6 7 8 9; do"
                                     " rm -rf \"$DIRECTORY\" && exit;"
                                     " chmod -R u+rwX \"$DIRECTORY\"; sleep 0.5; done";

struct janitor {
    struct janitor *next;
    char *directory;
    pid_t pid;
    int pipe;
};

static pthread_mutex_t janitors_lock = PTHREAD_MUTEX_INITIALIZER;
static struct janitor *janitors;

/* It has a session of its own, so that a signal to our process group spares it. */
static int spawn_janitor(const char *directory, int input, pid_t *pid)
{
    AUTO_FREE char *variable = xformat("DIRECTORY=%s", directory);
    const char *const command[] = {"/bin/sh", "-c", janitor_script, NULL};
    const char *const environment[] = {variable, "PATH=/usr/bin:/bin", NULL};
    posix_spawn_file_actions_t files;
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, input, STDIN_FILENO);
    posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
    errno = posix_spawn(pid, command[0], &files, &attributes, (char *const *)command,
                        (char *const *)environment);
    posix_spawn_file_actions_destroy(&files);
    posix_spawnattr_destroy(&attributes);
    return errno ? -1 : 0;
}

static int hire_janitor(const char *directory)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return -1;
    AUTO_CLOSE int theirs = ends[0], ours = ends[1];
    pid_t pid;
    if (spawn_janitor(directory, theirs, &pid) < 0)
        return -1;
    struct janitor *janitor = xcalloc(1, sizeof *janitor);
    pthread_mutex_lock(&janitors_lock);
    *janitor = (struct janitor){janitors, xstrdup(directory), pid, take_fd(&ours)};
    janitors = janitor;
    pthread_mutex_unlock(&janitors_lock);
    return 0;
}

static void dismiss_janitor(const char *directory)
{
    pthread_mutex_lock(&janitors_lock);
    struct janitor **link = &janitors;
    while (*link && strcmp((*link)->directory, directory) != 0)
        link = &(*link)->next;
    AUTO_FREE struct janitor *janitor = *link;
    if (janitor)
        *link = janitor->next;
    pthread_mutex_unlock(&janitors_lock);
    if (!janitor)
        return;
    kill(janitor->pid, SIGKILL);
    TEMP_FAILURE_RETRY(waitpid(janitor->pid, NULL, 0));
    close(janitor->pipe);
    free(janitor->directory);
}

const char *directory_of_temporaries(void)
{
    const char *setting = getenv("TMPDIR");
    return setting && *setting ? setting : "/tmp";
}

static char *make_random(const char *start)
{
    AUTO_FREE char *path = xformat("%sXXXXXX", start);
    return mkdtemp(path) ? take_pointer(&path) : NULL;
}

static char *make_numbered(const char *start)
{
    for (unsigned number = 0;; number++) {
        AUTO_FREE char *path = xformat("%s%u", start, number);
        if (mkdir(path, 0700) == 0)
            return take_pointer(&path);
        if (errno != EEXIST)
            return NULL;
    }
}

char *directory_make_temporary_in(const char *parent, const char *prefix, enum naming naming,
                                  struct error *err)
{
    AUTO_FREE char *real_parent = realpath(parent, NULL);
    AUTO_FREE char *start = real_parent ? path_below(real_parent, prefix) : NULL;
    AUTO_FREE char *path =
        start ? (naming == NAME_AT_RANDOM ? make_random : make_numbered)(start) : NULL;
    if (!path) {
        error_errno(err, ERROR_SYSTEM, "cannot make a temporary directory in %s", parent);
        return NULL;
    }
    /* An image may have no shell. What is left there goes with its container. */
    if (hire_janitor(path) < 0 && errno != ENOENT) {
        error_errno(err, ERROR_SYSTEM, "cannot run /bin/sh to look after %s", path);
        rmdir(path);
        return NULL;
    }
    return take_pointer(&path);
}

char *directory_make_temporary(struct error *err)
{
    return directory_make_temporary_in(directory_of_temporaries(), "loaderlab-", NAME_AT_RANDOM,
                                       err);
}

void cleanup_temporary_directory(char **path)
{
    if (*path) {
        directory_remove(*path);
        dismiss_janitor(*path);
    }
    free(take_pointer(path));
}
