#include "faults/data/plan.h"

size_t position_offset(const struct position *at, size_t length)
{
    if (at->unit == POSITION_BYTES)
        return (size_t)at->bytes;
    return at->unit == POSITION_FRACTION ? (size_t)(at->fraction * (double)length) : length / 2;
}

bool plan_zeros(struct bytes file, size_t start, size_t end, struct edit *edit)
{
    end = end < file.length ? end : file.length;
    for (size_t i = start; i < end; i++) {
        if (file.data[i] != 0) {
            *edit = (struct edit){EDIT_ZERO, .offset = start, .count = end - start};
            return true;
        }
    }
    return false;
}
