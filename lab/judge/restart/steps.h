/* Which of a leg's batches the job had trained on. That is not always those that had come: a
 * trainer may fetch ahead, and a resumed loop may fetch and drop the batches that it has had. */
#pragma once

#include "lab/judge/restart/legs.h"

/* Counts of batches. */
struct range {
    int64_t least, most;
    bool is_guess;  /* nothing tells which of them it is */
    bool has_ended; /* its epoch, by then */
};

/* One leg of the trial, and the control's for the same loader and rank. */
struct pace {
    const struct job *trial, *control;
    const struct leg *leg, *usual;
};

struct pace pace_of(const struct job *trial, const struct job *control, const struct leg *leg);
/* Whether its calls of `backward` tell exactly how many batches it dropped at its start. */
bool pace_shows_drops(const struct pace *pace);
/* How many, if so. */
struct range pace_dropped(const struct pace *pace);
/* How many it had behind it at that place, the `dropped` among them. */
struct range pace_done(const struct pace *pace, struct ledger_mark at, int64_t dropped);
