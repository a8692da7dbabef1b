/* The files of a sweep's shards, with a form feed between two. What merges can be shown, with
 * nothing that would act on a terminal. This release's number stands for any "VERSION".
 * Parser: lab/sweep/shards.c lab/sweep/result.c lab/sweep/print.c */
#include "base/tests/fuzz/fuzz.h"
#include "lab/sweep/print.h"
#include "lab/sweep/shards.h"

#define MARK "VERSION"

static char *write_shard(const char *name, const uint8_t *bytes, size_t length)
{
    const uint8_t *mark = memmem(bytes, length, MARK, strlen(MARK));
    size_t before = mark ? (size_t)(mark - bytes) : length;
    AUTO_TEXT struct text file = {0};
    text_add_bytes(&file, (const char *)bytes, before);
    if (mark) {
        text_add(&file, LOADERLAB_VERSION);
        text_add_bytes(&file, (const char *)mark + strlen(MARK), length - before - strlen(MARK));
    }
    return fuzz_write(name, text_get(&file), file.length);
}

static bool merges(const struct strings *paths, bool partial)
{
    AUTO_SWEEP_RESULT struct sweep_result result = {0};
    struct error err;
    if (shards_merge(paths, partial, &result, &err) < 0) {
        REQUIRE(err.kind == ERROR_INPUT);
        return false;
    }
    AUTO_TEXT struct text text = {0};
    sweep_add_text(&text, &result);
    REQUIRE(fuzz_is_printable(&text));
    AUTO_JSON json_t *json = sweep_result_to_json(&result);
    REQUIRE(json);
    return true;
}

bool fuzz_one(const uint8_t *bytes, size_t length)
{
    const uint8_t *feed = memchr(bytes, '\f', length);
    size_t first = feed ? (size_t)(feed - bytes) : length;
    AUTO_STRINGS struct strings paths = {0};
    strings_adopt(&paths, write_shard("first.json", bytes, first));
    if (feed)
        strings_adopt(&paths, write_shard("second.json", feed + 1, length - first - 1));
    bool is_whole = merges(&paths, false), is_part = merges(&paths, true);
    REQUIRE(is_part || !is_whole);
    return is_whole;
}
