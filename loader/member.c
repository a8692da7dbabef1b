#include "loader/member.h"

#include "base/clock.h"
#include "base/units.h"
#include "loader/common/fail.h"
#include "loader/common/thread.h"
#include "loader/host.h"
#include "loader/worker.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

/* Long enough for a whole job to come back from Ctrl-Z. */
#define STOP_GRACE (100 * MILLISECOND)
/* A killed process that is still there by then is held in the kernel, and will not run again. */
#define DEATH_GRACE (2 * SECOND)
#define LEAST_START_TIMEOUT (1 * SECOND)
#define JOIN_PAUSE (MILLISECOND / 4)

enum {
    LOADER_FAILED_STATUS = 127, /* from the dynamic loader */
};

static void *run_thread(void *worker)
{
    pthread_setname_np(pthread_self(), "ll-worker");
    worker_run(worker);
    worker_close(worker);
    return NULL;
}

static int start_thread(struct member *member, struct ring *ring, ll_error *err)
{
    struct worker *worker = worker_open(ring, member->seat, err);
    if (!worker)
        return -1;
    if (thread_start(&member->thread, run_thread, worker) == 0)
        return 0;
    loader_fail_errno(err, LL_E_RESOURCE, NULL, "cannot start a worker thread");
    worker_close(worker);
    return -1;
}

static int start_spawned(struct member *member, struct ring *ring, ll_error *err)
{
    char program[PATH_MAX];
    if (ring->segment.fd < 0)
        return loader_fail(err, LL_E_WORKER, NULL, "a spawned worker cannot share this ring");
    if (host_find_worker(program, err) < 0)
        return -1;
    return process_start(&member->process, ring, member->seat, program, err);
}

int member_start(struct member *member, struct ring *ring, uint32_t seat, ll_mode mode,
                 ll_error *err)
{
    *member = (struct member){
        .mode = mode, .seat = seat, .pulse = ring->seats[seat].pulse, .stopped_for = -1};
    ring->seats[seat].is_ready = false;
    if (mode == LL_MODE_THREAD)
        return start_thread(member, ring, err);
    if (mode == LL_MODE_SPAWN)
        return start_spawned(member, ring, err);
    return process_start(&member->process, ring, seat, NULL, err);
}

static bool is_stuck(struct member *member, const struct ring *ring, const struct checkup *checkup)
{
    const struct seat *seat = &ring->seats[member->seat];
    uint32_t pulse = seat->pulse;
    bool is_silent =
        pulse == member->pulse && (checkup->work_is_waiting || !seat->is_ready ||
                                   ring_find(ring, CELL_CLAIMED + member->seat) != NO_CELL);
    member->pulse = pulse;
    member->silent_for = is_silent ? member->silent_for + checkup->elapsed : 0;
    return checkup->timeout > 0 && member->silent_for > checkup->timeout &&
           (seat->is_ready || member->silent_for > LEAST_START_TIMEOUT);
}

static bool is_crash(int number)
{
    return number == SIGSEGV || number == SIGBUS || number == SIGILL || number == SIGFPE ||
           number == SIGABRT || number == SIGSYS || number == SIGTRAP;
}

static void describe_end(struct process_status status, struct loss *loss)
{
    char scratch[128];
    if (status.state == PROCESS_SIGNALLED) {
        *loss = (struct loss){.kind = is_crash(status.number) ? LOSS_CRASHED : LOSS_KILLED};
        snprintf(loss->how, sizeof loss->how, "was killed by signal %d (%s)", status.number,
                 strsignal(status.number));
    } else if (status.state == PROCESS_VANISHED) {
        *loss = (struct loss){.kind = LOSS_KILLED, .how = "died"};
    } else if (status.number == LOADER_FAILED_STATUS) {
        *loss = (struct loss){.kind = LOSS_CRASHED, .how = "could not load its libraries"};
    } else {
        *loss = (struct loss){.kind = LOSS_CRASHED, .errnum = status.number};
        snprintf(loss->how, sizeof loss->how, "exited with status %d (%s)", status.number,
                 strerror_r(status.number, scratch, sizeof scratch));
    }
}

static void describe_verdict(enum loss_kind kind, int64_t timeout, struct loss *loss)
{
    *loss = (struct loss){.kind = kind, .how = "was stopped"};
    if (kind == LOSS_STUCK)
        snprintf(loss->how, sizeof loss->how, "was stuck for %s", format_duration(timeout).text);
}

static void kill_if_idle_too_long(struct member *member, const struct ring *ring,
                                  const struct checkup *checkup, struct process_status status)
{
    /* A stop that is seen once may be over in a moment, however long ago the last look was. */
    if (status.state != PROCESS_STOPPED)
        member->stopped_for = -1;
    else
        member->stopped_for = member->stopped_for < 0 ? 0 : member->stopped_for + checkup->elapsed;

    if (member->stopped_for > STOP_GRACE)
        member->killed_for = LOSS_STOPPED;
    else if (status.state == PROCESS_RUNNING && is_stuck(member, ring, checkup))
        member->killed_for = LOSS_STUCK;
    if (member->killed_for)
        process_kill(&member->process);
}

bool member_is_lost(struct member *member, const struct ring *ring, const struct checkup *checkup,
                    struct loss *loss)
{
    if (member->mode == LL_MODE_THREAD) {
        if (!is_stuck(member, ring, checkup))
            return false;
        describe_verdict(LOSS_STUCK, checkup->timeout, loss);
        return true;
    }
    struct process_status status = process_poll(&member->process);
    if (member->killed_for) {
        member->dying_for += checkup->elapsed;
        if (!process_has_ended(status) && member->dying_for < DEATH_GRACE)
            return false;
        describe_verdict(member->killed_for, checkup->timeout, loss);
    } else if (process_has_ended(status)) {
        describe_end(status, loss);
    } else {
        kill_if_idle_too_long(member, ring, checkup, status);
        return false;
    }
    process_forget(&member->process);
    return true;
}

void member_kill(const struct member *member)
{
    if (member->mode != LL_MODE_THREAD)
        process_kill(&member->process);
}

static bool has_ended(const struct member *member)
{
    if (member->mode == LL_MODE_THREAD)
        return pthread_tryjoin_np(member->thread, NULL) == 0;
    return process_has_ended(process_poll(&member->process));
}

bool member_join(struct member *member, int64_t deadline)
{
    bool ended;
    struct timespec pause = to_timespec(JOIN_PAUSE);
    while (!(ended = has_ended(member)) && clock_now() < deadline)
        nanosleep(&pause, NULL);
    if (member->mode != LL_MODE_THREAD)
        process_forget(&member->process);
    else if (!ended)
        pthread_detach(member->thread);
    return ended;
}
