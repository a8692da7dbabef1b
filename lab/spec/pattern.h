/* The PCRE2 patterns that users and reproducers give. ^ and $ match at each line. */
#pragma once

#include "base/cleanup.h"
#include "base/error.h"

#include <stdbool.h>

struct pattern;

#define AUTO_PATTERN CLEANUP(pattern_free)

/* ERROR_INPUT names `option`, from which the source came. */
struct pattern *pattern_compile(const char *source, const char *option, struct error *err);
bool pattern_matches(const struct pattern *pattern, const char *bytes, size_t length);
void pattern_free(struct pattern **pattern);
