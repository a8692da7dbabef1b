#include "faults/sandbox/sandbox.h"

#include "base/files.h"
#include "base/resources.h"
#include "faults/sandbox/backends.h"
#include "faults/sandbox/supervise.h"

#include <sys/stat.h>
#include <time.h>

/* The name of the first option that only an engine can honour, or NULL. */
static const char *option_for_engine(const struct sandbox_settings *settings)
{
    const struct limit_info *limit = limits_needing_container(&settings->limits);
    return settings->image               ? "image"
           : limit                       ? limit->name
           : settings->gpus              ? "gpus"
           : settings->docker_args.count ? "docker-arg"
                                         : NULL;
}

int sandbox_check(const struct sandbox_settings *settings, const struct faults *faults,
                  bool has_damage, struct error *err)
{
    const char *option = option_for_engine(settings);
    if (option && (settings->backend == BACKEND_BWRAP || settings->backend == BACKEND_NONE))
        return error_set(err, ERROR_UNSUPPORTED, "--%s needs the docker backend, not %s", option,
                         backend_names[settings->backend]);
    if (settings->backend != BACKEND_NONE)
        return 0;
    const char *needs_sandbox = has_damage ? "--damage" : settings->mounts.count ? "--mount" : NULL;
    for (size_t i = 0; i < faults->count; i++) {
        if (fault_is_destructive(&faults->items[i]))
            needs_sandbox = actions[faults->items[i].action].name;
    }
    if (needs_sandbox)
        return error_set(err, ERROR_UNSUPPORTED,
                         "%s needs a sandbox: with --backend none it would touch your own files",
                         needs_sandbox);
    return 0;
}

/* An engine passes no environment on, and its command line would show secrets to all. */
static void complete_environment(const struct launch *launch, enum backend backend,
                                 struct strings *env)
{
    if (backend == BACKEND_DOCKER && !launch->settings->image)
        strings_add_all(env, (const char *const *)environ);
    /* The image has no home for this user. */
    if (launch->settings->image && getuid() != 0)
        strings_add(env, "HOME=/tmp");
    strings_extend(env, &launch->plan->env);
}

static int write_plan(const struct launch *launch, enum backend backend, const char *files,
                      struct error *err)
{
    AUTO_STRINGS struct strings env = {0};
    complete_environment(launch, backend, &env);
    struct plan plan = *launch->plan;
    plan.env = env;
    plan.numbers.isolated = backend != BACKEND_NONE;
    struct stat shm;
    plan.numbers.host_shm = stat("/dev/shm", &shm) == 0 ? shm.st_dev : 0;
    AUTO_FREE char *path = xformat("%s/" PLAN_FILE, files);
    if (plan_write(&plan, path, err) < 0)
        return -1;
    /* A container may run as another user. The directory above keeps everyone else out. */
    if (chmod(path, 0644) < 0 || chmod(files, 0777) < 0)
        return error_errno(err, ERROR_SYSTEM, "cannot open %s to the sandbox", files);
    return 0;
}

static int make_command(const struct launch *launch, bool overlays, const char *directory,
                        struct launch_result *result, struct container *container,
                        struct strings *command, struct error *err)
{
    if (result->backend == BACKEND_NONE) {
        AUTO_FREE char *agent = resource_path("libexec/loaderlab/agent", err);
        STRINGS_ADD(command, agent, result->files);
        return agent ? 0 : -1;
    }
    AUTO_VIEW struct view view = {0};
    strings_free(&launch->plan->own_data);
    if (view_build(&view, launch, directory, result->files, overlays, &result->damage, err) < 0)
        return -1;
    return result->backend == BACKEND_BWRAP
               ? bwrap_command(launch, &view, command, err)
               : docker_command(launch, &view, directory, container, command, err);
}

/* ERROR_UNSUPPORTED if the agent never ran: trying is the only probe that cannot be wrong. */
static int attempt(const struct launch *launch, enum backend backend, bool overlays,
                   struct launch_result *result, struct error *err)
{
    AUTO_FREE char *directory =
        xformat("%s/%s%s", launch->directory, backend_names[backend], overlays ? "" : "-plain");
    launch_result_free(result);
    *result = (struct launch_result){.backend = backend, .files = xformat("%s/files", directory)};
    AUTO_CONTAINER struct container container = {0};
    AUTO_STRINGS struct strings command = {0};
    if (directory_make(result->files, err) < 0 ||
        make_command(launch, overlays, directory, result, &container, &command, err) < 0 ||
        write_plan(launch, backend, result->files, err) < 0)
        return -1;

    time_t started = time(NULL);
    AUTO_TEXT struct text said = {0};
    int supervised = supervise(launch, &command, result->files, &said, err);
    AUTO_FREE char *history = xformat("%s/" HISTORY_FILE, result->files);
    result->history = history_read(history);
    if (container.name && result->history.ending == END_NONE)
        docker_remove(&container);
    if (container.name)
        docker_remove_overlays(&container, directory);
    if (supervised < 0)
        return -1;
    if (!result->history.started)
        return error_set(err, ERROR_UNSUPPORTED, "%s", text_get(&said));
    if (container.name && launch->plan->numbers.limits.memory &&
        docker_saw_oom_kill(&container, started))
        result->history.oom_killed = true;
    return 0;
}

static int try_backend(const struct launch *launch, enum backend backend,
                       struct launch_result *result, struct error *err)
{
    if (attempt(launch, backend, true, result, err) == 0)
        return 0;
    if (err->kind != ERROR_UNSUPPORTED || backend == BACKEND_NONE)
        return -1;
    return attempt(launch, backend, false, result, err);
}

static int start_somewhere(const struct launch *launch, struct launch_result *result,
                           struct error *err)
{
    const struct sandbox_settings *settings = launch->settings;
    const char *option = option_for_engine(settings);
    enum backend first = settings->backend != BACKEND_AUTO ? settings->backend
                         : option                          ? BACKEND_DOCKER
                                                           : BACKEND_BWRAP;
    if (try_backend(launch, first, result, err) == 0)
        return 0;
    if (err->kind != ERROR_UNSUPPORTED)
        return -1;
    if (settings->backend != BACKEND_AUTO)
        return error_prefix(err, "the %s backend cannot start", backend_names[first]);
    if (option)
        return error_prefix(err, "--%s needs a Docker engine", option);
    struct error bwrap = *err, docker;
    if (try_backend(launch, BACKEND_DOCKER, result, &docker) == 0)
        return 0;
    *err = docker;
    if (docker.kind != ERROR_UNSUPPORTED)
        return -1;
    return error_set(err, ERROR_UNSUPPORTED,
                     "no sandbox can start here. Inside a container, add --backend none and let "
                     "the container set the limits. bubblewrap: %.400s; Docker: %.400s",
                     bwrap.message, docker.message);
}

int sandbox_run(const struct launch *launch, struct launch_result *result, struct error *err)
{
    if (start_somewhere(launch, result, err) < 0)
        return -1;
    *err = result->history.refusal;
    return err->kind == ERROR_NONE ? 0 : -1;
}

void launch_result_free(struct launch_result *result)
{
    free(result->files);
    history_free(&result->history);
    damage_list_free(&result->damage);
    *result = (struct launch_result){0};
}
