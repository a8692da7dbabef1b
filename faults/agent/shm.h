/* The subject's shared memory: how much it uses, what it leaves behind, and the `fill-shm` action.
 */
#pragma once

#include "faults/agent/series.h"
#include "faults/plan.h"

#define SHM_DIR "/dev/shm"

struct shm {
    bool isolated;           /* no one else uses this /dev/shm */
    struct strings before;   /* what was there without the subject */
    struct strings suspects; /* unless isolated: what may be the subject's, once that has ended */
    bool has_listed_suspects;
    int64_t used_before, used, peak;
    struct series usage;
    int filler; /* a file without a name, so that the subject cannot see or remove it */
    int64_t filled;
};

void shm_start(struct shm *shm, const struct plan *plan);
/* Measures the use, and takes what has come free since shm_fill. */
void shm_sample(struct shm *shm);
/* False if there is nothing that could be filled. */
bool shm_fill(struct shm *shm);
/* For when the subject's last process has ended. Where others use /dev/shm too, what is new may be
 * theirs, and gone in a moment: true for as long as any of it is there. */
bool shm_has_suspects(struct shm *shm);
/* As a new container would have it. Where others use /dev/shm too, nothing is removed. */
void shm_end_run(struct shm *shm);
/* Adds the POSIX and System V objects that the subject has made and not removed. */
void shm_list_leftovers(const struct shm *shm, struct strings *leaked, struct strings *ignored);
