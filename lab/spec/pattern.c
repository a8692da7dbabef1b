#include "lab/spec/pattern.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

struct pattern *pattern_compile(const char *source, const char *option, struct error *err)
{
    int problem;
    PCRE2_SIZE offset;
    pcre2_code *code = pcre2_compile((PCRE2_SPTR)source, PCRE2_ZERO_TERMINATED, PCRE2_MULTILINE,
                                     &problem, &offset, NULL);
    if (!code) {
        PCRE2_UCHAR reason[200];
        pcre2_get_error_message(problem, reason, sizeof reason);
        error_set(err, ERROR_INPUT, "%s '%.200s': %s", option, source, (char *)reason);
    }
    return (struct pattern *)code;
}

bool pattern_matches(const struct pattern *pattern, const char *bytes, size_t length)
{
    pcre2_match_data *match = pcre2_match_data_create(1, NULL);
    int result =
        pcre2_match((const pcre2_code *)pattern, (PCRE2_SPTR)bytes, length, 0, 0, match, NULL);
    pcre2_match_data_free(match);
    return result >= 0;
}

void pattern_free(struct pattern **pattern)
{
    pcre2_code_free(take_pointer(pattern));
}
