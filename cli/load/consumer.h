/* Plays the training loop: takes batches, digests them, writes the ledger and keeps the times. */
#pragma once

#include "base/ledger_writer.h"
#include "base/progress.h"
#include "cli/load/checkpoint.h"

#include <loaderlab.h>

struct consumer_options {
    int64_t epochs, max_batches, step_time, hold;
    bool no_digest;
    const char *save_path;
    int64_t save_every; /* batches of the whole job; 0 is only at the end */
};

struct held_batch;

/* The caller fills in the first group of fields. */
struct consumer {
    struct consumer_options options;
    ll_loader *loader;
    struct ledger_writer *ledger;
    struct checkpoint taken; /* follows the last batch that was taken whole */

    uint64_t digest; /* over every sample of the job so far, in order */
    bool cannot_save;
    int64_t samples, pads, batches, epochs;
    int64_t first_batch_at, last_batch_at;
    int64_t *intervals; /* between the latest batches, in no order */
    size_t interval_count;
    struct held_batch *held;
    size_t held_count;
    void *host_copy;
    size_t host_copy_bytes;
    struct progress progress;
};

/* Runs to the last epoch, to max_batches or to a signal. Returns -1 if the loader fails, or a
 * save on the way. */
int consumer_run(struct consumer *consumer, ll_error *err);
/* The interval between batches that this fraction of them did not pass; 0 if there is none. */
int64_t consumer_interval(struct consumer *consumer, double fraction);
void consumer_free(struct consumer *consumer);
/* Prints one line on standard error, safe for a terminal. */
void consumer_say(const char *prefix, const char *message);
