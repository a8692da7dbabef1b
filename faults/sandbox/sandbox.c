#include "faults/sandbox/sandbox.h"

#include "base/files.h"
#include "faults/sandbox/backends.h"
#include "faults/sandbox/copy.h"
#include "faults/sandbox/data_server.h"
#include "faults/sandbox/foreign.h"
#include "faults/sandbox/harm.h"
#include "faults/sandbox/store.h"
#include "faults/sandbox/supervise.h"

#include <sys/stat.h>
#include <time.h>

enum {
    STALE_VIEWS_MAX = 20
};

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

bool sandbox_prefers_bwrap(const struct sandbox_settings *settings)
{
    return settings->backend == BACKEND_BWRAP ||
           (settings->backend == BACKEND_AUTO && !option_for_engine(settings));
}

const char *sandbox_cache_spoiler(const struct faults *faults)
{
    for (const struct fault *fault = faults->items; fault < faults->items + faults->count;
         fault++) {
        /* A call on no file, such as fork, cannot cost a sample by failing. */
        if (fault_spoils(fault) & (points[fault->point].has_path ? ~0U : SPOILS_FILES))
            return actions[fault->action].name;
    }
    return NULL;
}

int sandbox_check(const struct sandbox_settings *settings, const struct faults *faults,
                  const char *damaged, struct error *err)
{
    bool has_damage = damaged;
    const char *spoiler = has_damage ? "--damage" : sandbox_cache_spoiler(faults);
    if (spoiler && settings->writable.count)
        return error_set(err, ERROR_INPUT,
                         "--writable %s cannot go with %s%s, since a cache there would keep the "
                         "spoiled data: without --writable, the subject's writes are thrown away",
                         settings->writable.items[0], has_damage ? "" : "the action ", spoiler);
    const char *option = option_for_engine(settings);
    if (option && (settings->backend == BACKEND_BWRAP || settings->backend == BACKEND_NONE))
        return error_set(err, ERROR_UNSUPPORTED, "--%s needs the docker backend, not %s", option,
                         backend_names[settings->backend]);
    if (settings->backend != BACKEND_NONE)
        return 0;
    const char *needs_sandbox = has_damage && !data_server_has(settings, damaged) ? "--damage"
                                : settings->mounts.count                          ? "--mount"
                                                                                  : NULL;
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

/* What one call of sandbox_run works with. */
struct run {
    const struct launch *launch;
    struct launch_result *result;
    const struct harm *harm;
};

/* A subject may name a place by its real path or by the one given, which may be NULL. */
static void add_spellings(struct strings *paths, const char *given)
{
    AUTO_FREE char *real = given ? realpath(given, NULL) : NULL, *here = getcwd(NULL, 0);
    if (real && here) {
        strings_add(paths, real);
        strings_adopt(paths, *given == '/' ? xstrdup(given) : path_below(here, given));
    }
}

/* Below another of them, whatever happens is real. */
static void list_kept(const struct launch *launch, struct plan *own)
{
    AUTO_STRINGS struct strings all = {0};
    for (size_t i = 0; launch_keeps_writes(launch) && i < launch->settings->writable.count; i++)
        add_spellings(&all, launch->settings->writable.items[i]);
    strings_sort(&all);
    for (size_t i = 0; i < all.count; i++) {
        if (!path_is_within_any(all.items[i], &(struct strings){all.items, i}))
            strings_adopt(&own->kept, xformat("%s%s", own->mirror.count ? own->mirror.items[0] : "",
                                              all.items[i]));
    }
}

static void list_roots(const struct launch *launch, struct strings *roots)
{
    /* As the shell names it, which may be through a link. */
    AUTO_FREE char *here = get_current_dir_name();
    add_spellings(roots, getenv("HOME"));
    add_spellings(roots, here);
    add_spellings(roots, launch->data);
    if (here && launch->data && *launch->data != '/')
        strings_adopt(roots, path_below(here, launch->data));
    for (size_t i = 0; i < roots->count; i++) {
        for (char *root = roots->items[i]; ends_with(root, "/");)
            root[strlen(root) - 1] = '\0';
    }
}

/* `own` holds what the backend adds to the launch's plan. */
static int write_plan(const struct run *run, struct plan *own, struct error *err)
{
    const struct launch *launch = run->launch;
    enum backend backend = run->result->backend;
    /* An engine passes no environment on, and its command line would show secrets to all. */
    if (backend == BACKEND_DOCKER && !launch->settings->image)
        strings_add_all(&own->env, (const char *const *)environ);
    /* The image has no home for this user. */
    if (launch->settings->image && getuid() != 0)
        strings_add(&own->env, "HOME=/tmp");
    strings_extend(&own->env, &launch->plan->env);
    strings_extend(&own->command, &launch->plan->command);
    strings_extend(&own->env_prefix, &launch->plan->env_prefix);
    strings_extend(&own->faults, &launch->plan->faults);
    strings_extend(&own->late, &launch->plan->late);
    strings_extend(&own->thumbnails, &launch->plan->thumbnails);
    list_kept(launch, own);
    list_roots(launch, &own->roots);
    own->numbers.serve_port = data_server_port(launch->settings);
    own->numbers.isolated = backend != BACKEND_NONE;
    own->numbers.owns_scratch = launch->settings->docker_args.count == 0;
    struct stat shm;
    own->numbers.host_shm = stat("/dev/shm", &shm) == 0 ? shm.st_dev : 0;
    AUTO_FREE char *path = xformat("%s/" PLAN_FILE, run->result->files);
    if (plan_write(own, path, err) < 0)
        return -1;
    /* A container may run as another user. The directory above keeps everyone else out. */
    if (chmod(path, 0644) < 0 || chmod(run->result->files, 0777) < 0)
        return error_errno(err, ERROR_SYSTEM, "cannot open %s to the sandbox", run->result->files);
    return 0;
}

/* ERROR_UNSUPPORTED if the agent never ran: trying is the only probe that cannot be wrong. */
static int run_agent(const struct run *run, struct plan *plan, const struct strings *command,
                     struct nudge nudge, struct error *err)
{
    struct launch_result *result = run->result;
    if (write_plan(run, plan, err) < 0)
        return -1;
    AUTO_TEXT struct text said = {0};
    struct data_server server;
    int supervised = data_server_start(run->launch, result->files, &server, err) < 0
                         ? -1
                         : supervise(run->launch, command, result->files, nudge, &said, err);
    if (data_server_stop(&server, supervised < 0 ? &(struct error){0} : err) < 0)
        supervised = -1;
    /* An agent that never ran has not taken it, and it holds the environment. */
    AUTO_FREE char *plan_path = xformat("%s/" PLAN_FILE, result->files);
    unlink(plan_path);
    AUTO_FREE char *history = xformat("%s/" HISTORY_FILE, result->files);
    history_free(&result->history);
    result->history = history_read(history);
    if (supervised < 0)
        return -1;
    if (!result->history.started)
        return error_set(err, ERROR_UNSUPPORTED, "%s", text_get(&said));
    return 0;
}

static int run_without_sandbox(const struct run *run, struct error *err)
{
    AUTO_EMPTY const char *store = store_of_process(err);
    AUTO_PLAN struct plan plan = {.numbers = run->launch->plan->numbers};
    AUTO_STRINGS struct strings command = {0};
    if (!store || none_command(run->launch, store, run->result->files, &plan, &command, err) < 0)
        return -1;
    return run_agent(run, &plan, &command, (struct nudge){0}, err);
}

static int run_in_bwrap(const struct run *run, const struct view *view,
                        const struct strings *own_data, bool agent_mounts, struct error *err)
{
    AUTO_PLAN struct plan plan = {.numbers = run->launch->plan->numbers};
    AUTO_STRINGS struct strings command = {0};
    strings_extend(&plan.own_data, own_data);
    if (bwrap_command(view, run->launch, agent_mounts, &plan, &command, err) < 0)
        return -1;
    return run_agent(run, &plan, &command, (struct nudge){0}, err);
}

static int run_in_container(const struct run *run, const struct view *view,
                            const struct strings *own_data, struct error *err)
{
    AUTO_PLAN struct plan plan = {.numbers = run->launch->plan->numbers};
    AUTO_CONTAINER struct container container = {0};
    AUTO_STRINGS struct strings command = {0};
    strings_extend(&plan.own_data, own_data);
    plan.numbers.mends_renames = view->route.overlays;
    if (docker_command(run->launch, view, &container, &command, err) < 0)
        return -1;
    time_t started = time(NULL);
    int ran = run_agent(run, &plan, &command, (struct nudge){docker_release, &container}, err);
    if (run->result->history.ending == END_NONE)
        docker_remove(&container);
    docker_remove_overlays(&container, view->store);
    if (ran == 0 && plan.numbers.limits.memory && docker_saw_oom_kill(&container, started))
        run->result->history.oom_killed = true;
    return ran;
}

static int run_in_view(const struct run *run, const struct view *view,
                       const struct strings *own_data, struct error *err)
{
    if (view->route.backend == BACKEND_DOCKER)
        return run_in_container(run, view, own_data, err);
    if (run_in_bwrap(run, view, own_data, true, err) == 0)
        return 0;
    /* Servers and their forks need the agent's capabilities. */
    if (err->kind != ERROR_UNSUPPORTED || run->launch->lent.count)
        return -1;
    return run_in_bwrap(run, view, own_data, false, err);
}

static int try_route(const struct run *run, struct route route, struct error *err)
{
    for (int views = 1;; views++) {
        AUTO_REMOVE char *store = store_make(err);
        AUTO_VIEW struct view view = {.route = route, .store = store};
        AUTO_STRINGS struct strings own_data = {0};
        if (!store || view_build(&view, run->launch, run->result->files, err) < 0 ||
            harm_apply(run->harm, &view, &own_data, err) < 0 || foreign_copy_up(&view, err) < 0)
            return -1;
        view_sort(&view);
        if (run_in_view(run, &view, &own_data, err) == 0)
            return 0;
        if (err->kind != ERROR_UNSUPPORTED || views == STALE_VIEWS_MAX || !view_is_stale(&view))
            return -1;
    }
}

static int try_backend(const struct run *run, enum backend backend, struct error *err)
{
    run->result->backend = backend;
    if (backend == BACKEND_NONE)
        return run_without_sandbox(run, err);
    const struct engine *engine = NULL;
    if (backend == BACKEND_DOCKER && !(engine = engine_find(err)))
        return -1;
    struct route route = {backend, engine ? !engine->rootless : geteuid() == 0, .overlays = true};
    if (try_route(run, route, err) == 0)
        return 0;
    /* Copies are not worth making for a bubblewrap that cannot start at all. */
    if (err->kind != ERROR_UNSUPPORTED || (!engine && bwrap_check(err) < 0))
        return -1;
    route.overlays = false;
    return try_route(run, route, err);
}

static int start_somewhere(const struct run *run, struct error *err)
{
    const struct sandbox_settings *settings = run->launch->settings;
    const char *option = option_for_engine(settings);
    enum backend first = sandbox_prefers_bwrap(settings)     ? BACKEND_BWRAP
                         : settings->backend != BACKEND_AUTO ? settings->backend
                                                             : BACKEND_DOCKER;
    if (try_backend(run, first, err) == 0)
        return 0;
    if (err->kind != ERROR_UNSUPPORTED)
        return -1;
    if (settings->backend != BACKEND_AUTO || run->launch->lent.count)
        return error_prefix(err, "the %s backend cannot start", backend_names[first]);
    if (option)
        return error_prefix(err, "--%s needs a Docker engine", option);
    struct error bwrap = *err, docker;
    if (try_backend(run, BACKEND_DOCKER, &docker) == 0)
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
    launch_result_free(result);
    result->files = path_below(launch->directory, "files");
    AUTO_HARM struct harm harm = {0};
    if (directory_make(result->files, err) < 0 || harm_plan(launch, &harm, err) < 0) {
        result->lacks_reading = harm.damage.lacks_reading;
        return -1;
    }
    damage_list_victims(&harm.damage, &result->damage);
    if (data_server_prepare(launch, &harm, err) < 0)
        return -1;
    AUTO_FREE char *accesses = path_below(result->files, ACCESS_FILE);
    unlink(accesses); /* of a warm start that failed */
    if (launch->earlier_accesses && file_copy(launch->earlier_accesses, accesses, err) < 0)
        return -1;
    if (start_somewhere(&(struct run){launch, result, &harm}, err) < 0)
        return -1;
    *err = result->history.refusal;
    return err->kind == ERROR_NONE ? 0 : -1;
}

char *sandbox_make_directory(struct error *err)
{
    return directory_make_temporary_in(directory_of_temporaries(), STORE_PREFIX, NAME_AT_RANDOM,
                                       err);
}

bool launch_keeps_writes(const struct launch *launch)
{
    return launch->plan->numbers.armed && !launch->settings->is_rehearsal;
}

void launch_result_free(struct launch_result *result)
{
    free(result->files);
    history_free(&result->history);
    damage_list_free(&result->damage);
    *result = (struct launch_result){0};
}
