#include "faults/data/kinds.h"

#include <ctype.h>

#include "faults/data/jpeg_layout.h"
#include "faults/data/jpeg_pixels.h"
#include "faults/data/record_kinds.h"

#define RECORD_FORMATS "lines of text, tar, TFRecord, Arrow or Parquet"

enum {
    FIRST_TAIL_BYTES = 64
};

static bool plan_cut_header(struct bytes file, const struct damage_parameters *parameters,
                            struct edit *edit)
{
    struct jpeg_layout layout;
    if (!jpeg_layout_parse(file, &layout))
        return false;
    size_t header_length = layout.scans[0].start;
    *edit = (struct edit){EDIT_CUT, .offset = position_offset(&parameters->at, header_length)};
    return edit->offset < header_length;
}

/* A progressive file that ends between two scans is a sound, coarser picture. So a cut is only ever
 * placed in a scan's own data, and fractions count those bytes alone. */
static bool place_in_scan(const struct jpeg_layout *layout, const struct position *at,
                          size_t *offset)
{
    size_t total = 0;
    for (size_t i = 0; i < layout->scan_count; i++)
        total += layout->scans[i].length;
    *offset = position_offset(at, total);
    for (size_t i = 0, before = 0; i < layout->scan_count; before += layout->scans[i++].length) {
        const struct jpeg_scan *scan = &layout->scans[i];
        size_t origin = at->unit == POSITION_BYTES ? scan->start : before;
        if (*offset >= origin && *offset < origin + scan->length) {
            *offset += scan->start - origin;
            return true;
        }
    }
    return false;
}

static bool loses_pixels(struct bytes file, uint64_t whole_digest, size_t kept)
{
    uint64_t digest;
    return !jpeg_pixels_digest((struct bytes){file.data, kept}, &digest) || digest != whole_digest;
}

static bool plan_cut_scan(struct bytes file, const struct damage_parameters *parameters,
                          struct edit *edit)
{
    struct jpeg_layout layout;
    uint64_t digest;
    *edit = (struct edit){.action = EDIT_CUT};
    return jpeg_layout_parse(file, &layout) &&
           place_in_scan(&layout, &parameters->at, &edit->offset) &&
           jpeg_pixels_digest(file, &digest) && loses_pixels(file, digest, edit->offset);
}

static bool plan_cut_eoi(struct bytes file, const struct damage_parameters *parameters,
                         struct edit *edit)
{
    bool planned = plan_cut_scan(file, parameters, edit);
    edit->action = EDIT_CUT_AND_END;
    return planned;
}

/* The last bytes may hold only padding, so the cut grows until the picture changes. */
static bool plan_cut_tail(struct bytes file, const struct damage_parameters *parameters,
                          struct edit *edit)
{
    (void)parameters;
    struct jpeg_layout layout;
    uint64_t digest;
    if (!jpeg_layout_parse(file, &layout) || !jpeg_pixels_digest(file, &digest))
        return false;
    const struct jpeg_scan *last = &layout.scans[layout.scan_count - 1];
    size_t lost = last->length / 64 < FIRST_TAIL_BYTES ? last->length / 64 + 1 : FIRST_TAIL_BYTES;
    for (; lost <= last->length / 2; lost *= 2) {
        *edit = (struct edit){EDIT_CUT, .offset = last->start + last->length - lost};
        if (loses_pixels(file, digest, edit->offset))
            return true;
    }
    return false;
}

static bool plan_empty(struct bytes file, const struct damage_parameters *parameters,
                       struct edit *edit)
{
    (void)parameters;
    *edit = (struct edit){.action = EDIT_CUT};
    return jpeg_has_signature(file);
}

static bool plan_truncate(struct bytes file, const struct damage_parameters *parameters,
                          struct edit *edit)
{
    *edit = (struct edit){EDIT_CUT, .offset = position_offset(&parameters->at, file.length)};
    return edit->offset < file.length;
}

/* A file that ends between two records is a sound one. Lines show where they end; of other records,
 * an odd offset keeps clear of the round ones where equal records end. */
static bool plan_tear(struct bytes file, const struct damage_parameters *parameters,
                      struct edit *edit)
{
    (void)parameters;
    size_t offset = file.length / 5 * 3 | 1;
    while (offset > 0 && offset < file.length &&
           (isspace(file.data[offset - 1]) || isspace(file.data[offset])))
        offset--;
    *edit = (struct edit){EDIT_CUT, .offset = offset};
    return offset > 0 && offset < file.length;
}

static bool plan_zero(struct bytes file, const struct damage_parameters *parameters,
                      struct edit *edit)
{
    size_t offset = position_offset(&parameters->at, file.length);
    return plan_zeros(file, offset, offset + (size_t)parameters->amount, edit);
}

static bool plan_flip(struct bytes file, const struct damage_parameters *parameters,
                      struct edit *edit)
{
    *edit = (struct edit){EDIT_FLIP, .count = (size_t)parameters->amount, .stride = 1};
    if (parameters->at.unit == POSITION_UNSET)
        edit->stride = file.length / edit->count;
    else
        edit->offset = position_offset(&parameters->at, file.length);
    return edit->offset + edit->count <= file.length;
}

static bool plan_delete(struct bytes file, const struct damage_parameters *parameters,
                        struct edit *edit)
{
    (void)file, (void)parameters;
    *edit = (struct edit){.action = EDIT_DELETE};
    return true;
}

const struct damage_kind damage_kinds[] = {
    {"cut-header", plan_cut_header, .jpeg_only = true, .takes_position = true},
    {"cut-scan", plan_cut_scan, .jpeg_only = true, .takes_position = true},
    {"cut-tail", plan_cut_tail, .jpeg_only = true},
    {"cut-eoi", plan_cut_eoi, .jpeg_only = true, .takes_position = true},
    {"empty", plan_empty, .jpeg_only = true},
    {"cut-record", plan_cut_record, .takes_position = true, .records_needed = RECORD_FORMATS},
    {"cut-between", plan_cut_between, .takes_position = true,
     .records_needed = "two or more records, batches or row groups of " RECORD_FORMATS},
    {"cut-footer", plan_cut_footer, .records_needed = "Parquet, Arrow's file format, gzip or tar"},
    {"zero-page", plan_zero_page, .takes_position = true, .records_needed = RECORD_FORMATS},
    {"truncate", plan_truncate, .takes_position = true, .value = VALUE_POSITION},
    {"tear", plan_tear, .value = VALUE_NONE},
    {"zero", plan_zero, .takes_position = true, .value = VALUE_BYTES, .default_amount = 4096},
    {"flip", plan_flip, .takes_position = true, .value = VALUE_BITS, .default_amount = 1},
    {"delete", plan_delete, .value = VALUE_NONE},
    {0},
};
