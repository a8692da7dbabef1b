/* Runs the agent, and through it the subject, in a sandbox. */
#pragma once

#include "faults/data/damage.h"
#include "faults/fault.h"
#include "faults/history.h"
#include "faults/plan.h"
#include "faults/sandbox/settings.h"
#include "faults/sandbox/spawn.h"

struct launch {
    /* These choose the backend, for a control too; the limits that apply are the plan's. */
    const struct sandbox_settings *settings;
    struct plan *plan;
    const struct faults *faults; /* the plan's, parsed */
    const char *directory;       /* empty, and the caller's to remove */

    const char *data;              /* may be NULL */
    const struct strings *damage;  /* specs; applied only if the plan is armed */
    const struct reading *reading; /* what the control read; may be NULL */
    struct strings shown;          /* our own directories that an image must see too */
    struct lent_fds lent;          /* for a server or a warm start: see faults/warm_link.h */
    const char *earlier_accesses;  /* a file with those of a warm start's imports; may be NULL */
    bool wants_gpu;
    bool echo_output;
    /* Told when the subject begins and ceases only to wait, if the plan reports its load. */
    void (*note_idle)(void *context, bool idle);
    void *context;
};

/* A temporary one for a launch. Copies of $TMPDIR leave it out: it may be gone before they are
 * used. */
char *sandbox_make_directory(struct error *err);
/* Whether what the subject writes in the directories of --writable is to last. */
bool launch_keeps_writes(const struct launch *launch);

struct launch_result {
    enum backend backend;
    char *files; /* the directory that holds the history, the ledger and the output */
    struct history history;
    struct damage_list damage;
    bool lacks_reading; /* as in struct damage_choice */
};

/* The action of a fault after which the subject could fill a cache with wrong or too few samples,
 * or NULL. */
const char *sandbox_cache_spoiler(const struct faults *faults);
/* ERROR_UNSUPPORTED if no allowed backend offers what the settings and faults need. ERROR_INPUT if
 * --writable could keep what damage or such a fault has spoiled. `damaged` is the data that gets
 * damage, or NULL. */
int sandbox_check(const struct sandbox_settings *settings, const struct faults *faults,
                  const char *damaged, struct error *err);
/* Whether bubblewrap is what would be tried first. */
bool sandbox_prefers_bwrap(const struct sandbox_settings *settings);
/* Succeeds if the subject was started. ERROR_UNSUPPORTED says why that cannot be done here. */
int sandbox_run(const struct launch *launch, struct launch_result *result, struct error *err);
void launch_result_free(struct launch_result *result);
