#include "loader/source/recordio.h"

#include "loader/common/fail.h"

#include <inttypes.h>
#include <string.h>

static const uint32_t magic = 0xced7230a;

enum {
    LENGTH_BITS = 29
};

enum part_kind {
    PART_WHOLE,
    PART_FIRST,
    PART_MIDDLE,
    PART_LAST,
};

struct part_header {
    uint32_t magic, kind_and_length;
};

struct image_header {
    uint32_t array_length; /* if not 0, that many labels follow and `label` means nothing */
    float label;
    uint64_t id, id2;
};

/* The payload's first `wanted` bytes, as the parts go by. */
struct joining {
    struct buffer *payload;
    size_t wanted;
    uint64_t length, end;
};

static int fail_record(const struct read_cache *cache, ll_code code, uint64_t offset,
                       const char *problem, ll_error *err)
{
    const char *path = cache->file->path;
    return loader_fail(err, code, path, "%s is %s: the record at byte %" PRIu64 " %s", path,
                       loader_fail_adjective(code), offset, problem);
}

static int fail_cut(const struct read_cache *cache, uint64_t offset, ll_error *err)
{
    char problem[80];
    snprintf(problem, sizeof problem, "goes beyond the file's end, at byte %" PRIu64,
             cache->file->size);
    return fail_record(cache, LL_E_TRUNCATED, offset, problem, err);
}

static int append(struct read_cache *cache, struct joining *joining, uint64_t offset, size_t length,
                  ll_error *err)
{
    struct buffer *payload = joining->payload;
    size_t room = joining->wanted - payload->length, taken = length < room ? length : room;
    joining->length += length;
    if (taken == 0)
        return 0;
    if (buffer_reserve(payload, payload->length + taken, err) < 0 ||
        read_cached(cache, (char *)payload->data + payload->length, taken, offset, err) < 0)
        return -1;
    payload->length += taken;
    return 0;
}

static int join_parts(struct read_cache *cache, uint64_t offset, struct joining *joining,
                      ll_error *err)
{
    const struct stored_file *file = cache->file;
    joining->payload->length = 0;
    for (uint64_t at = offset;; at = joining->end) {
        struct part_header part;
        if (at > file->size || file->size - at < sizeof part)
            return fail_cut(cache, offset, err);
        if (read_cached(cache, &part, sizeof part, at, err) < 0)
            return -1;
        uint32_t kind = part.kind_and_length >> LENGTH_BITS;
        uint32_t length = part.kind_and_length & ((1U << LENGTH_BITS) - 1);
        bool first = at == offset;
        if (first && part.magic != magic)
            return fail_record(cache, LL_E_CORRUPT, offset, "lacks the magic number", err);
        if (part.magic != magic || kind > PART_LAST || first != (kind <= PART_FIRST))
            return fail_record(cache, LL_E_CORRUPT, offset, "has a part missing", err);
        if (joining->length + length > MAX_SAMPLE_BYTES)
            return loader_fail(
                err, LL_E_LIMIT, file->path,
                "%s: the record at byte %" PRIu64 " claims %" PRIu64 " bytes; the limit is %d MiB",
                file->path, offset, joining->length + length, MAX_SAMPLE_BYTES >> 20);
        if (at + sizeof part + length > file->size)
            return fail_cut(cache, offset, err);
        /* The writer split the payload at a magic number, which now heads this part. */
        if ((!first && append(cache, joining, at, sizeof magic, err) < 0) ||
            append(cache, joining, at + sizeof part, length, err) < 0)
            return -1;
        joining->end = at + sizeof part + (length + 3) / 4 * 4;
        if (kind == PART_WHOLE || kind == PART_LAST)
            return 0;
    }
}

int record_read(struct read_cache *cache, uint64_t offset, bool whole, struct buffer *payload,
                struct record *record, ll_error *err)
{
    struct image_header header;
    struct joining joining = {.payload = payload,
                              .wanted = whole ? SIZE_MAX : sizeof header + RECORD_IMAGE_START};
    if (join_parts(cache, offset, &joining, err) < 0)
        return -1;
    if (joining.length < sizeof header)
        return fail_record(cache, LL_E_CORRUPT, offset, "is too short for an image's header", err);
    memcpy(&header, payload->data, sizeof header);
    size_t image_start = sizeof header + header.array_length * sizeof(float);
    if (image_start > joining.length)
        return fail_record(cache, LL_E_CORRUPT, offset, "has no room for its labels", err);
    if (header.array_length > MAX_LABELS)
        return loader_fail(err, LL_E_LIMIT, cache->file->path,
                           "%s: the record at byte %" PRIu64 " has %u labels; the limit is %d",
                           cache->file->path, offset, header.array_length, MAX_LABELS);
    bool array = header.array_length > 0;
    if (array && !whole) {
        struct joining again = {.payload = payload, .wanted = image_start + RECORD_IMAGE_START};
        if (join_parts(cache, offset, &again, err) < 0)
            return -1;
        if (again.length != joining.length)
            return fail_record(cache, LL_E_CORRUPT, offset, "changed while it was read", err);
    }
    const uint8_t *bytes = payload->data;
    *record = (struct record){
        .end = joining.end,
        .id = header.id,
        .label_count = array ? header.array_length : 1,
        .has_label_array = array,
        .image_bytes = (uint32_t)(joining.length - image_start),
        .labels = bytes + (array ? sizeof header : offsetof(struct image_header, label)),
        .image = bytes + image_start,
    };
    return 0;
}

int record_starts_at(struct read_cache *cache, uint64_t offset, ll_error *err)
{
    uint32_t word;
    if (offset + sizeof word > cache->file->size)
        return 0;
    return read_cached(cache, &word, sizeof word, offset, err) < 0 ? -1 : word == magic;
}
