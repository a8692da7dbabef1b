#include "aid/triage/regex.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

enum {
    /* Most reports are short, and compiling to machine code would cost more than it saves. */
    BYTES_WORTH_COMPILING = 8192
};

struct regex {
    pcre2_code *code;
    pcre2_match_data *match;
    size_t searched;
    bool compiled;
};

static void add_words_pattern(struct text *out, const char *pattern)
{
    static const char not_within_a_word[] = "(?:(?<![a-z])|(?![a-z]))";
    text_addf(out, "%s(?:", not_within_a_word);
    bool in_class = false;
    for (const char *at = pattern; *at; at++) {
        if (*at == '\\' && at[1]) {
            text_add_bytes(out, at++, 2);
        } else if (!in_class && starts_with(at, " ~ ")) {
            text_addf(out, "%1$s(?:[^.!?]|[.!?](?=\\S)){0,90}?%1$s", not_within_a_word);
            at += 2;
        } else if (!in_class && *at == ' ') {
            text_add(out, "(?:\\s{1,4})");
        } else {
            in_class = *at == '[' || (in_class && *at != ']');
            text_add_bytes(out, at, 1);
        }
    }
    text_addf(out, ")%s", not_within_a_word);
}

struct regex *regex_compile(const char *pattern, enum regex_style style, struct error *err)
{
    AUTO_TEXT struct text source = {0};
    text_add(&source, "(*ANYCRLF)");
    if (style == REGEX_WORDS)
        add_words_pattern(&source, pattern);
    else
        text_add(&source, pattern);
    uint32_t options = PCRE2_CASELESS | PCRE2_MULTILINE | PCRE2_NEVER_UTF;
    int problem;
    PCRE2_SIZE offset;
    pcre2_code *code = pcre2_compile((PCRE2_SPTR)source.data, source.length,
                                     options | (style == REGEX_ANCHORED ? PCRE2_ANCHORED : 0),
                                     &problem, &offset, NULL);
    pcre2_match_data *match = code ? pcre2_match_data_create(1, NULL) : NULL;
    if (!match) {
        PCRE2_UCHAR message[128];
        pcre2_get_error_message(code ? PCRE2_ERROR_NOMEMORY : problem, message, sizeof message);
        pcre2_code_free(code);
        error_set(err, ERROR_INPUT, "%s in /%s/", (const char *)message, pattern);
        return NULL;
    }
    struct regex *regex = xcalloc(1, sizeof *regex);
    *regex = (struct regex){.code = code, .match = match};
    return regex;
}

void regex_free(struct regex *regex)
{
    if (!regex)
        return;
    pcre2_match_data_free(regex->match);
    pcre2_code_free(regex->code);
    free(regex);
}

bool regex_find(struct regex *regex, const char *text, size_t length, size_t from,
                struct span *found)
{
    if (from > length)
        return false;
    if (regex->searched < BYTES_WORTH_COMPILING) {
        regex->searched += length - from;
        regex->compiled = regex->searched >= BYTES_WORTH_COMPILING &&
                          pcre2_jit_compile(regex->code, PCRE2_JIT_COMPLETE) == 0;
    }
    int result = (regex->compiled ? pcre2_jit_match : pcre2_match)(
        regex->code, (PCRE2_SPTR)text, length, from, 0, regex->match, NULL);
    if (result < 0)
        return false;
    const PCRE2_SIZE *offsets = pcre2_get_ovector_pointer(regex->match);
    *found = (struct span){offsets[0], offsets[1]};
    return true;
}
