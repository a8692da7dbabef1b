#include "aid/monitor/recorder.h"

#include "aid/monitor/events.h"
#include "aid/monitor/output.h"
#include "aid/monitor/sample.h"
#include "aid/monitor/silence.h"
#include "base/interrupt.h"
#include "base/numbers.h"

#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>

#define LEAST_SUSPENSION (2 * SECOND)

enum {
    PAUSE_PER_NEWS = 200,
    MOST_STALLS_PRINTED = 5,
    MOST_EARLY_WRITES = 2, /* between two usual ones */
    TAIL_BYTES = 2048,
    WARNING_SECONDS = 10,
};
#define LEAST_PAUSE (2 * MILLISECOND)
#define FIRST_MOMENTS (100 * MILLISECOND)
#define LONGEST_NEWS_PAUSE (250 * MILLISECOND)

/* A chore pauses for so many times the CPU time that it took, which keeps their sum to a few
 * thousandths of the job's, however large that is. A young job is looked at more often, since it
 * may not get old. */
struct chore {
    int64_t usual_pause, longest_pause;
    int pause_per_cost;
    int age_per_pause, least_pause_per_cost; /* while the job is young */
    int64_t due_at;
};

struct recorder {
    struct recording *recording;
    struct history history;
    struct silence silence;
    struct stall stall;
    struct output output;
    struct chore quick, thorough, writing;
    off_t output_began; /* the size of standard error, if it is a file */
    int64_t news_at, endings_written;
    int stalls_printed, early_writes;
    bool has_warned;
};

static int64_t own_cpu_time(void)
{
    struct timespec used;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return used.tv_sec * SECOND + used.tv_nsec;
}

static void put_off(struct chore *chore, const struct history *history, int64_t cpu_before)
{
    int64_t age = history->now - history->began_at, cost = own_cpu_time() - cpu_before;
    double busy_cpus = fmin(fmax((double)history->cpu_time / (double)(age + 1), 0.5), 4);
    int64_t usual =
        greater(chore->usual_pause, (int64_t)((double)cost * chore->pause_per_cost / busy_cpus));
    int64_t when_young = greater(age / chore->age_per_pause, cost * chore->least_pause_per_cost);
    int64_t pause = lesser(lesser(usual, when_young), chore->longest_pause);
    chore->due_at = clock_now() + greater(pause, LEAST_PAUSE);
}

static FILE *text_stream(const struct recorder *recorder)
{
    const struct monitor_options *options = recorder->recording->options;
    bool has_stdout = recorder->history.is_attached &&
                      !(options->json_path && strcmp(options->json_path, "-") == 0);
    return options->quiet ? NULL : has_stdout ? stdout : stderr;
}

static int publish(struct recorder *recorder, bool prints, bool is_last)
{
    struct history *history = &recorder->history;
    struct output *output = &recorder->output;
    bool needs_rules = history->incident_count || history->output_tail;
    struct finding finding =
        report_judge(history, &recorder->stall, needs_rules ? output_rules(output) : NULL);
    /* A warning is of use only while there is still time to act on it. Without a loader to go by,
     * a start-up can pass for growth. */
    int least_age = history->rank_count ? WARNING_SECONDS : 10 * WARNING_SECONDS;
    if (finding.kind == FINDING_GROWTH && !recorder->has_warned &&
        (history_seconds(history, history->now) >= least_age && finding.seconds_left < 3600))
        prints = recorder->has_warned = true;
    AUTO_REPORT struct report report =
        report_make(history, &recorder->stall, finding, output->node, recorder->recording->command);
    struct error err;
    int result =
        output_write(output, &report, prints ? text_stream(recorder) : NULL, is_last, &err);
    if (result < 0 && !output->has_complained)
        output_complain("the job goes on, but a report was not written", &err);
    output->has_complained |= result < 0;
    return result;
}

static void end_stall(struct recorder *recorder)
{
    struct history *history = &recorder->history;
    struct stall *stall = &recorder->stall;
    bool was_reported = stall->kind == STALL_REPORTED;
    if (was_reported) {
        history->stalls++;
        history->longest_stall = greater(history->longest_stall, stall->still_at - stall->since);
    }
    stall_free(stall);
    if (!was_reported)
        return;
    publish(recorder, false, false);
    if (text_stream(recorder) && recorder->stalls_printed <= MOST_STALLS_PRINTED)
        fputs("loaderlab monitor: the job has gone on, so that was a pause.\n",
              text_stream(recorder));
}

static void follow_stall(struct recorder *recorder, bool has_timed_out)
{
    struct history *history = &recorder->history;
    struct stall *stall = &recorder->stall;
    int64_t since = silence_check(&recorder->silence, history), batches = history_batches(history);
    /* A job that has been ended stirs as it dies, so a little work does not show that it goes on.
     */
    bool has_worked = !stall->is_in_loader && !history->was_told_to_end &&
                      recorder->silence.worked_at - stall->still_at > recorder->silence.limit;
    if (stall->since && since != stall->since && (batches != stall->batches || has_worked))
        end_stall(recorder);
    enum stall_kind kind = since           ? STALL_REPORTED
                           : has_timed_out ? STALL_TIMED_OUT
                                           : STALL_SUSPECTED;
    if (kind == STALL_SUSPECTED)
        since = silence_suspect(&recorder->silence, history);
    if (kind == STALL_REPORTED)
        stall->still_at = history->now;
    if ((stall->since && kind <= stall->kind) || (!since && !has_timed_out))
        return;
    stall_free(stall);
    *stall = stall_examine(history, &recorder->recording->channel, kind, since);
    silence_excuse(&recorder->silence);
    stall->batches = batches;
    stall->still_at = history->now;
    if (kind == STALL_REPORTED)
        publish(recorder, ++recorder->stalls_printed <= MOST_STALLS_PRINTED, false);
}

static void take_notices(struct recorder *recorder)
{
    struct history *history = &recorder->history;
    int *notices = &recorder->recording->notices;
    struct notice notice;
    ssize_t length = -1;
    while (*notices >= 0 && (length = read(*notices, &notice, sizeof notice)) == sizeof notice) {
        struct member *command = history_member(history, history->root);
        history->was_told_to_end |= notice.kind == NOTICE_SIGNAL;
        if (notice.kind == NOTICE_END && command) {
            sample_end(history, command);
            command->status = notice.status;
            command->ended_at = command->ended_at ? command->ended_at : history->now;
            length = 0;
            break;
        }
    }
    if (length == 0)
        cleanup_close(notices);
}

/* Until a chore is due, or there is news. A process's end is noted at once, before its parent reaps
 * it. The rest waits for `news_at`, so that a storm of births or errors is read in pieces. */
static void wait_for_news(struct recorder *recorder)
{
    enum {
        NOTICES,
        INTERRUPT,
        EVENTS,
        FIRST_MEMBER
    };
    static struct pollfd waits[FIRST_MEMBER + MOST_RUNNING + MOST_ENDED];
    static struct member *owners[ARRAY_LENGTH(waits)];
    struct history *history = &recorder->history;
    const struct channel *channel = &recorder->recording->channel;
    waits[NOTICES] = (struct pollfd){recorder->recording->notices, POLLIN, 0};
    waits[INTERRUPT] = (struct pollfd){interrupt_fd(), POLLIN, 0};
    waits[EVENTS] = (struct pollfd){channel->slots ? channel->events : -1, POLLIN, 0};
    size_t count = FIRST_MEMBER;
    for (size_t i = 0; i < history->member_count; i++) {
        if (history->members[i]->pidfd < 0)
            continue;
        owners[count] = history->members[i];
        waits[count++] = (struct pollfd){history->members[i]->pidfd, POLLIN, 0};
    }
    int64_t until = lesser(recorder->quick.due_at, recorder->writing.due_at);
    int64_t due_back = greater(until, history->now);
    do {
        struct timespec pause = to_timespec(greater(until - clock_now(), 0));
        ppoll(waits, count, &pause, NULL);
        history->now = clock_now();
        for (size_t i = EVENTS; i < count; i++) {
            if (!waits[i].revents)
                continue;
            if (i >= FIRST_MEMBER)
                sample_end(history, owners[i]);
            waits[i] = (struct pollfd){.fd = -1};
            until = lesser(until, recorder->news_at);
        }
    } while (history->now < until && !waits[NOTICES].revents && !waits[INTERRUPT].revents);
    /* A scheduler or an engine that suspends the job freezes this process too, so no sample shows
     * it. A shorter absence may come of thrashing, which must not hide a stall. */
    if (history->now - due_back >= greater(recorder->silence.limit / 2, LEAST_SUSPENSION))
        history->paused_at = history->now;
}

static bool has_job_ended(const struct recorder *recorder)
{
    const struct member *command = history_member(&recorder->history, recorder->history.root);
    return (!command || command->ended_at) && recorder->recording->notices < 0;
}

static bool is_told_to_leave(const struct recorder *recorder)
{
    struct error interrupted;
    int64_t duration = recorder->recording->options->duration;
    return interrupt_check(&interrupted) < 0 ||
           (duration && recorder->history.now - recorder->history.began_at >= duration);
}

static off_t size_of_stderr(void)
{
    struct stat file;
    return fstat(STDERR_FILENO, &file) == 0 && S_ISREG(file.st_mode) ? file.st_size : -1;
}

/* Only from a file: to stand between the job and a pipe or a terminal could hurt the job. */
static char *read_output_tail(const struct recorder *recorder)
{
    char tail[TAIL_BYTES + 1];
    off_t size = size_of_stderr(), from = greater(recorder->output_began, size - TAIL_BYTES);
    if (recorder->history.is_attached || recorder->output_began < 0 || size <= from)
        return NULL;
    AUTO_CLOSE int file = open("/proc/self/fd/2", O_RDONLY | O_CLOEXEC);
    ssize_t length = file < 0 ? -1 : pread(file, tail, (size_t)(size - from), from);
    tail[greater(length, 0)] = '\0';
    if (strstr(tail, "loaderlab monitor"))
        return NULL;
    const char *start = from > recorder->output_began ? strchrnul(tail, '\n') : tail;
    return xstrdup(start + strspn(start, "\n"));
}

static void take_turn(struct recorder *recorder)
{
    struct history *history = &recorder->history;
    struct channel *channel = &recorder->recording->channel;
    int64_t before = own_cpu_time();
    take_notices(recorder);
    bool has_timed_out = events_take(history, channel);
    bool is_due = history->now >= recorder->quick.due_at || has_timed_out;
    sample_slots(history, channel);
    recorder->news_at =
        history->now + lesser((own_cpu_time() - before) * PAUSE_PER_NEWS, LONGEST_NEWS_PAUSE);
    if (is_due) {
        sample_quickly(history);
        put_off(&recorder->quick, history, before);
        /* A small native program may fail, workers and all, before Python would have started. */
        if (history->now - history->began_at < FIRST_MOMENTS)
            recorder->quick.due_at = history->now + LEAST_PAUSE;
    }
    if (has_job_ended(recorder))
        return;
    if (history->now >= recorder->thorough.due_at) {
        before = own_cpu_time();
        sample_thoroughly(history);
        put_off(&recorder->thorough, history, before);
    }
    if (is_due)
        follow_stall(recorder, has_timed_out);
    if (has_timed_out)
        channel_end_examination(channel);
    /* The whole container may be killed next. */
    bool has_news =
        history->endings > recorder->endings_written && recorder->early_writes < MOST_EARLY_WRITES;
    if (has_news || history->now >= recorder->writing.due_at) {
        recorder->endings_written = history->endings;
        recorder->early_writes = has_news ? recorder->early_writes + 1 : 0;
        before = own_cpu_time();
        publish(recorder, false, false);
        put_off(&recorder->writing, history, before);
        recorder->writing.due_at = greater(recorder->writing.due_at, clock_now() + SECOND);
    }
}

static void finish(struct recorder *recorder)
{
    struct history *history = &recorder->history;
    struct channel *channel = &recorder->recording->channel;
    const struct member *command = history_member(history, history->root);
    if (has_job_ended(recorder)) {
        history->ended_at = history->now;
        history->status = command ? command->status : -1;
    }
    events_take(history, channel);
    sample_slots(history, channel);
    sample_quickly(history);
    sample_slots(history, channel);
    sample_limits(history);
    if (history->status > 0)
        history->output_tail = read_output_tail(recorder);
}

int recorder_run(struct recording *recording)
{
    static struct recorder recorder;
    int64_t stall = recording->options->stall;
    recorder.recording = recording;
    recorder.silence.limit = stall;
    recorder.quick =
        (struct chore){lesser(SECOND / 4, stall / 8), lesser(10 * SECOND, stall / 4),
                       .pause_per_cost = 1000, .age_per_pause = 32, .least_pause_per_cost = 200};
    recorder.thorough = (struct chore){SECOND / 2, 300 * SECOND, .pause_per_cost = 1500,
                                       .age_per_pause = 4, .least_pause_per_cost = 600};
    recorder.writing = (struct chore){5 * SECOND, 60 * SECOND, .pause_per_cost = 3000,
                                      .age_per_pause = 4, .least_pause_per_cost = 600};
    recorder.output_began = size_of_stderr();
    sample_start(&recorder.history, recording->job, recording->notices < 0);
    cleanup_close(&recording->starting_gun);
    recorder.writing.due_at = recorder.history.now + SECOND / 4;
    recorder.output = output_open(recording->options);
    for (take_turn(&recorder); !has_job_ended(&recorder) && !is_told_to_leave(&recorder);
         take_turn(&recorder))
        wait_for_news(&recorder);
    finish(&recorder);
    return publish(&recorder, true, true);
}
