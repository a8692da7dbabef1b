/* libloaderlab: an image loader that delivers each sample once, or says why not.
 *
 * - A call that fails returns -1 or NULL, and fills in `err`, which must not be NULL.
 * - The library never prints, exits or handles a signal. The program may ignore SIGCHLD, or reap
 *   every child. Workers leave Ctrl-C to the program, keep only its three standard descriptors, and
 *   die with it.
 * - One thread at a time may use a loader, and it need not be the one that opened it. Any thread
 *   may retain and release batches.
 * - A forked child may close an inherited loader and release its batches, which leaves the parent
 *   alone. It cannot load from it, and an inherited batch is stable only while the parent keeps it.
 * - The soname is libloaderlab.so.0, and symbols are versioned. Structs grow only at their ends.
 *   Enumerations grow too, so expect codes and events that you do not know.
 *
 * docs/loader.md is the guide, and examples/load.c a whole program.
 */
#ifndef LOADERLAB_H
#define LOADERLAB_H

#include <loaderlab/types.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

enum {
    LL_ID_MAX = 4352,   /* bytes that hold any sample's ID */
    LL_STATE_MAX = 512, /* bytes that hold any saved state */
};

/* Auto forks while the process has one thread and has not initialised CUDA, and else spawns. It
 * asks again at each replacement. Where a worker fails to start three times, auto moves on to the
 * next mode. Any mode goes on with fewer workers if only some can start. */
typedef enum ll_mode {
    LL_MODE_AUTO = 0,
    LL_MODE_FORK = 1,
    LL_MODE_SPAWN = 2,  /* runs loaderlab-worker, from beside the library or ../libexec/loaderlab */
    LL_MODE_THREAD = 3, /* a crash in one ends the program, and a stuck one cannot be replaced */
    LL_MODE_INLINE = 4, /* no workers: ll_next decodes */
} ll_mode;

/* Where the ring of batches and the dataset's index lie. Each counts against a memory limit. */
typedef enum ll_transport {
    LL_TRANSPORT_AUTO = 0,      /* memfd; failing that anonymous, or posix for LL_MODE_SPAWN */
    LL_TRANSPORT_MEMFD = 1,     /* which the size of /dev/shm does not limit */
    LL_TRANSPORT_POSIX = 2,     /* in /dev/shm with no name, so a killed job leaves nothing there */
    LL_TRANSPORT_ANONYMOUS = 3, /* spawned workers cannot share it */
} ll_transport;

/* A skip makes a batch smaller, and a batch with no sound sample is left out. With several ranks
 * or drop_last, pads fill the batch instead: repeats of its sound samples, or of the next sound one
 * if it has none. A dataset with no sound sample is always an error. */
typedef enum ll_on_bad {
    LL_ON_BAD_ERROR = 0, /* the first bad sample in the epoch's order fails its batch */
    LL_ON_BAD_SKIP = 1,
} ll_on_bad;

typedef enum ll_label_type {
    LL_LABEL_INT64 = 0,
    LL_LABEL_FLOAT32 = 1, /* the dataset has a label that is not a whole number */
} ll_label_type;

/* Start from ll_options_init, which gives the defaults shown. Later releases add to the end.
 * `loaderlab scan --help` gives every form of `label`, `where` and `classes`. */
typedef struct ll_options {
    size_t struct_size;
    const char *root;          /* NULL: a list file's paths start at its own folder */
    const char *device;        /* NULL or "cpu"; "cuda"; "cuda:N" */
    uint64_t seed;             /* 0 */
    uint64_t epochs;           /* 0: not known. Else nothing is read ahead past this many epochs */
    int64_t max_skips;         /* in one epoch on one rank; -1: a tenth of it, and at least 64 */
    int32_t worker_timeout_ms; /* 60000: how long a worker may spend on one sample; 0: no limit */
    int32_t batch_size;        /* 64 */
    int32_t size;              /* 224: the height of a finished image; see `width` */
    int32_t workers;           /* -1: one for each usable CPU, at most 8; 0: inline */
    int32_t ring_batches;      /* 0: 4, or more where that is needed to keep the workers busy */
    int32_t rank;              /* -1: $RANK, which only a world of one may lack */
    int32_t world_size;        /* -1: $WORLD_SIZE, else 1 */
    int32_t shuffle;           /* 1 */
    int32_t drop_last;         /* 0 */
    int32_t exif_orientation;  /* 0 */
    ll_mode mode;              /* auto */
    ll_transport transport;    /* auto */
    ll_on_bad on_bad;          /* error */
    ll_augment augment;        /* auto */
    ll_dtype dtype;            /* float32 */
    ll_layout layout;          /* NCHW */
    float mean[3], std[3];     /* ImageNet's; for pixels scaled to 0..1; unused for uint8 */
    int32_t scaled_decode;     /* 0; 1 decodes large JPEGs smaller: faster, with other pixels */
    int32_t reserved;          /* 0 */
    const char *encoding;      /* NULL: a list file with no byte-order mark is UTF-8; "cp1252" */
    const char *label; /* NULL; the columns, key or tar extension with the label, or "none" */
    const char *const *where;   /* NULL; filters on rows, "COLUMN=VALUE[,VALUE...]", then NULL */
    const char *const *classes; /* NULL; the names of classes 0, 1 and so on, then NULL */
    int32_t width;              /* 0: the same as `size` */
    ll_interpolation interpolation; /* bilinear */
    double crop_fraction;           /* 0.875: how much of the resized image eval keeps, each way */
} ll_options;

/* The library allocates the next three structs, and later releases add to their ends. */

/* Valid, and never overwritten, until ll_batch_release: even after ll_close. It lies in the ring,
 * until the caller holds all of the ring's batches but one. Further ones are then copied out. */
typedef struct ll_batch {
    uint64_t epoch;
    uint64_t index;   /* within the epoch */
    int32_t count;    /* samples, pads included; at least 1 */
    int32_t device;   /* the CUDA device that holds `images` and `labels`, or -1 for the host */
    void *images;     /* contiguous; the caller may write to it */
    int64_t shape[4]; /* of `images`, in the order of `layout` */
    size_t sample_bytes;
    ll_dtype dtype;
    ll_layout layout;
    void *labels;            /* count x label_width */
    const void *host_labels; /* the same values, always on the host */
    int32_t label_width;
    ll_label_type label_type;
    const uint64_t *samples; /* each one's number in the dataset, for ll_sample_id */
    const uint8_t *is_pad;   /* 1 for a deliberate repeat, which has the same bytes */
} ll_batch;

typedef struct ll_info {
    uint64_t samples;           /* in the dataset */
    uint64_t classes;           /* that have names, or 0 */
    uint64_t batches_per_epoch; /* the same on every rank */
    uint64_t epoch, next_batch; /* what ll_next delivers next */
    uint64_t skipped;           /* since ll_open */
    uint64_t worker_restarts;
    uint64_t batches_copied; /* out of the ring, because the caller held the rest of it */
    uint64_t ring_bytes;
    int32_t ring_batches;
    int32_t workers;
    int32_t rank, world_size;
    int32_t device; /* as in ll_batch */
    int32_t label_width;
    ll_label_type label_type;
    ll_mode mode;           /* of the worker that started last; never auto */
    ll_transport transport; /* never auto */
} ll_info;

typedef enum ll_event_kind {
    LL_EVENT_SKIP = 0,        /* a bad sample was left out of the batch that comes with this */
    LL_EVENT_WORKER_LOST = 1, /* a worker died, stopped or stuck; its work is done again */
    /* The loader goes on with a second choice of mode, transport or copy, with fewer workers, or
     * with an old job's defaults; or it has passed over images. */
    LL_EVENT_DEGRADED = 2,
} ll_event_kind;

typedef struct ll_event {
    ll_event_kind kind;
    ll_code code;
    uint64_t sample;     /* for a skip */
    const char *path;    /* the file that it concerns, or "" */
    const char *message; /* one line */
} ll_event;

typedef enum ll_next_result {
    /* The position has not moved, and later calls repeat the error. ll_set_epoch or ll_load_state
     * makes the loader try again, except after LL_E_DEVICE. */
    LL_NEXT_ERROR = -1,
    LL_NEXT_END = 0,     /* the epoch is complete; the next call begins the next one */
    LL_NEXT_BATCH = 1,   /* the batch is the caller's until ll_batch_release */
    LL_NEXT_TIMEOUT = 2, /* nothing is lost: call again */
} ll_next_result;

typedef struct ll_loader ll_loader;

/* The release, as "1.2.3". */
const char *ll_version(void);
/* "truncated" for LL_E_TRUNCATED, and so on. */
const char *ll_code_name(ll_code code);

/* `struct_size` is sizeof(ll_options). */
void ll_options_init(ll_options *options, size_t struct_size);
/* Indexes the dataset, reserves the ring and starts the workers, which begin on epoch 0. NULL
 * options are the defaults. It keeps no pointer into them. */
ll_loader *ll_open(const char *path, const ll_options *options, ll_error *err);
/* Ends the workers, and waits at most 2 s for any that is stuck. NULL is allowed. */
void ll_close(ll_loader *loader);

/* Waits for the next batch; a negative timeout has no limit. A signal does not end the wait, so
 * a caller that handles Ctrl-C passes a short timeout and loops. With no workers, the call can
 * overrun its timeout by one sample. The loader watches its workers only during this call, so a
 * suspended job comes back whole. */
ll_next_result ll_next(ll_loader *loader, int timeout_ms, ll_batch **batch, ll_error *err);
/* The oldest unread event, valid until the next call on the loader, or NULL. Read them after each
 * ll_next, whatever it returned: the following ll_next discards them. */
const ll_event *ll_next_event(ll_loader *loader);
/* Valid until ll_close; each call brings it up to date. */
const ll_info *ll_get_info(ll_loader *loader);
/* Unique in the dataset, and the same wherever the dataset lies: "cats/1.jpg", or
 * "cats/1.jpg#2" where a list names it again. */
int ll_sample_id(const ll_loader *loader, uint64_t sample, char *id, size_t size, ll_error *err);
/* The file that holds the sample, which may be a shard. LL_ID_MAX bytes hold any. */
int ll_sample_path(const ll_loader *loader, uint64_t sample, char *path, size_t size,
                   ll_error *err);
/* Writes the sample's label_width labels. */
int ll_sample_labels(const ll_loader *loader, uint64_t sample, double *labels, ll_error *err);
/* The name of a class, valid until ll_close, or NULL. */
const char *ll_class_name(const ll_loader *loader, uint64_t label);

/* Moves to the start of an epoch. Work that was read ahead for it is kept. */
int ll_set_epoch(ll_loader *loader, uint64_t epoch, ll_error *err);
/* The position after the last delivered batch, as one line of versioned text. */
int ll_save_state(const ll_loader *loader, char *state, size_t size, ll_error *err);
/* Moves to a saved position, which any rank may have saved, at any batch size and world size.
 * If the dataset, seed, shuffle or drop_last differ, it fails with LL_E_STATE and does not move.
 * A state that was saved after an epoch's last batch gives LL_NEXT_END first.
 *
 * At other sizes, the rest of the epoch is padded to the new world size. With drop_last it is
 * trimmed instead, by less than one batch on each rank, so samples that the old sizes would have
 * dropped may come after all. Its last batch has the same index as in any other epoch. Later epochs
 * are those of a job that always had the new sizes. */
int ll_load_state(ll_loader *loader, const char *state, ll_error *err);

/* Adds an owner: each needs one ll_batch_release. */
void ll_batch_retain(ll_batch *batch);
/* Ends one ownership, before or after ll_close. Releasing before the next ll_next gives the workers
 * most room. NULL is allowed. */
void ll_batch_release(ll_batch *batch);
/* Copies count x sample_bytes of images to host memory, from the host or the device. */
int ll_batch_read(const ll_batch *batch, void *images, ll_error *err);
/* Declares that a cudaStream_t will use a device batch: the stream's later work sees the batch
 * complete, and its memory is not reused before the work queued by the time of its release has
 * run. The stream must outlive the loader. With no such call, the legacy default stream is assumed.
 * Does nothing for a host batch. */
int ll_batch_use_on_stream(ll_batch *batch, void *stream, ll_error *err);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
