#include "faults/data/compressed.h"

#include "base/interrupt.h"
#include "faults/data/formats/inflater.h"
#include "faults/data/formats/search.h"

#include <sys/param.h>

enum {
    GZIP_TRAILER_BYTES = 8,
    ZLIB_TRAILER_BYTES = 4,
    ZEROED_BYTES = 4096,
    /* Deflate gives at most 1,032 bytes for one, and may hold a few back. */
    MOST_EXPANSION = 2048,
    BYTES_BETWEEN_INTERRUPTS = 4 << 20,
};

struct survey {
    int64_t trailer;             /* where that of the last member starts */
    struct inflater_place joint; /* the nearest end of a member that others follow; 0 if none */
};

static bool is_gzip(struct bytes file)
{
    return file.length > 2 && file.data[0] == 0x1f && file.data[1] == 0x8b;
}

bool compressed_has_signature(struct bytes file)
{
    bool is_zlib = file.length > 2 && (file.data[0] & 0x8f) == 8 &&
                   (file.data[0] << 8 | file.data[1]) % 31 == 0;
    if (!is_zlib)
        return is_gzip(file);
    /* Many other files begin as zlib does. */
    AUTO_WINDOW struct window *contents = window_on_compressed(file.data, file.length);
    struct walk walk;
    return walk_start(&walk, contents);
}

/* False unless it is whole. Zeros may follow the last member. */
static bool survey_file(struct bytes file, int64_t near, struct survey *survey)
{
    if (!compressed_has_signature(file))
        return false;
    AUTO_INFLATER struct inflater *inflater = inflater_open(file.data, file.length);
    struct inflater_place place = {0}, end = {0};
    *survey = (struct survey){0};
    while (inflater_advance(inflater, place.in + BYTES_BETWEEN_INTERRUPTS, &place)) {
        if (interrupt_check(&(struct error){0}) < 0)
            return false;
        if (!place.ends_member)
            continue;
        if (end.out > 0 && end.out < place.out &&
            (!survey->joint.in || llabs(end.in - near) < llabs(survey->joint.in - near)))
            survey->joint = end;
        end = place;
    }
    survey->trailer = end.in - (is_gzip(file) ? GZIP_TRAILER_BYTES : ZLIB_TRAILER_BYTES);
    for (size_t i = (size_t)end.in; i < file.length; i++) {
        if (file.data[i] != 0)
            return false;
    }
    return end.out > 0;
}

/* A file that ends with one of its members is sound gzip, so only its contents can tell. */
static bool plan_cut_at_joint(const struct walk *start, struct inflater_place joint,
                              struct edit *edit)
{
    struct walk walk = *start, whole = *start;
    struct piece piece;
    struct cut_request request = {joint.out - 1, joint.out + 1, joint.out, .between = true};
    if (!joint.in || search_cut(&walk, request, &piece) < 0)
        return false;
    bool has_footer = whole.format->footer && whole.format->footer(&whole) >= 0;
    *edit = (struct edit){EDIT_CUT, .offset = (size_t)joint.in, .is_undetectable = !has_footer};
    return true;
}

static void skip_to(struct inflater *inflater, int64_t offset, struct inflater_place *place)
{
    while (place->in < offset && inflater_advance(inflater, offset, place))
        continue;
}

/* The first cut at or after `from`, or -1. One byte may give many, and so leap over a boundary. */
static int64_t find_cut_inside_member(struct bytes file, struct walk walk, int64_t from,
                                      bool between)
{
    AUTO_INFLATER struct inflater *inflater = inflater_open(file.data, file.length);
    struct inflater_place place = {0};
    skip_to(inflater, from, &place);
    struct piece piece;
    for (bool is_first = true; walk.format->next(&walk, &piece); is_first = false) {
        int64_t low = between ? piece.whole.start : piece.body.start + 1;
        int64_t high = between ? piece.whole.start : piece.body.end - 1;
        if (between && (is_first || piece.continues))
            continue;
        while (place.out < low || (place.out <= high && place.ends_member)) {
            int64_t step = MAX(1, (low - place.out) / MOST_EXPANSION);
            if (!inflater_advance(inflater, place.in + step, &place))
                return -1;
        }
        if (place.out <= high)
            return place.in;
    }
    return -1;
}

bool compressed_plan_cut(struct bytes file, int64_t near, bool between, struct edit *edit)
{
    AUTO_WINDOW struct window *contents = window_on_compressed(file.data, file.length);
    struct survey survey;
    struct walk walk;
    if (!walk_start(&walk, contents) || !survey_file(file, near, &survey))
        return false;
    if (between && plan_cut_at_joint(&walk, survey.joint, edit))
        return true;
    /* If there is none after the place, it looks ever further back. */
    near = MIN(near, survey.trailer);
    int64_t cut = find_cut_inside_member(file, walk, near, between);
    for (int64_t back = MAX(1, near / 64); cut < 0 && near > 0; back *= 4) {
        near = MAX(0, near - back);
        cut = find_cut_inside_member(file, walk, near, between);
    }
    *edit = (struct edit){EDIT_CUT, .offset = (size_t)cut};
    return cut > 0;
}

bool compressed_plan_cut_trailer(struct bytes file, struct edit *edit)
{
    struct survey survey;
    if (!survey_file(file, 0, &survey))
        return false;
    *edit = (struct edit){EDIT_CUT, .offset = (size_t)survey.trailer};
    return true;
}

/* Readers pass over a header's date, and over zeros between members, so the zeros start in data. */
bool compressed_plan_zero(struct bytes file, int64_t near, struct edit *edit)
{
    struct survey survey;
    if (!survey_file(file, near, &survey))
        return false;
    AUTO_INFLATER struct inflater *inflater = inflater_open(file.data, file.length);
    struct inflater_place place = {0};
    skip_to(inflater, MIN(near, survey.trailer - MIN(ZEROED_BYTES, survey.trailer / 2)), &place);
    for (int64_t out = place.out; place.out == out;) {
        if (!inflater_advance(inflater, place.in + 1, &place))
            return false;
    }
    int64_t start = place.in - 1;
    return plan_zeros(file, (size_t)start, (size_t)MIN(start + ZEROED_BYTES, survey.trailer), edit);
}
