#include "faults/sandbox/data_server.h"

#include "base/files.h"
#include "base/resources.h"
#include "faults/data/edit.h"
#include "faults/serve_link.h"

#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <netinet/in.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>

#define DAMAGED_DIR "served"

/* Below the ports that the kernel hands out, and clear of those that training jobs take. */
enum {
    USUAL_PORT = 20480,
    PORTS = 8000,
};

static int check_url(const char *url, struct error *err)
{
    const char *host = strstr(url, "://") + strlen("://");
    if (!starts_with(url, "http://") && !starts_with(url, "https://"))
        return error_set(
            err, ERROR_INPUT,
            "--serve takes a directory, or a URL that begins with http:// or https://; for a "
            "bucket, give its server, as in https://s3.us-east-1.amazonaws.com/BUCKET");
    if (host[strcspn(host, "@/")] == '@')
        return error_set(err, ERROR_INPUT,
                         "--serve takes no name or password in its URL: set AWS_ACCESS_KEY_ID and "
                         "AWS_SECRET_ACCESS_KEY, or have the script send its own");
    if (!*host || strchr("/:", *host) || strpbrk(host, "?# \t\n") || strstr(host, "/.."))
        return error_set(err, ERROR_INPUT,
                         "--serve %.*s: give a server, and perhaps a path on it, with no query",
                         (int)strcspn(url, "?"), url);
    return 0;
}

int data_server_check(const char *source, struct error *err)
{
    if (strstr(source, "://"))
        return check_url(source, err);
    if (access(source, R_OK) < 0)
        return error_errno(err, ERROR_INPUT, "--serve %s%s", source,
                           strchr(source, ':') ? " (a URL begins with http://)" : "");
    return is_directory(source)
               ? 0
               : error_set(err, ERROR_INPUT, "--serve %s: give the directory that it lies in",
                           source);
}

bool data_server_has(const struct sandbox_settings *settings, const char *path)
{
    const char *served = sandbox_served_directory(settings);
    AUTO_FREE char *root = served ? realpath(served, NULL) : NULL;
    AUTO_FREE char *real = path ? realpath(path, NULL) : NULL;
    return root && real && path_is_within(real, root);
}

static uint16_t free_port;

static void find_free_port(void)
{
    for (int i = 0; i < PORTS; i++) {
        free_port = (uint16_t)(USUAL_PORT + (getpid() + i) % PORTS);
        struct sockaddr_in address = {AF_INET, htons(free_port), {htonl(INADDR_LOOPBACK)}, {0}};
        AUTO_CLOSE int probe = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
        if (bind(probe, (struct sockaddr *)&address, sizeof address) == 0)
            return;
    }
}

uint16_t data_server_port(const struct sandbox_settings *settings)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!settings->serve)
        return 0;
    if (settings->backend != BACKEND_NONE && !settings->docker_args.count)
        return USUAL_PORT;
    pthread_once(&once, find_free_port);
    return free_port;
}

void data_server_add_variables(const struct sandbox_settings *settings, struct strings *env)
{
    /* Those of AWS's libraries, mosaicml-streaming, object_store and TensorFlow. */
    static const char *const endpoints[] = {"AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3",
                                            "S3_ENDPOINT_URL", "AWS_ENDPOINT", "S3_ENDPOINT"};
    static const char *const proxy_exceptions[] = {"no_proxy", "NO_PROXY"};
    if (!settings->serve)
        return;
    AUTO_FREE char *server = xformat("http://127.0.0.1:%d", data_server_port(settings));
    AUTO_FREE char *path =
        xstrdup(sandbox_served_directory(settings)
                    ? "/" SERVE_BUCKET
                    : strchrnul(strstr(settings->serve, "://") + strlen("://"), '/'));
    while (ends_with(path, "/"))
        path[strlen(path) - 1] = '\0';
    strings_adopt(env, xformat("LOADERLAB_URL=%s%s", server, path));
    for (size_t i = 0; i < ARRAY_LENGTH(endpoints); i++)
        strings_adopt(env, xformat("%s=%s", endpoints[i], server));
    STRINGS_ADD(env, "AWS_ACCESS_KEY_ID=" SERVE_KEY_ID, "AWS_SECRET_ACCESS_KEY=" SERVE_SECRET,
                "AWS_SESSION_TOKEN", "AWS_SECURITY_TOKEN", "AWS_IGNORE_CONFIGURED_ENDPOINT_URLS",
                "AWS_ALLOW_HTTP=true", "AWS_EC2_METADATA_DISABLED=true");
    if (!getenv("AWS_REGION") && !getenv("AWS_DEFAULT_REGION"))
        STRINGS_ADD(env, "AWS_REGION=us-east-1", "AWS_DEFAULT_REGION=us-east-1");
    const char *others = getenv("no_proxy") ? getenv("no_proxy") : getenv("NO_PROXY");
    for (size_t i = 0; i < ARRAY_LENGTH(proxy_exceptions) && !(others && strcmp(others, "*") == 0);
         i++)
        strings_adopt(env, xformat("%s=127.0.0.1%s%s", proxy_exceptions[i], others ? "," : "",
                                   others ? others : ""));
}

/* In the layout of faults/serve/folder.h. */
int data_server_prepare(const struct launch *launch, const struct harm *harm, struct error *err)
{
    const struct tree *tree = &harm->damage.tree;
    for (size_t i = 0; sandbox_served_directory(launch->settings) && i < tree->count; i++) {
        const struct victim *victim = harm->damage.victims[i];
        AUTO_FREE char *place = victim ? victim_place(victim, tree, i) : NULL;
        AUTO_FREE char *copy =
            victim ? xformat("%s/" DAMAGED_DIR "%s", launch->directory, place) : NULL;
        if (!copy || path_exists(copy))
            continue;
        AUTO_FREE char *above = xstrdup(copy);
        if (victim->edit.action == EDIT_DELETE ? directory_make(copy, err) < 0
                                               : directory_make(dirname(above), err) < 0 ||
                                                     victim_write(victim, place, copy, err) < 0)
            return -1;
    }
    return 0;
}

/* Through a descriptor, since the directory's path may be too long for an address. */
static int listen_for_agent(const char *files, struct error *err)
{
    AUTO_CLOSE int place = open(files, O_PATH | O_CLOEXEC);
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/" SERVE_LINK_FILE, place);
    unlink(address.sun_path); /* of a route that did not start */
    AUTO_CLOSE int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    /* A container may run as another user. */
    if (bind(fd, (struct sockaddr *)&address, sizeof address) < 0 || listen(fd, 1) < 0 ||
        chmod(address.sun_path, 0666) < 0)
        return error_errno(err, ERROR_SYSTEM, "cannot make a socket in %s", files);
    return take_fd(&fd);
}

int data_server_start(const struct launch *launch, const char *files, struct data_server *server,
                      struct error *err)
{
    const struct sandbox_settings *settings = launch->settings;
    *server = (struct data_server){0, -1, -1};
    if (!settings->serve)
        return 0;
    AUTO_FREE char *program = resource_path("libexec/loaderlab/data-server", err);
    AUTO_CLOSE int link = program ? listen_for_agent(files, err) : -1;
    if (link < 0)
        return -1;
    AUTO_FREE char *source = sandbox_served_directory(settings) ? realpath(settings->serve, NULL)
                                                                : xstrdup(settings->serve);
    AUTO_FREE char *damaged = path_below(launch->directory, DAMAGED_DIR);
    AUTO_FREE char *page_size = xformat("%" PRId64, settings->page_size);
    AUTO_FREE char *history = path_below(files, HISTORY_FILE);
    char *command[] = {program,   source,  is_directory(damaged) ? damaged : "",
                       page_size, history, NULL};
    int ends[2];
    if (!source || pipe2(ends, O_CLOEXEC) < 0)
        return error_errno(err, ERROR_SYSTEM, "cannot serve %s", settings->serve);
    AUTO_CLOSE int its_end = ends[0], lifeline = ends[1], log = memfd_create("log", MFD_CLOEXEC);
    AUTO_CLOSE int lent_link = fcntl(link, F_DUPFD_CLOEXEC, SERVE_LIFELINE_FD + 1);
    AUTO_CLOSE int lent_end = fcntl(its_end, F_DUPFD_CLOEXEC, SERVE_LIFELINE_FD + 1);
    pid_t pid = spawn_start(command, log, (struct lent_fds){(int[]){lent_link, lent_end}, 2});
    if (pid < 0)
        return error_errno(err, ERROR_SYSTEM, "cannot run %s", program);
    *server = (struct data_server){pid, take_fd(&lifeline), take_fd(&log)};
    return 0;
}

int data_server_stop(struct data_server *server, struct error *err)
{
    AUTO_CLOSE int log = server->log;
    cleanup_close(&server->lifeline);
    int status = 0;
    if (server->pid)
        TEMP_FAILURE_RETRY(waitpid(server->pid, &status, 0));
    if (status == 0)
        return 0;
    AUTO_TEXT struct text said = {0};
    spawn_read_log(log, &said);
    /* The dynamic linker's status. */
    if (WIFEXITED(status) && WEXITSTATUS(status) == 127)
        return error_set(
            err, ERROR_SYSTEM,
            "--serve needs libevent and libcurl (apt-get install libevent-2.1-7 libcurl4): %s",
            text_get(&said));
    return error_set(err, ERROR_SYSTEM, "the server of --serve failed: %s",
                     said.length || !WIFSIGNALED(status) ? text_get(&said)
                                                         : signal_name(WTERMSIG(status)).text);
}
