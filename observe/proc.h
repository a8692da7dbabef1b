/* What /proc says of processes. Any of them may be gone at any moment. All of observe/ may be
 * called from several threads. */
#pragma once

#include "base/strings.h"

#include <stdint.h>
#include <sys/types.h>

struct process {
    pid_t pid, parent;
    char state;
    char name[32];
    int64_t cpu_time; /* with that of the children it has reaped */
    int64_t minor_faults, major_faults;
    int threads;
    int wait_status; /* of a zombie */
};

struct processes {
    struct process *items;
    size_t count;
};

#define AUTO_PROCESSES CLEANUP(processes_free)

/* Reads a small file as a string. Returns its length, or -1 and leaves "". */
PRINTF_LIKE(3) ssize_t proc_read(char *buffer, size_t size, const char *path_format, ...);
/* The same for the target of a link. */
PRINTF_LIKE(3) ssize_t proc_link(char *buffer, size_t size, const char *path_format, ...);
/* The number after `label` at the start of a line, or -1. */
int64_t proc_field(const char *text, const char *label, int base);
/* The same for a line that counts in kB, as bytes; 0 if there is none. */
int64_t proc_bytes(const char *text, const char *label);
/* The process that a thread belongs to, or -1. */
pid_t proc_thread_group(pid_t thread);

/* It works on a thread too. False if it is gone. */
bool process_read(pid_t pid, struct process *process);
/* Its command line, with spaces between the words. */
void process_command_line(pid_t pid, char *buffer, size_t size);
/* How long the thread has been ready to run and has had no CPU; 0 if it is gone. */
int64_t thread_cpu_wait(pid_t pid, pid_t thread);
/* Whether the signal is in that set of the thread's status: "SigCgt:", "SigIgn:", "SigPnd:"... */
bool thread_has_signal(pid_t thread, const char *set, int number);
/* The ID of the latest process or thread to be made in this PID namespace. */
pid_t proc_newest_id(void);
/* Adds what each of its descriptors leads to, as /proc names it. */
void process_list_files(pid_t pid, struct strings *files);
/* Adds the words of its "cmdline" or its "environ". */
void process_list_words(pid_t pid, const char *file, struct strings *words);
bool process_descends_from(pid_t pid, pid_t ancestor);
/* `root` and its descendants, those that still run, by rising PID. The caller is never among them,
 * so getpid() gives the caller's descendants. */
struct processes processes_of_tree(pid_t root);
/* The threads of one process. */
struct processes processes_threads(pid_t pid);
void processes_free(struct processes *processes);
