#include "loader/source/accents.h"

#include "base/utf8.h"

#include <stdint.h>

enum {
    FIRST_LETTER = 0xc0,
    FIRST_MARK = 0x300,
};

/* Unicode's decompositions from FIRST_LETTER to U+017F. A mark is its distance from FIRST_MARK,
 * plus '0'. */
static const char letters[] = "AAAAAA CEEEEIIII NOOOOO  UUUUY  aaaaaa ceeeeiiii nooooo  uuuuy y"
                              "AaAaAaCcCcCcCcDd  EeEeEeEeEeGgGgGgGgHh  IiIiIiIiI   JjKk LlLlLl "
                              "   NnNnNn   OoOoOo  RrRrRrSsSsSsSsTtTt  UuUuUuUuUuUuWwYyYZzZzZz ";
static const char marks[] = "01238: W01280128 301238  01281  01238: W01280128 301238  01281 8"
                            "4466XX112277<<<<  446677XX<<226677WW22  334466XX7   22WW 11WW<< "
                            "   11WW<<   4466;;  11WW<<1122WW<<WW<<  334466::;;XX222281177<< ";

/* The character of two bytes that starts here, or 0. */
static unsigned two_byte_character(const char *text)
{
    const uint8_t *at = (const uint8_t *)text;
    return at[0] >> 5 == 6 && at[1] >> 6 == 2 ? (at[0] & 0x1fU) << 6 | (at[1] & 0x3f) : 0;
}

/* The letter that joins the first two characters, or 0. */
static unsigned joined(const char *text)
{
    unsigned mark = two_byte_character(text + 1);
    for (unsigned i = 0; mark >= FIRST_MARK && *text != ' ' && letters[i]; i++)
        if (letters[i] == *text && mark == FIRST_MARK + (unsigned)(marks[i] - '0'))
            return FIRST_LETTER + i;
    return 0;
}

bool accents_join(char *text)
{
    char *out = text;
    while (*text) {
        unsigned letter = joined(text);
        if (letter) {
            out += utf8_put(letter, out);
            text += 3;
        } else {
            *out++ = *text++;
        }
    }
    *out = '\0';
    return out != text;
}

bool accents_split(const char *text, char *split, size_t size)
{
    bool changed = false;
    char *out = split;
    while (*text && out + 3 < split + size) {
        unsigned i = two_byte_character(text) - FIRST_LETTER;
        if (i < sizeof letters - 1 && letters[i] != ' ') {
            *out++ = letters[i];
            out += utf8_put(FIRST_MARK + (unsigned)(marks[i] - '0'), out);
            text += 2;
            changed = true;
        } else {
            *out++ = *text++;
        }
    }
    *out = '\0';
    return changed && !*text;
}
