/* The Docker backend, through the engine's own command; Podman's takes the same words. */
#include "base/clock.h"
#include "base/files.h"
#include "base/machine.h"
#include "base/resources.h"
#include "faults/sandbox/backends.h"
#include "faults/sandbox/spawn.h"

#include <inttypes.h>
#include <limits.h>
#include <sys/stat.h>

/* It holds no file. Without --image the host's files are mounted into it. */
#define EMPTY_IMAGE "loaderlab-empty:1"
/* Below a run's directory: what is written in overlays. */
#define OVERLAYS_DIR "overlays"

static const char entrypoint[] = "--entrypoint=" SANDBOX_AGENT;
static const char label[] = "loaderlab=" LOADERLAB_VERSION;

/* The engines' own mounts come and go, and are nothing that a subject needs. */
static const char *const engine_roots[] = {
    "/var/lib/docker", "/var/lib/containers", "/var/lib/kubelet", "/run", "/var/snap", NULL};

static int make_empty_image(const char *engine, const char *directory, struct error *err)
{
    static const char empty_archive[1024];
    AUTO_FREE char *archive = xformat("%s/empty.tar", directory);
    AUTO_TEXT struct text said = {0};
    if (SPAWN_AND_WAIT(&said, engine, "image", "inspect", "--format", "present", EMPTY_IMAGE))
        return 0;
    if (file_write_atomic(archive, empty_archive, sizeof empty_archive, err) < 0)
        return -1;
    if (SPAWN_AND_WAIT(&said, engine, "import", archive, EMPTY_IMAGE))
        return 0;
    return error_set(err, ERROR_UNSUPPORTED, "%s", text_get(&said));
}

static int check_image(const char *engine, const char *image, struct error *err)
{
    AUTO_TEXT struct text said = {0};
    if (SPAWN_AND_WAIT(&said, engine, "image", "inspect", "--format", "present", "--", image))
        return 0;
    if (!SPAWN_AND_WAIT(&said, engine, "version", "--format", "{{.Server.Version}}"))
        return error_set(err, ERROR_UNSUPPORTED, "%s", text_get(&said));
    return error_set(err, ERROR_INPUT,
                     "--image %s: the engine has no such image, and loaderlab pulls nothing",
                     image);
}

/* One field of --mount, which is a line of CSV. */
static void add_field(struct text *line, const char *key, const char *value)
{
    text_addf(line, ",\"%s=", key);
    for (; *value; value++)
        text_addf(line, *value == '"' ? "\"%c" : "%c", *value);
    text_add(line, "\"");
}

/* Not recursive: engines before 25 would leave what is mounted below it writable. */
static void add_bind(struct strings *command, const char *source, const char *target, bool writable)
{
    struct text line = {0};
    text_add(&line, writable ? "type=bind" : "type=bind,readonly,bind-nonrecursive");
    add_field(&line, "source", source);
    add_field(&line, "target", target);
    strings_add(command, "--mount");
    strings_adopt(command, text_take(&line));
}

static bool is_covered(const struct view *view, const struct mount *parent, const char *target)
{
    for (const struct mount *mount = parent + 1; mount < view->mounts + view->count; mount++) {
        if (path_is_within(target, mount->target))
            return true;
    }
    return false;
}

static void add_read_only(struct strings *command, const struct view *view,
                          const struct mount *mount)
{
    add_bind(command, mount->source, mount->target, false);
    for (size_t i = 0; i < view->host_mount_points.count; i++) {
        const char *point = view->host_mount_points.items[i];
        bool wanted = path_is_within(point, mount->source) && strcmp(point, mount->source) != 0;
        for (const char *const *root = engine_roots; *root; root++)
            wanted &= mount->kind != MOUNT_HOST || !path_is_within(point, *root);
        AUTO_FREE char *target =
            wanted ? xformat("%s%s", mount->target, point + strlen(mount->source)) : NULL;
        if (target && !is_covered(view, mount, target) && access(point, F_OK) == 0)
            add_bind(command, point, target, false);
    }
}

static void add_overlay_path(struct text *options, const char *before, const char *path)
{
    text_add(options, before);
    for (; *path; path++)
        text_addf(options, strchr(",:\\", *path) ? "\\%c" : "%c", *path);
}

/* An anonymous volume: the engine mounts it, so the container needs no privilege, and removes it.
 */
static int add_overlay(struct strings *command, const struct mount *mount, const char *store,
                       struct error *err)
{
    AUTO_FREE char *upper = xformat("%s/upper", store);
    AUTO_FREE char *work = xformat("%s/work", store);
    if (directory_make(upper, err) < 0 || directory_make(work, err) < 0)
        return -1;
    /* The top of the overlay has this one's mode, and /tmp must stay open to any user. */
    struct stat status;
    if (stat(mount->source, &status) == 0)
        chmod(upper, (status.st_mode & 07777) | S_IRWXU);
    AUTO_TEXT struct text options = {0};
    add_overlay_path(&options, "o=lowerdir=", mount->layer ? mount->layer : mount->source);
    if (mount->layer)
        add_overlay_path(&options, ":", mount->source);
    add_overlay_path(&options, ",upperdir=", upper);
    add_overlay_path(&options, ",workdir=", work);
    struct text line = {0};
    text_add(&line, "type=volume,volume-nocopy,volume-driver=local,volume-opt=type=overlay,"
                    "volume-opt=device=overlay");
    add_field(&line, "volume-opt", text_get(&options));
    add_field(&line, "target", mount->target);
    strings_add(command, "--mount");
    strings_adopt(command, text_take(&line));
    return 0;
}

static int add_mounts(struct strings *command, const struct view *view, const char *directory,
                      struct error *err)
{
    for (size_t i = 0; i < view->count; i++) {
        const struct mount *mount = &view->mounts[i];
        AUTO_FREE char *store = xformat("%s/" OVERLAYS_DIR "/%zu", directory, i);
        if (mount->kind == MOUNT_OVERLAY && add_overlay(command, mount, store, err) < 0)
            return -1;
        if (mount->kind == MOUNT_WRITABLE)
            add_bind(command, mount->source, mount->target, true);
        if (mount->kind == MOUNT_READ_ONLY ||
            (mount->kind == MOUNT_HOST && is_directory(mount->source)))
            add_read_only(command, view, mount);
    }
    return 0;
}

/* The agent counts as a process, and sets the limit on descriptors itself. */
static void add_limits(struct strings *command, struct limits limits)
{
    limits.pids += limits.pids ? AGENT_PIDS : 0;
    limits.nofile = 0;
    /* As much as a plain tmpfs has. */
    limits_add_docker_flags(&limits, machine_memory() / 2, command);
}

int docker_command(const struct launch *launch, const struct view *view, const char *directory,
                   struct container *container, struct strings *command, struct error *err)
{
    const struct sandbox_settings *settings = launch->settings;
    container->engine = program_find("docker");
    bool podman = !container->engine;
    if (podman && !(container->engine = program_find("podman")))
        return error_set(err, ERROR_UNSUPPORTED, "neither docker nor podman is installed");
    if ((settings->image ? check_image(container->engine, settings->image, err)
                         : make_empty_image(container->engine, directory, err)) < 0)
        return -1;
    container->name = xformat("loaderlab-%d-%" PRIx64, getpid(), clock_now());
    STRINGS_ADD(command, container->engine, "run", "--rm", "--pull=never", "--name",
                container->name, "--label", label, "--network=none", "--hostname=localhost",
                "--init=false", "--no-healthcheck", "--log-driver=none",
                "--security-opt=no-new-privileges", "--security-opt=label=disable", entrypoint);
    strings_adopt(command, xformat("--user=%u:%u", getuid(), getgid()));
    if (podman && getuid() != 0)
        strings_add(command, "--userns=keep-id");
    gid_t groups[256];
    for (int i = podman ? 0 : getgroups(ARRAY_LENGTH(groups), groups); i > 0;)
        strings_adopt(command, xformat("--group-add=%u", groups[--i]));
    /* The default seccomp profile allows pidfd_getfd only then. */
    if (faults_need(launch->faults) & NEEDS_PTRACE)
        strings_add(command, "--cap-add=SYS_PTRACE");
    if (settings->gpus || (launch->wants_gpu && settings->cuda != CUDA_UNSET))
        STRINGS_ADD(command, "--gpus", settings->gpus ? settings->gpus : "all");
    if (view->working_directory)
        STRINGS_ADD(command, "--workdir", view->working_directory);
    add_limits(command, launch->plan->numbers.limits);
    if (add_mounts(command, view, directory, err) < 0)
        return -1;
    strings_extend(command, &settings->docker_args);
    STRINGS_ADD(command, settings->image ? settings->image : EMPTY_IMAGE, SANDBOX_TRIAL_DIR);
    return 0;
}

/* From its events, because the container has removed itself and cannot be inspected. */
bool docker_saw_oom_kill(const struct container *container, time_t started)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    AUTO_FREE char *since = xformat("--since=%jd", (intmax_t)started);
    AUTO_FREE char *until = xformat("--until=%jd.%09ld", (intmax_t)now.tv_sec, now.tv_nsec);
    AUTO_FREE char *filter = xformat("--filter=container=%s", container->name);
    AUTO_TEXT struct text said = {0};
    return SPAWN_AND_WAIT(&said, container->engine, "events", since, until, filter,
                          "--filter=event=oom") &&
           strstr(text_get(&said), container->name);
}

void docker_remove(const struct container *container)
{
    AUTO_TEXT struct text said = {0};
    SPAWN_AND_WAIT(&said, container->engine, "rm", "--force", "--volumes", container->name);
}

/* The engine mounts overlays as root, so some of what they hold only root can remove. */
void docker_remove_overlays(const struct container *container, const char *directory)
{
    AUTO_FREE char *overlays = xformat("%s/" OVERLAYS_DIR, directory);
    directory_remove(overlays);
    struct error ignored;
    AUTO_FREE char *agent = resource_path("libexec/loaderlab/agent", &ignored);
    if (!is_directory(overlays) || !agent ||
        make_empty_image(container->engine, directory, &ignored) < 0)
        return;
    AUTO_STRINGS struct strings command = {0};
    STRINGS_ADD(&command, container->engine, "run", "--rm", "--pull=never", "--label", label,
                "--network=none", "--user=0:0", "--security-opt=label=disable", entrypoint);
    add_bind(&command, agent, SANDBOX_AGENT, false);
    add_bind(&command, overlays, SANDBOX_LITTER_DIR, true);
    STRINGS_ADD(&command, EMPTY_IMAGE, AGENT_CLEAR_LITTER);
    AUTO_TEXT struct text said = {0};
    spawn_and_wait((const char *const *)command.items, SPAWN_PATIENCE, &said);
}

void container_free(struct container *container)
{
    free(container->engine);
    free(container->name);
}
