#include "base/utf8.h"

#include <stdbool.h>

size_t utf8_character_length(const char *bytes, size_t available)
{
    static const unsigned least[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *byte = (const unsigned char *)bytes;
    if (available == 0)
        return 0;
    if (byte[0] < 0x80)
        return 1;
    size_t length = byte[0] >= 0xf0 ? 4 : byte[0] >= 0xe0 ? 3 : 2;
    if (byte[0] < 0xc0 || byte[0] > 0xf4 || length > available)
        return 0;
    unsigned code = byte[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((byte[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (byte[i] & 0x3fU);
    }
    bool surrogate = code >= 0xd800 && code <= 0xdfff;
    return code < least[length] || code > 0x10ffff || surrogate ? 0 : length;
}

size_t utf8_put(unsigned code, char *out)
{
    static const unsigned char lead[] = {0, 0, 0xc0, 0xe0, 0xf0};
    size_t length = code < 0x80 ? 1 : code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;
    for (size_t i = length - 1; i > 0; i--, code >>= 6)
        out[i] = (char)(0x80 | (code & 0x3f));
    out[0] = (char)(lead[length] | code);
    return length;
}

size_t utf8_put_unit(unsigned previous, unsigned unit, char *out)
{
    enum {
        FIRST_OF_PAIR = 0x36,
        SECOND_OF_PAIR = 0x37
    };
    if (unit >> 10 == FIRST_OF_PAIR)
        return 0;
    bool paired = previous >> 10 == FIRST_OF_PAIR && unit >> 10 == SECOND_OF_PAIR;
    return utf8_put(paired ? 0x10000 + ((previous & 0x3ff) << 10 | (unit & 0x3ff)) : unit, out);
}
