#include "base/text.h"

#include "base/utf8.h"

#include <stdarg.h>
#include <string.h>

void text_free(struct text *text)
{
    free(text->data);
    *text = (struct text){0};
}

const char *text_get(const struct text *text)
{
    return text->data ? text->data : "";
}

char *text_take(struct text *text)
{
    char *data = text->data ? text->data : xstrdup("");
    *text = (struct text){0};
    return data;
}

/* Lengthens the text by `length` bytes and returns where they go. */
static char *extend(struct text *text, size_t length)
{
    if (!text->data || text->length + length >= text->capacity) {
        text->capacity = 2 * (text->length + length) + 32;
        text->data = xrealloc(text->data, text->capacity, 1);
    }
    text->length += length;
    text->data[text->length] = '\0';
    return text->data + text->length - length;
}

void text_add_bytes(struct text *text, const void *bytes, size_t length)
{
    memcpy(extend(text, length), bytes, length);
}

void text_add(struct text *text, const char *string)
{
    text_add_bytes(text, string, strlen(string));
}

void text_addf(struct text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    size_t length = (size_t)vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    va_start(arguments, format);
    vsnprintf(extend(text, length), length + 1, format, arguments);
    va_end(arguments);
}

/* Like utf8_character_length, but 0 for C0 and C1 control characters too. */
static size_t printable_length(const char *bytes, size_t available)
{
    const unsigned char *byte = (const unsigned char *)bytes;
    size_t length = utf8_character_length(bytes, available);
    if (length == 1 && (byte[0] < 0x20 || byte[0] == 0x7f))
        return 0;
    return length == 2 && byte[0] == 0xc2 && byte[1] < 0xa0 ? 0 : length;
}

/* Adds the first character, or the escape of the first byte; returns how many bytes that took. */
static size_t add_character(struct text *text, const char *bytes, size_t available)
{
    size_t length = printable_length(bytes, available);
    if (length == 0) {
        text_addf(text, "\\x%02x", (unsigned char)*bytes);
        return 1;
    }
    text_add_bytes(text, bytes, length);
    return length;
}

void text_add_printable(struct text *text, const char *bytes, size_t length, bool multiline)
{
    for (size_t i = 0; i < length;) {
        if (multiline && (bytes[i] == '\n' || bytes[i] == '\t'))
            text_add_bytes(text, &bytes[i++], 1);
        else
            i += add_character(text, bytes + i, length - i);
    }
}

static bool is_printable(const char *bytes, size_t length)
{
    for (size_t i = 0, step; i < length; i += step) {
        step = printable_length(bytes + i, length - i);
        if (step == 0)
            return false;
    }
    return true;
}

void text_add_shell_word(struct text *text, const char *word)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=:,./@%";
    size_t length = strlen(word);
    if (length > 0 && strspn(word, plain) == length) {
        text_add(text, word);
        return;
    }
    bool escapes = !is_printable(word, length);
    text_add(text, escapes ? "$'" : "'");
    for (size_t i = 0; i < length;) {
        if (word[i] == '\'' || (escapes && word[i] == '\\'))
            text_addf(text, escapes ? "\\%c" : "'\\%c'", word[i++]);
        else
            i += add_character(text, word + i, length - i);
    }
    text_add(text, "'");
}

char *last_line_of(const char *lines)
{
    size_t end = strlen(lines);
    while (end > 0 && lines[end - 1] == '\n')
        end--;
    const char *newline = memrchr(lines, '\n', end), *line = newline ? newline + 1 : lines;
    return xstrndup(line, end - (size_t)(line - lines));
}

bool starts_with(const char *string, const char *prefix)
{
    return strncmp(string, prefix, strlen(prefix)) == 0;
}

bool ends_with(const char *string, const char *suffix)
{
    size_t length = strlen(string), suffix_length = strlen(suffix);
    return length >= suffix_length && strcmp(string + length - suffix_length, suffix) == 0;
}

int index_of(const char *const *names, const char *name)
{
    for (int i = 0; names[i]; i++) {
        if (strcmp(names[i], name) == 0)
            return i;
    }
    return -1;
}
