/* The fault grammar, POINT:ACTION[:FILTER]... (docs/faults.md). */
#pragma once

#include "base/strings.h"
#include "faults/points.h"

enum who {
    WHO_DEFAULT, /* any caller; at a batch, the main process, but any for a pause */
    WHO_MAIN,
    WHO_WORKER,
    WHO_ANY,
    WHO_ALL,
    WHO_COMMAND, /* the process that the trial started, be it a launcher */
};

/* From WHO_MAIN on; NULL ends them. */
extern const char *const who_names[];

/* What a request asks for. */
enum request_kind {
    REQUEST_ANY, /* in a fault; of a request, one that is none of the others */
    REQUEST_GET,
    REQUEST_HEAD,
    REQUEST_LIST,
    REQUEST_NEXT_PAGE, /* a listing that goes on */
};

/* From REQUEST_GET on; NULL ends them. */
extern const char *const request_kind_names[];

/* Where in the body of a reply a fault strikes. */
struct body_place {
    enum {
        PLACE_NONE, /* before the reply begins; for flip, anywhere */
        PLACE_BYTES,
        PLACE_SHARE,
        PLACE_INSIDE_RECORD,
        PLACE_BETWEEN_RECORDS,
    } kind;
    int64_t bytes;
    double share;
};

enum {
    FAULT_NO_VALUE = -1,
    FAULT_ANY_RANK = -1,
};

/* No run makes this many calls, so a fault with this when= only counts them. */
#define WHEN_NEVER "1000000000000"

struct fault {
    enum point point;
    enum action action;
    int64_t value; /* the action's error, result, duration, size, bits or signal */

    int64_t first, last, step; /* when= */
    bool is_percent;           /* `first` is a share of the calls, yet to be counted */
    double probability;
    char path[512]; /* a glob; "" matches anything */
    enum who who;
    int64_t rank;
    int64_t after_time, after_batches;
    bool after_begin; /* the ledger's first line */
    int64_t duration; /* for=; 0 if it has no end */
    enum request_kind request;
    struct body_place at;
};

struct faults {
    struct fault *items;
    size_t count;
};

#define AUTO_FAULTS CLEANUP(faults_free)

int fault_parse(const char *spec, struct fault *fault, struct error *err);
int faults_parse(const struct strings *specs, struct faults *faults, struct error *err);
void faults_free(struct faults *faults);
/* The enum point of that name, or -1. */
int fault_parse_point(const char *name, struct error *err);
void fault_filter_names(struct strings *names);

/* A valid spec with this in place of its when=. */
char *fault_with_when(const char *spec, const char *when);

/* Whether when= selects the matching call with this number, counted from 1. */
bool fault_selects_call(const struct fault *fault, int64_t number);
bool fault_matches_path(const struct fault *fault, const char *path);
/* Whether it can strike only a reply that has a body. */
bool fault_needs_body(const struct fault *fault);
/* Whether it removes or overwrites something, and so needs a sandbox around it. */
bool fault_is_destructive(const struct fault *fault);
/* SPOILS_* of what it can do to the data: nothing, if it aims at shared memory or at no file. */
unsigned fault_spoils(const struct fault *fault);
/* Whether a read gives false bytes or a false end, with nothing to tell the caller so. */
bool fault_forges_reads(const struct fault *fault);
bool faults_forge_reads(const struct faults *faults);
unsigned faults_spoil(const struct faults *faults);
/* NEEDS_* of all their actions. */
unsigned faults_need(const struct faults *faults);
/* The POINT_BIT of each fault. */
uint64_t faults_points(const struct faults *faults);

/* "SIGKILL", or "signal 40". */
struct signal_name {
    char text[24];
};
struct signal_name signal_name(int number);
