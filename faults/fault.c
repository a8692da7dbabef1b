#include "faults/fault.h"

#include "base/files.h"
#include "base/names.h"
#include "base/system_names.h"
#include "base/units.h"

#include <ctype.h>
#include <fnmatch.h>
#include <signal.h>
#include <string.h>

enum {
    ERRNO_LIMIT = 4095,
};

const char *const who_names[] = {"main", "worker", "any", "all", "command", NULL};
const char *const request_kind_names[] = {"get", "head", "list", "next-page", NULL};

/* A number, or a name that `name_of` gives for one. */
static int parse_named(const char *text, const char *(*name_of)(int), int limit, const char *what,
                       int64_t *value, struct error *err)
{
    if (isdigit((unsigned char)*text))
        return parse_integer(text, 1, limit, value, err);
    AUTO_STRINGS struct strings names = {0};
    for (*value = 1; *value <= limit; ++*value) {
        const char *name = name_of((int)*value);
        if (name && strcasecmp(name, text) == 0)
            return 0;
        if (name)
            strings_add(&names, name);
    }
    /* They are too many to list. */
    AUTO_FREE char *guess = names_guess(&names, text);
    return guess ? names_refuse(&names, text, what, err)
                 : error_set(err, ERROR_INPUT, "'%s' is not %s", text, what);
}

static int parse_errno(const char *text, int64_t *value, struct error *err)
{
    const char *canonical = strcmp(text, "ENOTSUP") == 0       ? "EOPNOTSUPP"
                            : strcmp(text, "EWOULDBLOCK") == 0 ? "EAGAIN"
                                                               : text;
    return parse_named(canonical, errno_name, ERRNO_LIMIT, "an error such as EIO", value, err);
}

static int parse_place(struct body_place *place, const char *text, struct error *err)
{
    if (place->kind)
        return error_set(err, ERROR_INPUT, "the place is given twice");
    if (strcmp(text, "inside") == 0 || strcmp(text, "between") == 0) {
        place->kind = *text == 'i' ? PLACE_INSIDE_RECORD : PLACE_BETWEEN_RECORDS;
        return 0;
    }
    place->kind = ends_with(text, "%") ? PLACE_SHARE : PLACE_BYTES;
    if ((place->kind == PLACE_SHARE ? parse_fraction(text, &place->share, err)
                                    : parse_size(text, &place->bytes, err)) < 0)
        return error_prefix(err, "expected a size, a percentage, inside or between");
    return 0;
}

static int parse_action_value(struct fault *fault, const char *text, struct error *err)
{
    int64_t *value = &fault->value;
    switch (actions[fault->action].value) {
    case TAKES_ERROR:
        return point_is_cuda(fault->point) ? parse_integer(text, 1, 999, value, err)
                                           : parse_errno(text, value, err);
    case TAKES_NUMBER:
        return parse_integer(text, 0, INT64_MAX, value, err);
    case TAKES_DURATION:
        return parse_duration(text, value, err);
    case TAKES_NONZERO_SIZE:
        if (parse_size(text, value, err) < 0)
            return -1;
        return *value > 0 ? 0 : error_set(err, ERROR_INPUT, "for no bytes at all, use retval=0");
    case TAKES_SIZE:
        return parse_size(text, value, err);
    case TAKES_STATUS:
        return parse_integer(text, 400, 599, value, err);
    case TAKES_RATE:
        if (parse_size(text, value, err) < 0)
            return -1;
        return *value > 0 ? 0 : error_set(err, ERROR_INPUT, "for no bytes at all, use stall");
    case TAKES_PLACE:
        return parse_place(&fault->at, text, err);
    case TAKES_BITS:
        return parse_integer(text, 1, 4096, value, err);
    case TAKES_SIGNAL:
        return parse_named(text + (strncasecmp(text, "SIG", 3) == 0 ? 3 : 0), signal_abbreviation,
                           NSIG - 1, "a signal such as KILL", value, err);
    default:
        return error_set(err, ERROR_INPUT, "%s takes no value", actions[fault->action].name);
    }
}

static int parse_action(struct fault *fault, char *field, struct error *err)
{
    const char *name = strsep(&field, "=");
    int action = action_find(name);
    const struct point_info *point = &points[fault->point];
    if (action < 0 || !action_works_at(action, fault->point)) {
        AUTO_STRINGS struct strings known = {0};
        for (int i = 0; actions[i].name; i++) {
            if (action_works_at(i, fault->point))
                strings_add(&known, actions[i].name);
        }
        AUTO_FREE char *what = xformat("an action of %s", point->name);
        return names_refuse(&known, name, what, err);
    }
    fault->action = action;
    if (field)
        return parse_action_value(fault, field, err);
    const char *usage = actions[action].usage;
    if (usage[strlen(name)] == '=')
        return error_set(err, ERROR_INPUT, "%s needs a value: %s", name, usage);
    return 0;
}

static int parse_when(struct fault *fault, char *text, struct error *err)
{
    char *step = strchr(text, '+'), *last = strstr(text, "..");
    if (step)
        *step++ = '\0';
    if (last) {
        *last = '\0';
        last += 2;
    }
    fault->is_percent = !last && ends_with(text, "%");
    if (fault->is_percent)
        text[strlen(text) - 1] = '\0';
    if (parse_integer(text, 1, fault->is_percent ? 100 : INT64_MAX, &fault->first, err) < 0 ||
        (last && parse_integer(last, fault->first, INT64_MAX, &fault->last, err) < 0) ||
        (step && *step && parse_integer(step, 1, INT64_MAX, &fault->step, err) < 0))
        return error_prefix(err, "expected N, N+, N..M, N+STEP, P%%, P%%+ or P%%+STEP");
    if (!last && !step)
        fault->last = fault->first;
    return 0;
}

static int parse_probability(struct fault *fault, char *text, struct error *err)
{
    return parse_fraction(text, &fault->probability, err);
}

static int parse_path(struct fault *fault, char *text, struct error *err)
{
    if (!points[fault->point].has_path ||
        (fault->point == POINT_BATCH && actions[fault->action].at != AT_FILE))
        return error_set(err, ERROR_INPUT, "%s:%s concerns no file", points[fault->point].name,
                         actions[fault->action].name);
    if (strlen(text) >= sizeof fault->path)
        return error_set(err, ERROR_INPUT, "it is longer than %zu bytes", sizeof fault->path - 1);
    /* Paths are matched in a form that has no such part. */
    while (starts_with(text, "./") && text[2] && text[2] != '/')
        text += 2;
    memcpy(fault->path, text, strlen(text) + 1);
    return 0;
}

static int parse_who(struct fault *fault, char *text, struct error *err)
{
    int index = names_find(who_names, text, "a kind of process", err);
    if (index < 0)
        return -1;
    fault->who = WHO_MAIN + index;
    return 0;
}

static int parse_rank(struct fault *fault, char *text, struct error *err)
{
    return parse_integer(text, 0, INT32_MAX, &fault->rank, err);
}

static int parse_after(struct fault *fault, char *text, struct error *err)
{
    if (strcmp(text, "begin") == 0) {
        fault->after_begin = true;
        return 0;
    }
    if (starts_with(text, "batch"))
        return parse_integer(text + strlen("batch"), 0, INT64_MAX, &fault->after_batches, err);
    return parse_duration(text, &fault->after_time, err) < 0
               ? names_hint((const char *const[]){"begin", "batchN", NULL}, text, err)
               : 0;
}

static int parse_for(struct fault *fault, char *text, struct error *err)
{
    if (parse_duration(text, &fault->duration, err) < 0)
        return -1;
    return fault->duration > 0 ? 0 : error_set(err, ERROR_INPUT, "it must last some time");
}

static int parse_request(struct fault *fault, char *text, struct error *err)
{
    if (fault->point != POINT_HTTP)
        return error_set(err, ERROR_INPUT, "only http has requests");
    int index = names_find(request_kind_names, text, "a kind of request", err);
    if (index < 0)
        return -1;
    fault->request = REQUEST_GET + index;
    return 0;
}

static int parse_at(struct fault *fault, char *text, struct error *err)
{
    enum action action = fault->action;
    if (fault->point != POINT_HTTP ||
        (action != ACTION_CUT && action != ACTION_RESET && action != ACTION_STALL &&
         action != ACTION_DELAY && action != ACTION_FLIP))
        return error_set(err, ERROR_INPUT,
                         "only cut, reset, stall, delay and flip of http strike within a body");
    return parse_place(&fault->at, text, err);
}

static const struct filter {
    const char *name;
    int (*parse)(struct fault *fault, char *text, struct error *err);
} filters[] = {
    {"when", parse_when}, {"prob", parse_probability}, {"path", parse_path},
    {"who", parse_who},   {"rank", parse_rank},        {"after", parse_after},
    {"for", parse_for},   {"request", parse_request},  {"at", parse_at},
};

void fault_filter_names(struct strings *names)
{
    for (size_t i = 0; i < ARRAY_LENGTH(filters); i++)
        strings_add(names, filters[i].name);
}

static int parse_filter(struct fault *fault, char *field, unsigned *seen, struct error *err)
{
    const char *name = strsep(&field, "=");
    for (size_t i = 0; i < ARRAY_LENGTH(filters); i++) {
        if (strcmp(filters[i].name, name) != 0)
            continue;
        if (!field || !*field)
            return error_set(err, ERROR_INPUT, "%s needs a value", name);
        if (*seen & (1U << i))
            return error_set(err, ERROR_INPUT, "%s is given twice", name);
        *seen |= 1U << i;
        return filters[i].parse(fault, field, err) < 0 ? error_prefix(err, "%s", name) : 0;
    }
    AUTO_STRINGS struct strings names = {0};
    fault_filter_names(&names);
    return names_refuse(&names, name, "a filter", err);
}

/* Cuts off the next field. A backslash keeps a colon in it, and the glob drops the backslash. */
static char *next_field(char **rest)
{
    char *field = *rest, *end = field;
    if (!field)
        return NULL;
    while (*end && *end != ':')
        end += end[0] == '\\' && end[1] ? 2 : 1;
    *rest = *end ? end + 1 : NULL;
    *end = '\0';
    return field;
}

int fault_parse_point(const char *name, struct error *err)
{
    int point = point_find(name);
    if (point >= 0)
        return point;
    AUTO_STRINGS struct strings names = {0};
    for (const struct point_info *known = points; known->name; known++)
        strings_add(&names, known->name);
    return names_refuse(&names, name, "a point", err);
}

static int parse_fields(char *rest, struct fault *fault, struct error *err)
{
    int point = fault_parse_point(next_field(&rest), err);
    if (point < 0)
        return -1;
    fault->point = point;
    if (!rest)
        return error_set(err, ERROR_INPUT, "it has no action; write POINT:ACTION[:FILTER]...");
    if (parse_action(fault, next_field(&rest), err) < 0)
        return -1;
    for (unsigned seen = 0; rest;) {
        if (parse_filter(fault, next_field(&rest), &seen, err) < 0)
            return -1;
    }
    /* With for=, one call is where it begins. */
    if (fault->duration && fault->last == fault->first)
        fault->last = INT64_MAX;
    if (fault->action == ACTION_CUT && !fault->at.kind)
        fault->at = (struct body_place){PLACE_SHARE, .share = 0.5};
    if (fault->request == REQUEST_HEAD && fault_needs_body(fault))
        return error_set(err, ERROR_INPUT, "the reply to a HEAD has no body for it to strike");
    if (fault->request > REQUEST_GET && fault->action == ACTION_REPLACE)
        return error_set(err, ERROR_INPUT, "replace strikes only a GET for a range");
    return 0;
}

int fault_parse(const char *spec, struct fault *fault, struct error *err)
{
    *fault = (struct fault){.value = FAULT_NO_VALUE,
                            .first = 1,
                            .last = INT64_MAX,
                            .step = 1,
                            .probability = 1,
                            .rank = FAULT_ANY_RANK};
    AUTO_FREE char *copy = xstrdup(spec);
    return parse_fields(copy, fault, err) < 0 ? error_prefix(err, "fault '%.200s'", spec) : 0;
}

int faults_parse(const struct strings *specs, struct faults *faults, struct error *err)
{
    *faults = (struct faults){xcalloc(specs->count + 1, sizeof(struct fault)), specs->count};
    for (size_t i = 0; i < specs->count; i++) {
        if (fault_parse(specs->items[i], &faults->items[i], err) < 0)
            return -1;
    }
    return 0;
}

void faults_free(struct faults *faults)
{
    free(faults->items);
    *faults = (struct faults){0};
}

char *fault_with_when(const char *spec, const char *when)
{
    AUTO_FREE char *copy = xstrdup(spec);
    struct text changed = {0};
    for (char *rest = copy; rest;) {
        const char *field = next_field(&rest);
        if (!starts_with(field, "when="))
            text_addf(&changed, "%s:", field);
    }
    text_addf(&changed, "when=%s", when);
    return text_take(&changed);
}

bool fault_selects_call(const struct fault *fault, int64_t number)
{
    return number >= fault->first && number <= fault->last &&
           (number - fault->first) % fault->step == 0;
}

bool fault_matches_path(const struct fault *fault, const char *path)
{
    if (!*fault->path || fnmatch(fault->path, path, 0) == 0)
        return true;
    /* shm_open calls /dev/shm/x "/x". */
    if (*fault->path == '/')
        return starts_with(path, "/dev/shm/") &&
               fnmatch(fault->path, path + strlen("/dev/shm"), 0) == 0;
    return path_tail_matches(path, fault->path);
}

bool fault_needs_body(const struct fault *fault)
{
    return fault->point == POINT_HTTP &&
           (fault->at.kind || fault->action == ACTION_FLIP || fault->action == ACTION_SLOW);
}

bool fault_is_destructive(const struct fault *fault)
{
    return actions[fault->action].needs & NEEDS_SANDBOX;
}

unsigned fault_spoils(const struct fault *fault)
{
    bool is_on_shm = fault->point == POINT_SHM_OPEN || starts_with(fault->path, "/dev/shm/") ||
                     (fault->point == POINT_BATCH && !*fault->path);
    return points[fault->point].offers & (AT_FILE | AT_HTTP) && !is_on_shm
               ? actions[fault->action].spoils
               : 0;
}

bool fault_forges_reads(const struct fault *fault)
{
    return fault->point == POINT_READ &&
           (fault->action == ACTION_FLIP || fault->action == ACTION_RETVAL);
}

bool faults_forge_reads(const struct faults *faults)
{
    for (size_t i = 0; i < faults->count; i++) {
        if (fault_forges_reads(&faults->items[i]))
            return true;
    }
    return false;
}

unsigned faults_spoil(const struct faults *faults)
{
    unsigned set = 0;
    for (size_t i = 0; i < faults->count; i++)
        set |= fault_spoils(&faults->items[i]);
    return set;
}

unsigned faults_need(const struct faults *faults)
{
    unsigned set = 0;
    for (size_t i = 0; i < faults->count; i++) {
        /* The server spoils its own replies. */
        set |= actions[faults->items[i].action].needs &
               (faults->items[i].point == POINT_HTTP ? ~(unsigned)NEEDS_PTRACE : ~0U);
    }
    return set;
}

uint64_t faults_points(const struct faults *faults)
{
    uint64_t set = 0;
    for (size_t i = 0; i < faults->count; i++)
        set |= POINT_BIT(faults->items[i].point);
    return set;
}

struct signal_name signal_name(int number)
{
    struct signal_name name;
    if (signal_abbreviation(number))
        snprintf(name.text, sizeof name.text, "SIG%s", signal_abbreviation(number));
    else
        snprintf(name.text, sizeof name.text, "signal %d", number);
    return name;
}
