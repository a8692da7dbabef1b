/* Decides how often a trial is tried, and how each try starts. No failure is reported from a warm
 * start, and a trial whose outcome is a race is tried until the worst has had its chance. */
#pragma once

#include "lab/suite/trial.h"

/* The record that stands for all the tries. NULL after an interrupt or a failed harness. */
struct record *repeat_trial(const struct planned_trial *trial,
                            const struct suite_settings *settings, struct runner *runner,
                            struct error *err);
