#include "faults/sandbox/fork_server.h"

#include "base/files.h"
#include "base/interrupt.h"
#include "base/resources.h"
#include "faults/descriptors.h"

#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <pthread.h>
#include <sys/socket.h>

/* Its scout has got that far, so this is reached only if the two differ. */
#define PATIENCE_MS (300 * 1000)

struct fork_server {
    int lent[WARM_FD_END - WARM_LINK_FD]; /* to trials */
    int its_end;
    pthread_t thread;
    bool has_thread;
    struct error failure;

    /* The thread's. */
    struct sandbox_settings settings;
    struct plan plan;
    char *directory, *data;
    bool wants_gpu;
};

/* Or lending one as 3, 4... could overwrite another. */
static void raise_fd(int *fd)
{
    AUTO_CLOSE int low = *fd;
    *fd = fcntl(low, F_DUPFD_CLOEXEC, WARM_FD_END);
}

static void *stay_with_sandbox(void *argument)
{
    struct fork_server *server = argument;
    struct launch launch = {.settings = &server->settings,
                            .plan = &server->plan,
                            .faults = &(struct faults){0},
                            .directory = server->directory,
                            .data = server->data,
                            .damage = &(struct strings){0},
                            .lent = {&server->its_end, 1},
                            .wants_gpu = server->wants_gpu};
    struct launch_result result = {0};
    if (sandbox_run(&launch, &result, &server->failure) == 0)
        error_set(&server->failure, ERROR_UNSUPPORTED, "the fork server ended during its imports");
    launch_result_free(&result);
    cleanup_close(&server->its_end);
    return NULL;
}

static int prepare(struct fork_server *server, const struct launch *launch,
                   const struct strings *env, int64_t point, struct error *err)
{
    AUTO_FREE char *library = resource_path(WARM_LIBRARY, err);
    if (!library || !(server->directory = sandbox_make_directory(err)))
        return -1;
    server->settings.backend = BACKEND_BWRAP;
    strings_extend(&server->settings.mounts, &launch->settings->mounts);
    server->data = launch->data ? xstrdup(launch->data) : NULL;
    server->wants_gpu = launch->wants_gpu;
    struct plan *plan = &server->plan;
    plan->numbers = (struct plan_numbers){
        .start = START_SERVER, .heritage = launch->plan->numbers.heritage, .timeout = INT64_MAX};
    strings_extend(&plan->command, &launch->plan->command);
    strings_extend(&plan->env_prefix, &launch->plan->env_prefix);
    strings_extend(&plan->env, env);
    strings_adopt(&plan->env, xformat(WARM_VARIABLE "=%" PRId64 ":%s", point, library));
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return error_errno(err, ERROR_SYSTEM, "cannot make a socket");
    server->lent[0] = ends[0];
    server->its_end = ends[1];
    raise_fd(&server->its_end);
    return 0;
}

static int await_ready(struct fork_server *server, struct error *err)
{
    struct pollfd slots[] = {{server->lent[0], POLLIN, 0}, {interrupt_fd(), POLLIN, 0}};
    TEMP_FAILURE_RETRY(poll(slots, ARRAY_LENGTH(slots), PATIENCE_MS));
    if (interrupt_check(err) < 0)
        return -1;
    if (!slots[0].revents)
        return error_set(err, ERROR_UNSUPPORTED, "the fork server never finished its imports");
    if (descriptors_receive(server->lent[0], err, sizeof *err, server->lent + 1,
                            ARRAY_LENGTH(server->lent) - 1) != sizeof *err) {
        pthread_join(server->thread, NULL);
        server->has_thread = false;
        *err = server->failure;
        return -1;
    }
    err->message[sizeof err->message - 1] = '\0';
    for (size_t i = 0; i < ARRAY_LENGTH(server->lent); i++)
        raise_fd(&server->lent[i]);
    return err->kind == ERROR_NONE ? 0 : -1;
}

struct fork_server *fork_server_start(const struct launch *launch, const struct strings *env,
                                      int64_t point, struct error *err)
{
    struct fork_server *server = xcalloc(1, sizeof *server);
    *server = (struct fork_server){.lent = {-1, -1, -1}, .its_end = -1};
    if (prepare(server, launch, env, point, err) == 0) {
        errno = pthread_create(&server->thread, NULL, stay_with_sandbox, server);
        server->has_thread = errno == 0;
        if (!server->has_thread)
            error_errno(err, ERROR_SYSTEM, "cannot start a thread for the fork server");
        else if (await_ready(server, err) == 0)
            return server;
    }
    fork_server_stop(server);
    return NULL;
}

void fork_server_lend(const struct fork_server *server, struct launch *launch)
{
    launch->plan->numbers.start = START_WARM;
    launch->lent = (struct lent_fds){server->lent, ARRAY_LENGTH(server->lent)};
}

void fork_server_stop(struct fork_server *server)
{
    if (!server)
        return;
    shutdown(server->lent[0], SHUT_RDWR);
    descriptors_close(server->lent, ARRAY_LENGTH(server->lent));
    if (server->has_thread)
        pthread_join(server->thread, NULL);
    cleanup_close(&server->its_end);
    sandbox_settings_free(&server->settings);
    plan_free(&server->plan);
    cleanup_temporary_directory(&server->directory);
    free(server->data);
    free(server);
}
