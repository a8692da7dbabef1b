/* The clones in which two revisions run. A command may reach past them, to the user's checkout or
 * to what is installed, and then both sides run the same code, and any change passes. */
#pragma once

#include "lab/evidence/evidence.h"

enum side {
    SIDE_OLD,
    SIDE_NEW,
    SIDES
};

/* Names are relative to the top of a clone, and sorted. */
struct clones {
    char *checkout;           /* the user's; NULL if commands are compared, and not revisions */
    struct strings trees;     /* one for each side */
    struct strings tracked;   /* by either revision */
    struct strings changed;   /* those of them in which the revisions differ */
    struct strings unrelated; /* globs of --unrelated */
    bool has_build;
};

/* What the command took from the clones. Starts as {0}. */
struct clone_use {
    bool is_unseen;          /* its opens could not be trapped */
    bool has_built;          /* a file that --build made */
    struct strings changed;  /* the changed files that it read */
    struct strings packages; /* the directories of the Python packages that it imported */
    struct strings foreign;  /* the top packages and modules that it imported from elsewhere */
    bool has_foreign_archive;
};

/* A changed file that might have mattered to the command, and cannot have reached it. */
struct untested {
    const char *name; /* NULL if there is none */
    bool is_foreign;  /* Python took it, or its package, from elsewhere */
};

/* Adds what one side's trial, whose opens were noted, has used. ERROR_INPUT if it read a changed
 * file from somewhere else than its clone. */
int clones_note_use(const struct clones *clones, enum side side, const struct evidence *evidence,
                    struct clone_use *use, struct error *err);
struct untested clones_find_untested(const struct clones *clones, const struct clone_use *use);
void clone_use_free(struct clone_use *use);
void clones_free(struct clones *clones);
