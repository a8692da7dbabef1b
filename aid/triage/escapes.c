#include "aid/triage/escapes.h"

#include "base/text.h"

#include <ctype.h>
#include <string.h>
#include <utf8proc.h>

enum {
    ESC = 0x1b
};

static const struct escape no_escape = {1, ESCAPE_ITSELF};

/* The value of exactly `count` digits, or -1. */
static int digits_value(const char *bytes, size_t available, size_t count, int base)
{
    int value = 0;
    for (size_t i = 0; i < count; i++) {
        if (i >= available || !isxdigit((unsigned char)bytes[i]))
            return -1;
        int digit = bytes[i] <= '9' ? bytes[i] - '0' : (bytes[i] | 0x20) - 'a' + 10;
        if (digit >= base)
            return -1;
        value = value * base + digit;
    }
    return value;
}

/* The length of what follows an ESC, up to the end of its sequence. */
static size_t sequence_length(const char *bytes, size_t available)
{
    size_t i = 1;
    if (available < 2)
        return 0;
    if (bytes[0] == '(')
        return 2;
    if (bytes[0] == '[') {
        while (i < available && bytes[i] >= '0' && bytes[i] <= '?')
            i++;
        return i + (i < available && bytes[i] >= '@' && bytes[i] <= '~');
    }
    if (bytes[0] != ']')
        return bytes[0] == '\\';
    while (i < available && bytes[i] != '\a' && bytes[i] != ESC && bytes[i] != '\n')
        i++;
    return i < available && bytes[i] != '\n' ? i + (bytes[i] == '\a') : 0;
}

/* Colour whose ESC was lost in the pasting: [0m, [1;31m. */
static struct escape read_bare_colour(const char *bytes, size_t available)
{
    size_t i = 1;
    while (i < available && (isdigit((unsigned char)bytes[i]) || bytes[i] == ';'))
        i++;
    bool colour = i > 1 && i < available && bytes[i] == 'm';
    return colour ? (struct escape){i + 1, ESCAPE_NOTHING} : no_escape;
}

/* Several backslashes count as one, since logs are often escaped twice. */
static struct escape read_backslash(const char *bytes, size_t available, bool *in_path)
{
    size_t i = 1;
    while (i < available && bytes[i] == '\\')
        i++;
    if (i == available)
        return (struct escape){i, '\\'};
    const char *rest = bytes + i + 1;
    size_t left = available - i - 1;
    char letter = bytes[i];
    bool word_follows = left > 0 && islower((unsigned char)*rest);
    int code = letter == 'u' ? digits_value(rest, left, 4, 16) : -1;
    if (code >= 0)
        return (struct escape){i + 5, code};
    if ((letter == 'x' && digits_value(rest, left, 2, 16) == ESC) ||
        (letter == '0' && digits_value(rest, left, 2, 8) == ESC))
        return (struct escape){i + 3, ESC};
    if (letter == '"' || letter == '\'' || letter == '/')
        return (struct escape){i + 1, letter};
    if (letter == 'n' && !(*in_path && word_follows))
        return (struct escape){i + 1, '\r'};
    if ((letter == 'r' || letter == 't') && !word_follows)
        return (struct escape){i + 1, letter == 'r' ? '\r' : ' '};
    *in_path = true;
    return (struct escape){i, '\\'};
}

static struct escape read_spelled(const char *bytes, size_t available)
{
    // clang-format off
    static const struct {
        char spelling[7];
        int code;
    } spellings[] = {
        {"&lt;", '<'},    {"&gt;", '>'},    {"&amp;", '&'},   {"&quot;", '"'},  {"&apos;", '\''},
        {"&#39;", '\''},  {"&#x27;", '\''}, {"&#34;", '"'},   {"&nbsp;", ' '},  {"<br>", '\r'},
        {"<br/>", '\r'},  {"<br />", '\r'},
    };
    // clang-format on
    if (available < 4 || (bytes[0] == '<' ? bytes[1] != 'b' : !isgraph((unsigned char)bytes[1])))
        return no_escape;
    for (size_t i = 0; i < ARRAY_LENGTH(spellings); i++) {
        const char *spelling = spellings[i].spelling;
        if (spelling[1] == bytes[1] && strlen(spelling) <= available &&
            memcmp(bytes, spelling, strlen(spelling)) == 0)
            return (struct escape){strlen(spelling), spellings[i].code};
    }
    return no_escape;
}

/* Syslog writes control characters in octal: #012, #033. */
static struct escape read_syslog(const char *bytes, size_t available)
{
    int code = digits_value(bytes + 1, available - 1, 3, 8);
    if (code == '\n' || code == '\r')
        return (struct escape){4, '\r'};
    return code == '\t' || code == ESC ? (struct escape){4, code} : no_escape;
}

static struct escape read_utf8(const char *bytes, size_t available)
{
    int32_t code;
    ssize_t length = utf8proc_iterate((const uint8_t *)bytes, (ssize_t)available, &code);
    return length > 0 ? (struct escape){(size_t)length, code} : no_escape;
}

/* Typography becomes ASCII. What is invisible, or turns text around, is dropped. */
static int plain_character(int code)
{
    if (code < 0xa0)
        return code < 0x80 ? code : ESCAPE_NOTHING;
    if (code == 0xa0 || (code >= 0x2500 && code <= 0x259f) || (code >= 0x2000 && code <= 0x200a))
        return ' ';
    if (code == 0x2018 || code == 0x2019)
        return '\'';
    if (code == 0x201c || code == 0x201d)
        return '"';
    if (code == 0x2028 || code == 0x2029)
        return '\r';
    if (code == 0xad || code == 0xfeff || (code >= 0x200b && code <= 0x200f) ||
        (code >= 0x202a && code <= 0x202e) || (code >= 0x2060 && code <= 0x2069) ||
        (code >= 0xd800 && code <= 0xdfff))
        return ESCAPE_NOTHING;
    return code;
}

static struct escape read_any(const char *bytes, size_t available, bool *in_path)
{
    switch (bytes[0]) {
    case ESC:
        return (struct escape){1, ESC};
    case '^':
        return available > 2 && bytes[1] == '[' && bytes[2] == '[' ? (struct escape){2, ESC}
                                                                   : no_escape;
    case '[':
        return read_bare_colour(bytes, available);
    case '\\':
        return read_backslash(bytes, available, in_path);
    case '#':
        return read_syslog(bytes, available);
    case '&':
    case '<':
        return read_spelled(bytes, available);
    default:
        return read_utf8(bytes, available);
    }
}

struct escape escape_read(const char *bytes, size_t available, bool *in_path)
{
    available = available < ESCAPE_LONGEST ? available : ESCAPE_LONGEST;
    struct escape escape = read_any(bytes, available, in_path);
    const char *rest = bytes + escape.length;
    size_t left = available - escape.length;
    /* Web pages show an ESC as its picture, or as the replacement character. */
    bool shown_esc = (escape.code == 0x241b || escape.code == 0xfffd) && left > 0 && *rest == '[';
    if (escape.code == ESC || shown_esc)
        return (struct escape){escape.length + sequence_length(rest, left), ESCAPE_NOTHING};
    escape.code = plain_character(escape.code);
    return escape;
}
