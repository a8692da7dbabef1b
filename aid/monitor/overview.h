/* What a maintainer would ask about any job, whatever the verdict. */
#pragma once

#include "aid/monitor/history.h"

struct strings overview_sentences(const struct history *history);
/* "PyTorch, Docker", in the words by which triage knows them. The caller frees it. */
NEVER_NULL char *overview_setting(const struct history *history);
