#include "faults/agent/waits.h"

#include "faults/agent/journal.h"

#include <seccomp.h>

enum {
    REPORTED_THREADS_MAX = 256
};

/* "read of /data/train.rec (pipe_read)", as far as the kernel tells. */
static json_t *describe_wait(pid_t thread)
{
    static const char *const on_descriptor[] = {"read",  "pread64", "readv",   "write",    "writev",
                                                "flock", "recvmsg", "sendmsg", "recvfrom", NULL};
    char text[4096], *rest;
    AUTO_TEXT struct text place = {0};
    proc_read(text, sizeof text, "/proc/%d/syscall", thread);
    long number = strtol(text, &rest, 10);
    AUTO_FREE char *call = rest != text && number >= 0
                               ? seccomp_syscall_resolve_num_arch(SCMP_ARCH_NATIVE, (int)number)
                               : NULL;
    text_add(&place, call ? call : "its own code");
    if (call && index_of(on_descriptor, call) >= 0 &&
        proc_link(text, sizeof text, "/proc/%d/fd/%ld", thread, strtol(rest, NULL, 16)) > 0)
        text_addf(&place, " of %s", text);
    if (proc_read(text, sizeof text, "/proc/%d/wchan", thread) > 1)
        text_addf(&place, " (%s)", text);
    return json_text(text_get(&place));
}

static const char *describe_state(char state)
{
    switch (state) {
    case 'R':
        return "running";
    case 'D':
        return "uninterruptible";
    case 'T':
    case 't':
        return "stopped";
    case 'Z':
        return "ended";
    default:
        return "sleeping";
    }
}

void waits_report(const struct family *family)
{
    AUTO_PROCESSES struct processes processes = processes_of_subject();
    int reported = 0;
    for (size_t i = 0; i < processes.count && reported < REPORTED_THREADS_MAX; i++) {
        pid_t pid = processes.items[i].pid;
        const char *role = role_names[family_role(family, pid)];
        AUTO_PROCESSES struct processes threads = processes_threads(pid);
        for (size_t k = 0; k < threads.count && reported++ < REPORTED_THREADS_MAX; k++) {
            const struct process *thread = &threads.items[k];
            journal_add("thread", json_pack("{si si so ss ss so}", "pid", pid, "tid", thread->pid,
                                            "name", json_text(thread->name), "role", role, "state",
                                            describe_state(thread->state), "waits_in",
                                            describe_wait(thread->pid)));
        }
    }
}
