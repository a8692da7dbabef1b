/* A damage spec and, after a newline, a JPEG in which damage looks for the scans.
 * Parser: faults/data/spec.c faults/data/jpeg_layout.c */
#include "base/tests/fuzz/fuzz.h"
#include "faults/data/jpeg_layout.h"
#include "faults/data/spec.h"

#include <string.h>

static void check_layout(struct bytes file)
{
    struct jpeg_layout layout;
    if (!jpeg_layout_parse(file, &layout))
        return;
    REQUIRE(layout.scan_count > 0);
    for (size_t i = 0, end = 0; i < layout.scan_count; i++) {
        REQUIRE(layout.scans[i].start > end);
        end = layout.scans[i].start + layout.scans[i].length;
        REQUIRE(end < file.length);
    }
}

bool fuzz_one(const uint8_t *bytes, size_t length)
{
    const uint8_t *newline = memchr(bytes, '\n', length);
    size_t spec_length = newline ? (size_t)(newline - bytes) : length;
    if (newline)
        check_layout((struct bytes){newline + 1, length - spec_length - 1});
    AUTO_FREE char *text = xstrndup((const char *)bytes, spec_length);
    CLEANUP(damage_spec_free) struct damage_spec spec = {0};
    struct error err = {0};
    if (damage_spec_parse(text, &spec, &err) < 0) {
        REQUIRE(err.kind == ERROR_INPUT && starts_with(err.message, "damage '"));
        return false;
    }
    REQUIRE((spec.count > 0) != (spec.fraction > 0 && spec.fraction <= 1));
    REQUIRE(spec.parameters.amount >= 0 && spec.parameters.at.bytes >= 0);
    REQUIRE(spec.parameters.at.fraction >= 0 && spec.parameters.at.fraction < 1);
    damage_spec_matches(&spec, "train/cats/1.jpg");
    return true;
}
