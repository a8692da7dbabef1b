#include "base/encoding.h"

#include "base/cleanup.h"

#include <string.h>

const char *encoding_of(const void *start, size_t length, const char *declared)
{
    static const struct {
        const char *mark;
        size_t length;
        const char *name;
    } marks[] = {
        {"\xef\xbb\xbf", 3, "UTF-8"},    {"\xff\xfe\0\0", 4, "UTF-32LE"},
        {"\0\0\xfe\xff", 4, "UTF-32BE"}, {"\xff\xfe", 2, "UTF-16LE"},
        {"\xfe\xff", 2, "UTF-16BE"},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(marks); i++) {
        if (length >= marks[i].length && memcmp(start, marks[i].mark, marks[i].length) == 0)
            return marks[i].name;
    }
    return declared && *declared ? declared : "UTF-8";
}
