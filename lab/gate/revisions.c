#include "lab/gate/revisions.h"

#include "base/files.h"
#include "base/interrupt.h"
#include "faults/sandbox/spawn.h"

#include <limits.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>

/* For `sh -c`: runs its further arguments in the directory that comes first. */
#define RUN_THERE "cd \"$0\" && exec \"$@\""

#define GIT(...) \
    ((const char *[]){"/bin/sh", "-c", "git \"$@\" 2>/dev/null", "sh", __VA_ARGS__, NULL})
/* What `git ARGUMENT...` prints, without the last newline; NULL if it fails. */
#define ASK_GIT(...) ask(GIT(__VA_ARGS__))

static char *ask(const char *const *command)
{
    AUTO_CLOSE int log = memfd_create("answer", MFD_CLOEXEC);
    char answer[PATH_MAX + 1];
    ssize_t length =
        spawn_succeeds(command, log, SPAWN_PATIENCE) ? pread(log, answer, sizeof answer, 0) : -1;
    return length < 0
               ? NULL
               : xstrndup(answer, (size_t)length - (length > 0 && answer[length - 1] == '\n'));
}

/* Adds the names that git prints with -z, and sorts the list. */
static int list_names(const char *const *command, struct strings *names, struct error *err)
{
    AUTO_CLOSE int log = memfd_create("names", MFD_CLOEXEC);
    AUTO_FREE char *path = xformat("/proc/self/fd/%d", log);
    AUTO_TEXT struct text listed = {0};
    if (!spawn_succeeds(command, log, SPAWN_PATIENCE) || file_read(path, &listed, err) < 0)
        return error_set(err, ERROR_SYSTEM, "git cannot list the files of the revisions");
    for (size_t at = 0; at < listed.length; at += strlen(listed.data + at) + 1)
        strings_add(names, listed.data + at);
    strings_sort(names);
    return 0;
}

static int list_files(const struct strings *commits, struct clones *clones, struct error *err)
{
    AUTO_STRINGS struct strings diff = {0};
    strings_add_all(&diff, GIT("-C", clones->checkout, "diff-tree", "-r", "-z", "--name-only"));
    for (size_t i = 0; i < commits->count; i++) {
        const char *commit = commits->items[i];
        if (list_names(GIT("-C", clones->checkout, "ls-tree", "-r", "-z", "--name-only", commit),
                       &clones->tracked, err) < 0)
            return -1;
        strings_add(&diff, commit);
    }
    return list_names((const char *const *)diff.items, &clones->changed, err);
}

/* Inside a hook these are set, and would turn a checkout on the user's own files. */
static void forget_git_variables(void)
{
    AUTO_FREE char *listed = ASK_GIT("rev-parse", "--local-env-vars");
    AUTO_STRINGS struct strings names = {0};
    strings_split(&names, listed ? listed : "", '\n');
    for (size_t i = 0; i < names.count; i++)
        unsetenv(names.items[i]);
}

static bool leaves_edits_out(const char *name)
{
    AUTO_FREE char *edits = strcmp(name, "HEAD") == 0
                                ? ASK_GIT("--no-optional-locks", "status", "--porcelain", "-uno")
                                : NULL;
    return edits && *edits;
}

static char *make_label(const char *name, const char *commit)
{
    return xformat("%s (%.12s)%s", name, commit,
                   leaves_edits_out(name) ? ", without the changes that are not committed" : "");
}

static int resolve(const struct revisions *revisions, struct strings *commits,
                   struct strings *labels, struct error *err)
{
    for (enum side side = SIDE_OLD; side < SIDES; side++) {
        AUTO_FREE char *wanted = xformat("%s^{commit}", revisions->names[side]);
        char *commit = *wanted == '-' ? NULL : ASK_GIT("rev-parse", "--verify", wanted);
        if (!commit)
            return error_set(err, ERROR_INPUT,
                             "--%s-rev %s: this repository has no such commit; a shallow clone "
                             "must fetch it first",
                             side_names[side], revisions->names[side]);
        strings_adopt(labels, make_label(revisions->names[side], commit));
        strings_adopt(commits, commit);
    }
    if (strcmp(commits->items[SIDE_OLD], commits->items[SIDE_NEW]) == 0 &&
        leaves_edits_out(revisions->names[SIDE_NEW]))
        return error_set(err, ERROR_INPUT,
                         "--old-rev %s is the commit that you are on, and your changes would be "
                         "left out: commit them first",
                         revisions->names[SIDE_OLD]);
    return 0;
}

/* Its output goes to stderr. An interrupt ends it, and all that it started. */
static int run_step(const char *const *command, const char *what, struct error *err)
{
    pid_t pid = spawn_start((char *const *)command, STDERR_FILENO, (struct lent_fds){0});
    if (pid < 0)
        return error_errno(err, ERROR_SYSTEM, "cannot start %s", what);
    int status = -1;
    do {
        if (interrupt_check(err) < 0)
            kill(-pid, SIGKILL);
    } while (waitpid(pid, &status, 0) < 0 && errno == EINTR);
    if (interrupt_check(err) < 0)
        return -1;
    return status == 0 ? 0 : error_set(err, ERROR_SYSTEM, "%s failed", what);
}

/* A clone and not a worktree, which would leave its mark in the repository. */
static int check_out(const char *top, const char *commit, const char *tree, struct error *err)
{
    static const char script[] = "git clone --quiet --shared --no-checkout \"$0\" \"$1\" && "
                                 "git -C \"$1\" checkout --quiet --detach \"$2\"";
    return run_step((const char *[]){"/bin/sh", "-c", script, top, tree, commit, NULL},
                    "the checkout", err);
}

static int build(const char *line, const char *place, struct error *err)
{
    return run_step(
        (const char *[]){"/bin/sh", "-c", RUN_THERE, place, "/bin/sh", "-c", line, NULL}, "--build",
        err);
}

int revisions_prepare(const struct revisions *revisions, const char *directory,
                      struct comparison *comparison, struct error *err)
{
    AUTO_FREE char *git = program_find("git");
    if (!git)
        return error_set(err, ERROR_UNSUPPORTED, "--old-rev needs git, which is not installed");
    AUTO_FREE char *top = ASK_GIT("rev-parse", "--show-toplevel");
    AUTO_FREE char *prefix = top ? ASK_GIT("rev-parse", "--show-prefix") : NULL;
    if (!prefix)
        return error_set(
            err, ERROR_INPUT,
            "--old-rev works only inside a repository that git accepts: see git status");
    AUTO_STRINGS struct strings commits = {0};
    if (resolve(revisions, &commits, &comparison->labels, err) < 0)
        return -1;
    forget_git_variables();
    comparison->clones.checkout = xstrdup(top);
    comparison->clones.has_build = revisions->build;
    for (enum side side = SIDE_OLD; side < commits.count; side++) {
        AUTO_FREE char *tree = xformat("%s/%s", directory, side_names[side]);
        AUTO_FREE char *place = xformat("%s/%s", tree, prefix);
        if (check_out(top, commits.items[side], tree, err) < 0 ||
            (revisions->build && build(revisions->build, place, err) < 0))
            return error_prefix(err, "--%s-rev %s", side_names[side], revisions->names[side]);
        strings_add(&comparison->clones.trees, tree);
        STRINGS_ADD(&comparison->commands[side], "/bin/sh", "-c", RUN_THERE, place);
        strings_extend(&comparison->commands[side], revisions->command);
    }
    return list_files(&commits, &comparison->clones, err);
}
