#include "lab/judge/cycle.h"

#include "base/numbers.h"

static int64_t whole_length(const struct cycle *cycle)
{
    return greater(cycle->named_length, cycle->distinct);
}

static int64_t pass_length(const struct cycle *cycle, int kind)
{
    int64_t whole = whole_length(cycle), round = cycle->ranks * cycle->sources * cycle->batch;
    return kind == 0 || whole < round ? whole : whole - whole % round;
}

/* How far from its pass a sample may come. One source's batch begins the next pass while the others
 * still hold the end of this one, and shares that differ by a sample drift apart. */
static int64_t leeway(const struct cycle *cycle, int64_t pass)
{
    return cycle->ranks * (cycle->sources - 1) * (cycle->batch - 1) +
           pass * (cycle->ranks * cycle->sources - 1);
}

/* Gives each delivery the first pass that it can be of. True if one is left with none. */
static bool has_repeat(const struct cycle *cycle, int64_t length, const uint32_t *places,
                       size_t count)
{
    int64_t pass = -1;
    for (size_t i = 0; i < count; i++) {
        int64_t place = places[i] * cycle->ranks, slack = leeway(cycle, place / length + 1);
        pass = greater(pass + 1, (place - slack) / length);
        if (pass * length > place + slack)
            return true;
    }
    return false;
}

bool cycle_take(struct cycle *cycle, const uint32_t *places, size_t count)
{
    bool repeats = has_repeat(cycle, pass_length(cycle, 0), places, count);
    cycle->twice[0] += repeats;
    cycle->twice[1] += has_repeat(cycle, pass_length(cycle, 1), places, count);
    /* A shuffle buffer after the repeat, or a worker with a smaller share, brings a sample back
     * early, but not within three fifths of its time. */
    bool is_far = false;
    for (size_t i = 1; repeats && i < count; i++)
        is_far |= (double)(places[i] * cycle->ranks) < 0.6 * (double)i * (double)cycle->distinct;
    cycle->far_too_soon += is_far;
    return repeats;
}

enum cycle_finding cycle_weigh(const struct cycle *cycle)
{
    if (cycle->twice[0] && cycle->twice[1])
        return cycle->named_length || cycle->far_too_soon ? CYCLE_REPEATS : CYCLE_UNCLEAR;
    int64_t length = pass_length(cycle, cycle->twice[0] > 0);
    /* With so much leeway, any order would fall into passes. */
    if (2 * leeway(cycle, cycle->delivered / length) >= length)
        return CYCLE_UNCLEAR;
    /* Else its repeats may be the first of a longer pass, or another worker's first batch. */
    bool shows_length = cycle->delivered >= 2 * length && length > cycle->batch;
    return cycle->named_length || shows_length ? CYCLE_SOUND : CYCLE_UNCLEAR;
}

bool cycle_repeats_widely(const struct cycle *cycle)
{
    int64_t twice = lesser(cycle->twice[0], cycle->twice[1]);
    return twice > 1 && 5 * twice >= cycle->distinct;
}
