#include "base/names.h"

#include <ctype.h>
#include <string.h>
#include <sys/param.h>

enum {
    LONGEST_NAME = 48,
    SHORTEST_PART = 3,
    MOST_GUESSES = 4,
    UNLIKE = 1000,
};

static bool same_letter(char a, char b)
{
    return tolower((unsigned char)(a == '_' ? '-' : a)) ==
           tolower((unsigned char)(b == '_' ? '-' : b));
}

/* The letters to add, drop, change or swap with a neighbour, to make one word the other. */
static size_t edit_distance(const char *a, const char *b)
{
    size_t rows = strlen(a), columns = strlen(b), cost[LONGEST_NAME + 1][LONGEST_NAME + 1] = {0};
    if (rows > LONGEST_NAME || columns > LONGEST_NAME)
        return UNLIKE;
    for (size_t i = 0; i <= rows; i++) {
        for (size_t k = 0; k <= columns; k++) {
            if (i == 0 || k == 0) {
                cost[i][k] = i + k;
                continue;
            }
            cost[i][k] = MIN(MIN(cost[i - 1][k], cost[i][k - 1]) + 1,
                             cost[i - 1][k - 1] + !same_letter(a[i - 1], b[k - 1]));
            if (i > 1 && k > 1 && same_letter(a[i - 1], b[k - 2]) &&
                same_letter(a[i - 2], b[k - 1]))
                cost[i][k] = MIN(cost[i][k], cost[i - 2][k - 2] + 1);
        }
    }
    return cost[rows][columns];
}

static bool is_part(const char *part, const char *whole)
{
    return strlen(part) >= SHORTEST_PART && strcasestr(whole, part);
}

/* One slip is likeliest; then a part of the name or more than the name, as "oom" for "worker-oom"
 * and "pytorch" for "torch"; then more slips, in up to a third of the letters. */
static size_t unlikeness(const char *name, const char *word)
{
    /* An option's dashes would make any two short names look alike. */
    name += strspn(name, "-");
    word += strspn(word, "-");
    size_t distance = edit_distance(name, word);
    bool is_slip = distance * 3 <= MAX(strlen(name), strlen(word));
    if (is_slip && distance <= 1)
        return distance;
    if (is_part(word, name) || is_part(name, word))
        return 2;
    return is_slip ? distance + 1 : UNLIKE;
}

struct strings names_alike(const struct strings *names, const char *word)
{
    struct strings best = {0};
    size_t least = UNLIKE - 1;
    for (size_t i = 0; i < names->count; i++) {
        size_t score = unlikeness(names->items[i], word);
        if (score < least) {
            least = score;
            strings_free(&best);
        }
        if (score == least && !strings_contain(&best, names->items[i]))
            strings_add(&best, names->items[i]);
    }
    return best;
}

char *names_guess(const struct strings *names, const char *word)
{
    AUTO_STRINGS struct strings best = names_alike(names, word);
    return best.count > 0 && best.count <= MOST_GUESSES ? names_join(&best) : NULL;
}

bool names_have_slip(const char *const *names, const char *word)
{
    for (; *names; names++) {
        size_t distance = edit_distance(*names, word);
        if (distance <= 2 && distance * 4 <= MAX(strlen(*names), strlen(word)))
            return true;
    }
    return false;
}

int names_refuse(const struct strings *names, const char *word, const char *what, struct error *err)
{
    AUTO_FREE char *guess = names_guess(names, word);
    if (guess)
        return error_set(err, ERROR_INPUT, "'%.200s' is not %s; did you mean %s?", word, what,
                         guess);
    AUTO_FREE char *all = names_join(names);
    return error_set(err, ERROR_INPUT, "'%.200s' is not %s%s%s", word, what,
                     *all ? "; choose from " : "", all);
}

int names_hint(const char *const *names, const char *word, struct error *err)
{
    AUTO_STRINGS struct strings list = {0};
    strings_add_all(&list, names);
    AUTO_FREE char *guess = names_guess(&list, word), *message = xstrdup(err->message);
    return guess ? error_set(err, err->kind, "%s; did you mean %s?", message, guess) : -1;
}

int names_find(const char *const *names, const char *word, const char *what, struct error *err)
{
    int index = index_of(names, word);
    if (index >= 0)
        return index;
    AUTO_STRINGS struct strings list = {0};
    strings_add_all(&list, names);
    return names_refuse(&list, word, what, err);
}

char *names_join(const struct strings *names)
{
    struct text text = {0};
    for (size_t i = 0; i < names->count; i++) {
        const char *separator = i + 1 < names->count ? ", " : " or ";
        text_addf(&text, "%s%s", i > 0 ? separator : "", names->items[i]);
    }
    return text_take(&text);
}
