#include "lab/evidence/digest.h"

#include "base/numbers.h"

#include <string.h>
#include <xxhash.h>

#define PREFIX "fields:"

struct field {
    const char *text;
    size_t length;
};

static int split(const char *digest, struct field *fields)
{
    if (!starts_with(digest, PREFIX))
        return 0;
    int count = 0;
    for (const char *rest = digest + strlen(PREFIX) - 1; *rest; count++) {
        rest++;
        fields[count] =
            (struct field){rest, count + 1 < DIGEST_FIELDS_MAX ? strcspn(rest, ",") : strlen(rest)};
        rest += fields[count].length;
    }
    return count;
}

int digest_count_fields(const char *digest)
{
    return split(digest, (struct field[DIGEST_FIELDS_MAX]){0});
}

uint64_t digest_hash(const char *digest, unsigned ignored)
{
    if (!ignored)
        return XXH3_64bits(digest, strlen(digest));
    struct field fields[DIGEST_FIELDS_MAX];
    uint64_t hash = 0;
    for (int i = 0, count = split(digest, fields); i < count; i++) {
        if (!(ignored & 1U << i))
            hash = XXH3_64bits_withSeed(fields[i].text, fields[i].length, hash);
    }
    return hash;
}

void digest_describe_difference(const char *first, const char *second, unsigned ignored,
                                struct text *text)
{
    struct field these[DIGEST_FIELDS_MAX], those[DIGEST_FIELDS_MAX];
    int count = split(first, these), named = 0;
    if (count != split(second, those))
        return;
    for (int i = 0; i < count; i++) {
        if (ignored & 1U << i || (these[i].length == those[i].length &&
                                  memcmp(these[i].text, those[i].text, these[i].length) == 0))
            continue;
        text_add(text, named++ ? " and " : " (in field ");
        text_addf(text, "%.*s", (int)lesser((int64_t)strcspn(these[i].text, "=,"), 100),
                  these[i].text);
    }
    text_add(text, named ? ")" : "");
}
