/* Copies of the user's directories, which take a subject's writes where no overlay can. */
#pragma once

#include "base/strings.h"

#include <stdint.h>

/* Stores and launches' directories start so. No copy holds one: it may be the copy's own. */
#define STORE_PREFIX "loaderlab-view-"

/* What a copy may cost. */
struct allowance {
    int64_t entries, bytes;
};

/* Rounded, so that a file more or less in /tmp hardly ever changes what is copied. */
struct allowance allowance_share(struct allowance allowance, size_t parts);
/* It reads no further than that. */
bool directory_has_at_most(const char *directory, size_t entries);

struct copier {
    const struct strings *spared; /* paths that are left out, with all below them */
    int64_t largest;              /* so are larger files, and what cannot be read */
    const char *link_prefix;      /* goes before the target of each absolute link */
    /* Gives what is left out a stand-in at `to`. */
    int (*leave)(void *context, const char *from, const char *to, struct error *err);
    void *context;
};

/* It stops looking as soon as the allowance is spent. */
bool copy_fits(const struct copier *copier, const char *path, struct allowance allowance);
/* Entries are made in the order of their names, so that two copies are listed alike. */
int copy_tree(const struct copier *copier, const char *from, const char *to, struct error *err);
/* For a directory once it is filled: a script may take the newest of several. */
void copy_times(const char *from, const char *to);
/* Makes `to` with the mode of the directory `from`, and lists what is to go into it. */
int copy_directory_alone(const char *from, const char *to, struct strings *names,
                         struct error *err);
