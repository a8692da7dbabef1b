/* A ledger's `thumbnail` note (python/loaderlab/_thumbnail.py), made into a picture. */
#pragma once

#include "base/json.h"
#include "reports/record.h"

/* Whether it is a well-formed one, of the sample with that digest. */
bool thumbnail_note_is_of(const json_t *note, const char *digest);
/* `scale` is the note whose range goes from black to white. Both must be well-formed. */
void thumbnail_note_draw(struct record_thumbnail *thumbnail, const json_t *note,
                         const json_t *scale);
