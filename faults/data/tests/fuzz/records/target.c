/* A data file, in which each kind of damage that goes by records looks for its place.
 * Parser: faults/data/formats/arrow.c faults/data/formats/inflater.c faults/data/formats/lines.c
 * Parser: faults/data/formats/parquet.c faults/data/formats/search.c faults/data/formats/tar.c
 * Parser: faults/data/formats/tfrecord.c faults/data/formats/thrift.c faults/data/formats/window.c
 * Parser: faults/data/compressed.c faults/data/record_kinds.c */
#include "base/tests/fuzz/fuzz.h"
#include "faults/data/formats/search.h"
#include "faults/data/kinds.h"

static bool check_plan(const struct damage_kind *kind, struct bytes file, double fraction)
{
    struct damage_parameters parameters = {.at = {POSITION_FRACTION, .fraction = fraction}};
    struct edit edit;
    if (!kind->plan(file, &parameters, &edit))
        return false;
    REQUIRE(edit.offset < file.length && edit.count <= file.length - edit.offset);
    REQUIRE(edit.action == EDIT_ZERO ? edit.count > 0 : edit.offset > 0);
    return true;
}

/* The search resumes only in files far larger than these. */
static void check_resuming(struct bytes file)
{
    AUTO_WINDOW struct window *window = window_on_memory(file.data, file.length);
    struct walk walk;
    struct piece piece;
    if (!walk_start(&walk, window) || !walk.format->resume ||
        !walk.format->resume(&walk, (int64_t)file.length / 4))
        return;
    for (int64_t end = 0; walk.format->next(&walk, &piece); end = piece.whole.end) {
        REQUIRE(end <= piece.whole.start && piece.whole.start <= piece.body.start);
        REQUIRE(piece.body.end <= piece.whole.end && piece.whole.end <= (int64_t)file.length);
    }
}

bool fuzz_one(const uint8_t *bytes, size_t length)
{
    struct bytes file = {bytes, length};
    bool was_taken = false;
    for (const struct damage_kind *kind = damage_kinds; kind->name; kind++) {
        if (!kind->records_needed)
            continue;
        was_taken |= check_plan(kind, file, 0.3);
        was_taken |= check_plan(kind, file, 0.9);
    }
    check_resuming(file);
    return was_taken;
}
