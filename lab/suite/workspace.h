/* What the scenarios of one suite share: scratch space, datasets and their variables. */
#pragma once

#include "lab/suite/samples.h"
#include "lab/suite/settings.h"

/* Starts as {0}. */
struct workspace {
    const char *library; /* scenarios/lib */
    char *scratch;
    struct samples samples;
    char *data_note; /* where the images came from, in words */
    /* K=V, read by the library; a later one overrides. They name lib/any-subject.bash as adapter.
     */
    struct strings variables;
};

int workspace_open(struct workspace *workspace, const char *library,
                   const struct suite_settings *settings, struct error *err);
/* Makes `out`, and the datasets that replay lines name: there, unless they come from the user's. */
int workspace_prepare_data(struct workspace *workspace, const struct suite_settings *settings,
                           struct error *err);
void workspace_free(struct workspace *workspace);
