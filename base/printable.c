/* The escapes that base/text.h and base/strings.h declare. They are a file apart, so that only the
 * programs that call them need utf8proc. */
#include "base/strings.h"

#include <string.h>
#include <utf8proc.h>

/* The length of the first character; 0 if it is not valid UTF-8, or is a control character. */
static size_t printable_length(const char *bytes, size_t available)
{
    int32_t code;
    ssize_t length = utf8proc_iterate((const uint8_t *)bytes, (ssize_t)available, &code);
    return length > 0 && utf8proc_category(code) != UTF8PROC_CATEGORY_CC ? (size_t)length : 0;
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

char *strings_to_shell(const struct strings *list)
{
    struct text line = {0};
    for (size_t i = 0; i < list->count; i++) {
        text_add(&line, i > 0 ? " " : "");
        text_add_shell_word(&line, list->items[i]);
    }
    return text_take(&line);
}
