/* The subject's processes by their roles: who is main, who is a worker, and how the mains end. */
#pragma once

#include "observe/proc.h"

enum role {
    ROLE_MAIN,
    ROLE_WORKER,
    ROLE_SERVICE,  /* such as Python's resource tracker */
    ROLE_LAUNCHER, /* outside every main process: torchrun, or a shell */
};

extern const char *const role_names[];

/* The command, or a process that began a stream. */
struct process_entry {
    pid_t pid;
    int pidfd; /* -1 for the command, and once it has ended */
    bool began_stream, ended, failed;
    int64_t rank;             /* as it was when it began its first stream */
    uint64_t planned_signals; /* bit N - 1 for signal N */
    int64_t go_ahead_at;      /* a fault holds its next go-ahead until then */
};

struct process_table {
    struct process_entry *entries; /* the command first */
    size_t count;
    pid_t last_signalled;
    bool missed_main; /* one had gone by the time that its begin was read */
};

/* Forgets the processes of an earlier run. */
void process_table_start(struct process_table *table, pid_t command);
/* Ignores a PID that is not one of the subject's. */
void process_table_add_main(struct process_table *table, pid_t pid);
/* NULL unless it is the command or a main process, and still runs. */
struct process_entry *process_table_find(const struct process_table *table, pid_t pid);
bool process_table_command_ended(const struct process_table *table);
/* Those that have ended too. */
size_t process_table_count_mains(const struct process_table *table);

/* The main process that it is, or descends from; or 0. */
pid_t process_table_main_of(const struct process_table *table, pid_t pid);
enum role process_table_role(const struct process_table *table, pid_t pid);
/* From its environment, else from the order in which the main processes began. */
int64_t process_table_rank(const struct process_table *table, pid_t pid);

/* Reaps children, and notes in the history each entry that has ended. False if no child is left. */
bool process_table_reap(struct process_table *table);
/* Kills every process of the subject and waits, though not for ever, until they are gone. */
void process_table_kill(void);
