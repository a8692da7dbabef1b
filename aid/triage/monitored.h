/* The verdict in a report of `loaderlab monitor`. It rests on measurements that no text holds, so
 * it stands above what the rules make of the words around it. */
#pragma once

#include "aid/triage/ranking.h"

struct monitored {
    const struct cause *cause; /* NULL if the text holds no report */
    enum confidence confidence;
    struct span where;
    bool is_warning; /* of growth: the limit has not been met */
};

/* Of several: a job's last word before an interim one, and a cause before none. */
struct monitored monitored_find(const struct triage_rules *rules, const struct text *text);
/* A report's advice, and its figures on a sound job, would pass for symptoms. */
void monitored_blank_advice(const struct monitored *monitored, struct text *text);
/* Puts the monitor's cause first, unless it has none and the rest of the text shows one. Returns
 * whether it did. */
bool monitored_overrule(const struct monitored *monitored, struct ranking *ranking);
