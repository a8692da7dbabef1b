/* Which of the data's files a run has read: that aims the damage, and shows whether it struck. */
#pragma once

#include "lab/evidence/evidence.h"

#define AUTO_READING CLEANUP(reading_free)

/* Both give ERROR_UNSUPPORTED where the agent could not watch the run's calls. */
int reading_of_control(const struct spec *spec, const struct execution *control,
                       struct reading *reading, struct error *err);
/* Notes in the trial's damage what became of each file. */
int reading_note_damage(const struct spec *spec, struct execution *trial, struct error *err);
void reading_free(struct reading *reading);
