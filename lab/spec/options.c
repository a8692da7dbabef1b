#include "lab/spec/options.h"

#include "base/clock.h"
#include "base/redact.h"
#include "faults/sandbox/data_server.h"

#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <xxhash.h>

/* Adds each value with which the option has to be given. A flag that is set gives "". */
typedef void option_printer(const struct option_spec *option, struct strings *values);

struct spec_option {
    struct option_spec option; /* its target is set for each spec */
    size_t offset;
    option_printer *print; /* NULL if it has no bearing on the trial */
    unsigned flags;        /* a group, and these: */
};

enum {
    IN_CONTROL = 1 << 8 /* the control depends on it */
};

static void print_flag(const struct option_spec *option, struct strings *values)
{
    if (*(bool *)option->target)
        strings_add(values, option->value_name ? option->value_name : "");
}

static void print_string(const struct option_spec *option, struct strings *values)
{
    STRINGS_ADD(values, *(const char **)option->target);
}

static void print_repeated(const struct option_spec *option, struct strings *values)
{
    strings_extend(values, option->target);
}

static void print_integer(const struct option_spec *option, struct strings *values)
{
    strings_adopt(values, xformat("%" PRId64, *(int64_t *)option->target));
}

static void print_duration(const struct option_spec *option, struct strings *values)
{
    strings_add(values, format_duration(*(int64_t *)option->target).text);
}

static void print_choice(const struct option_spec *option, struct strings *values)
{
    strings_add(values, option->choices[*(int *)option->target]);
}

static void print_choices(const struct option_spec *option, struct strings *values)
{
    AUTO_TEXT struct text names = {0};
    for (int i = CHAR_BIT * sizeof(unsigned) - 1; i >= 0; i--) {
        if (*(unsigned *)option->target & 1U << i)
            text_addf(&names, "%s%s", names.length ? "," : "", option->choices[i]);
    }
    STRINGS_ADD(values, names.data);
}

static int option_shm(const struct option_spec *option, const char *value, struct error *err)
{
    return limits_parse_shm(value, option->target, err);
}

static void print_shm(const struct option_spec *option, struct strings *values)
{
    strings_add(values, limits_format_shm(option->target).text);
}

static const struct limit_info *limit_of(const struct option_spec *option)
{
    const struct limit_info *limit = limit_table;
    while (limit->name != option->name)
        limit++;
    return limit;
}

static int option_limit(const struct option_spec *option, const char *value, struct error *err)
{
    return limit_parse(limit_of(option), value, option->target, err);
}

static void print_limit(const struct option_spec *option, struct strings *values)
{
    strings_add(values, limit_format(limit_of(option), *(int64_t *)option->target).text);
}

static int option_cuda(const struct option_spec *option, const char *value, struct error *err)
{
    if (option_choice(option, value, err) < 0)
        return -1;
    *(enum cuda_setting *)option->target += CUDA_AUTO;
    return 0;
}

static void print_cuda(const struct option_spec *option, struct strings *values)
{
    strings_add(values, cuda_setting_names[*(enum cuda_setting *)option->target]);
}

static int option_stop_after(const struct option_spec *option, const char *value, struct error *err)
{
    struct stop_after *stop = option->target;
    const char *unit = strstr(value, "batch");
    AUTO_FREE char *count = unit ? xstrndup(value, (size_t)(unit - value)) : NULL;
    bool valid = unit ? (strcmp(unit, "batches") == 0 || strcmp(unit, "batch") == 0) &&
                            parse_integer(count, 1, INT64_MAX, &stop->batches, err) == 0
                      : value[strspn(value, "0123456789.")] &&
                            parse_duration(value, &stop->time, err) == 0 && stop->time > 0;
    if (!valid)
        return error_set(err, ERROR_INPUT,
                         "'%s' is neither a count, such as 50batches, nor a time, such as 60s",
                         value);
    return 0;
}

static void print_stop_after(const struct option_spec *option, struct strings *values)
{
    const struct stop_after *stop = option->target;
    if (stop->batches)
        strings_adopt(values, xformat("%" PRId64 "batches", stop->batches));
    if (stop->time)
        strings_add(values, format_duration(stop->time).text);
}

static int option_label(const struct option_spec *option, const char *value, struct error *err)
{
    if (*value == '=' || !strchr(value, '='))
        return error_set(err, ERROR_INPUT, "'%s' is not KEY=VALUE", value);
    return option_repeated(option, value, err);
}

/* Only a control shows whether the runs are right together. */
static int option_restarts(const struct option_spec *option, const char *value, struct error *err)
{
    struct spec *spec = (struct spec *)((char *)option->target - offsetof(struct spec, restarts));
    spec->check = true;
    return option_integer(option, value, err);
}

#define print_restarts print_integer

/* option_KIND parses the member, and print_KIND prints it. */
#define OPTION(flags, member, kind, ...)                                                          \
    {                                                                                             \
        {__VA_ARGS__, .parse = option_##kind}, offsetof(struct spec, member), print_##kind, flags \
    }
#define UNPRINTED(member, kind, ...)                                                            \
    {                                                                                           \
        {__VA_ARGS__, .parse = option_##kind}, offsetof(struct spec, member), NULL, SPEC_SINGLE \
    }
#define SUBJECT(...) OPTION(SPEC_SHARED | IN_CONTROL, __VA_ARGS__)
#define TRIAL(...) OPTION(SPEC_SHARED, __VA_ARGS__)
#define SINGLE(...) OPTION(SPEC_SINGLE, __VA_ARGS__)

/* The limits of faults/limits.h come first. */
static const struct spec_option shm_option = OPTION(
    SPEC_SHM, sandbox.limits, shm, "shm", "SIZE|ro|none",
    "the size of /dev/shm, or read-only, or absent; by default it is as large as a plain tmpfs");

static const struct spec_option table[] = {
    SUBJECT(sandbox.backend, choice, "backend", "NAME", "the sandbox (auto)",
            .choices = backend_names, .heading = "Where it runs"),
    SUBJECT(sandbox.image, string, "image", "IMAGE",
            "run in this local image, and not on the host's files; --data is mounted at its own "
            "path (docker)"),
    SUBJECT(sandbox.mounts, repeated, "mount", "SRC:DST",
            "show a path of the host at DST, read-only"),
    SUBJECT(sandbox.writable, repeated, "writable", "DIR",
            "keep what the command writes there; refused beside damage, or a fault that could "
            "leave bad samples in a cache"),
    SUBJECT(sandbox.env, repeated, "env", "K=V", "set a variable for the subject"),
    SUBJECT(sandbox.gpus, string, "gpus", "G", "the GPUs of the container, as for docker run"),
    SUBJECT(sandbox.docker_args, repeated, "docker-arg", "ARG", "one more argument for docker run"),
    SUBJECT(sandbox.cuda, cuda, "cuda", "KIND",
            "the CUDA runtime (the machine's, or auto under a CUDA fault). auto takes a GPU if "
            "there is one, and else the simulated stand-in",
            .choices = cuda_setting_names + CUDA_AUTO),

    SUBJECT(data, string, "data", "DIR", "the dataset, of which damage and faults get a copy",
            .heading = "Faults"),
    SUBJECT(sandbox.serve, string, "serve", "DIR|URL",
            "serve this folder, or pass requests on to this server, at $LOADERLAB_URL and "
            "s3://data; faults at http strike there"),
    SUBJECT(sandbox.page_size, integer, "page-size", "N",
            "the most keys in a page of that server's listings (1000)", .min = 1, .max = 1000),
    TRIAL(damage, repeated, "damage", "SPEC",
          "damage files of --data or --serve, as KIND[:FILTER]...; may be repeated; see data "
          "damage --help"),
    TRIAL(faults, repeated, "fault", "SPEC",
          "inject a fault, as POINT:ACTION[:FILTER]...; may be repeated; see run --list-faults"),
    TRIAL(restarts, restarts, "restart", "N",
          "when the command dies, start it again with the files that it wrote, up to N times (1); "
          "implies --check. If nothing else would kill it, run does so, N times",
          .min = 1, .max = 100, .implied = "1"),
    SUBJECT(seed, integer, "seed", "N",
            "seeds prob=, the choice of damaged files and of workers, and a watched script's "
            "unseeded generators (0)",
            .max = INT64_MAX),

    TRIAL(check, flag, "check", NULL,
          "compare every sample with a control: the same command on sound data, with no limit or "
          "fault",
          .heading = "Checks"),
    {{"images", "WHEN", "put a wrong image's thumbnail in the report (auto: not in CI)",
      .choices = images_names, .parse = option_choice},
     offsetof(struct spec, images),
     NULL,
     SPEC_SHARED},
    SINGLE(control_command, repeated, "same-as", "WORD",
           "make another command the control; give this once for each of its words"),
    UNPRINTED(controls, string, "controls", "DIR",
              "keep controls here, and reuse each until the environment or a file that it read "
              "changes; not with --writable or --image"),
    TRIAL(unique, flag, "unique", NULL,
          "check that no ID comes twice in an epoch, across ranks too"),
    SINGLE(inspections, choices, "inspect", "WHAT,...",
           "look for mistakes that a control would share", .choices = inspection_names),
    SINGLE(samples, integer, "samples", "N", "a whole epoch has N distinct samples, over all ranks",
           .min = 1, .max = INT64_MAX),
    SUBJECT(trace_cuda, flag, "trace-cuda", NULL,
            "name the line that initialises CUDA, and fail if the command then forks without exec; "
            "needs no GPU"),

    SUBJECT(
        watch, choice, "watch", "WHICH",
        "the loaders whose ledger is written for it (auto). auto takes every known framework, "
        "unless the script writes a ledger itself; torch takes only DataLoaders, even if it does",
        .choices = watch_names, .heading = "A Python script"),
    SUBJECT(variations, repeated, "vary", "NAME=VALUE",
            "change its loaders from outside, in the control too, as with start=spawn or "
            "workers=8; docs/watching.md lists the names"),
    SUBJECT(simulate_pin, flag, "simulate-pin", NULL,
            "turn pin_memory on, and run PyTorch's pin thread with a plain copy in place of "
            "pinning; the script still sees no GPU"),
    SUBJECT(simulate_cuda, flag, "simulate-cuda", NULL,
            "give PyTorch one simulated GPU, which computes on the CPU"),

    SUBJECT(stop_after, stop_after, "stop-after", "50batches|60s",
            "end a long job there, as a success; it runs on for a while if a sample or the effect "
            "of a fault may still come",
            .heading = "Time"),
    TRIAL(stall, duration, "stall", "TIME", "so long without progress is a hang (10s)",
          .min = 50 * MILLISECOND),
    TRIAL(grace, duration, "grace", "TIME", "what outlives the command by so long is a leak (15s)"),
    TRIAL(timeout, duration, "timeout", "TIME", "give up after so long, as inconclusive (10m)",
          .min = MILLISECOND),

    SINGLE(expect.outcomes, choices, "expect", "OUTCOME,...", "the outcomes that pass (ok)",
           .choices = outcome_names, .heading = "What is expected"),
    SINGLE(expect.cause, string, "expect-cause", "CAUSE",
           "triage must find this cause in the output"),
    SINGLE(expect.error_cause, string, "error-cause", "CAUSE",
           "an error in which triage finds another cause is inconclusive"),
    SINGLE(expect.outputs, repeated, "expect-output", "REGEX",
           "the output must match this PCRE2 pattern too"),
    SINGLE(expect.ledger, flag, "expect-ledger", NULL,
           "the command fails if it finishes without a ledger"),
    SINGLE(
        expect.may_lack_ledger, flag, "ledger-optional", NULL,
        "under limits and delays alone, let --check pass with no ledger; not with --watch torch"),
    SINGLE(expect.digests, flag, "expect-digests", NULL,
           "the digest of every sample must have been compared"),
    OPTION(SPEC_SINGLE | IN_CONTROL, expect.cuda, flag, "expect-cuda", NULL,
           "finishing without having initialised CUDA is inconclusive"),
    SINGLE(expect.resume, flag, "expect-resume", NULL,
           "a restart that ignores what the job saved is a skip, with advice"),
    SINGLE(expect.order, flag, "expect-order", NULL, "a restart must keep the control's order"),
    SINGLE(expect.may_not_apply, flag, "faults-optional", NULL,
           "if a fault never fires and nothing goes wrong, it is a skip"),
    SINGLE(expect.wait, duration, "expect-wait", "TIME", "some batch must take this long"),
    SINGLE(expect.twin, repeated, "twin", "WORD",
           "a fault that never fires passes as avoided if it does fire in this broken command; "
           "give this once for each of its words"),

    UNPRINTED(name, string, "name", "ID", "the record's name (trial-HASH, after its options)",
              .heading = "The record"),
    UNPRINTED(labels, label, "label", "K=V", "a label for the record"),
    UNPRINTED(quiet, flag, "quiet", NULL, "do not pass the subject's output on"),
};

/* Gives row `index` of all the options, aimed at `spec`. False after the last. */
static bool get_row(const struct spec *spec, size_t index, struct spec_option *row)
{
    size_t limits = 0;
    while (limit_table[limits].name)
        limits++;
    if (index == 0) {
        *row = shm_option;
    } else if (index <= limits) {
        const struct limit_info *limit = &limit_table[index - 1];
        *row = (struct spec_option)TRIAL(sandbox.limits, limit, limit->name,
                                         limit->unit == LIMIT_BYTES ? "SIZE" : "N", limit->help);
        row->offset += limit->offset;
    } else if (index <= limits + ARRAY_LENGTH(table)) {
        *row = table[index - limits - 1];
    } else {
        return false;
    }
    row->option.target = (char *)spec + row->offset;
    return true;
}

struct option_spec *spec_options(struct spec *spec, unsigned groups)
{
    struct option_spec *options = xcalloc(1, sizeof *options);
    struct spec_option row;
    for (size_t i = 0, count = 0; get_row(spec, i, &row); i++) {
        if (!(row.flags & groups))
            continue;
        options = xrealloc(options, count + 2, sizeof *options);
        options[count++] = row.option;
        options[count] = (struct option_spec){0};
    }
    options[0].heading = "Limits of a trial";
    return options;
}

int spec_apply(struct spec *spec, const struct strings *words, struct error *err)
{
    AUTO_FREE struct option_spec *options = spec_options(spec, SPEC_ALL);
    const struct option_spec *tables[] = {options, NULL};
    size_t next = spec->words.count;
    strings_extend(&spec->words, words);
    redact_learn(words->items);
    while (next < spec->words.count) {
        char *const *word = spec->words.items + next;
        const struct option_spec *option = option_find(tables, *word);
        if (!option)
            return error_set(err, ERROR_INPUT, "'%s' is not a trial option", *word);
        const char *value;
        int taken = option_take(option, word, &value, err);
        if (taken < 0)
            return -1;
        next += (size_t)taken;
    }
    return 0;
}

static void print_options(const struct spec *spec, unsigned wanted, struct strings *words)
{
    struct spec defaults = spec_defaults();
    struct spec_option row, usual;
    for (size_t i = 0; get_row(spec, i, &row) && get_row(&defaults, i, &usual); i++) {
        if (!row.print || !(row.flags & wanted))
            continue;
        AUTO_STRINGS struct strings values = {0};
        AUTO_STRINGS struct strings usual_values = {0};
        row.print(&row.option, &values);
        row.print(&usual.option, &usual_values);
        for (size_t k = 0; k < values.count; k++) {
            const char *value = values.items[k];
            if (strings_contain(&usual_values, value))
                continue;
            /* Alone, "--" would end the options. */
            bool joined = strcmp(value, "--") == 0 || row.option.implied;
            strings_adopt(words, xformat("--%s%s%s", row.option.name, joined ? "=" : "",
                                         joined ? value : ""));
            if (row.option.value_name && !joined)
                strings_add(words, value);
        }
    }
}

void spec_print(const struct spec *spec, struct strings *words)
{
    print_options(spec, SPEC_ALL, words);
}

char *spec_replay_line(const struct spec *spec)
{
    AUTO_STRINGS struct strings words = {0};
    if (spec->directory || spec->unset.count)
        strings_add(&words, "env");
    if (spec->directory)
        STRINGS_ADD(&words, "--chdir", spec->directory);
    for (size_t i = 0; i < spec->unset.count; i++)
        STRINGS_ADD(&words, "-u", spec->unset.items[i]);
    STRINGS_ADD(&words, "loaderlab", "run");
    spec_print(spec, &words);
    strings_add(&words, "--");
    strings_extend(&words, &spec->command);
    return redact_shell_line(&words);
}

uint64_t spec_hash_control(const struct spec *spec)
{
    AUTO_STRINGS struct strings words = {0};
    print_options(spec, IN_CONTROL, &words);
    STRINGS_ADD(&words, spec->restarts ? "--restart" : NULL);
    strings_add(&words, "--");
    strings_extend(&words, spec->control_command.count ? &spec->control_command : &spec->command);
    AUTO_FREE char *directory = get_current_dir_name();
    STRINGS_ADD(&words, LOADERLAB_VERSION, directory);
    strings_extend(&words, &spec->unset);
    strings_adopt(&words,
                  xformat("%o %" PRIx64, spec->heritage.umask,
                          XXH3_64bits(spec->heritage.limits, sizeof spec->heritage.limits)));
    if (spec->sandbox.serve)
        strings_adopt(&words, xformat("%d", data_server_port(&spec->sandbox)));
    AUTO_FAULTS struct faults faults = spec_faults(spec);
    STRINGS_ADD(&words, faults_forge_reads(&faults) ? FETCH_FILE : NULL);
    AUTO_FREE char *line = strings_to_shell(&words);
    /* A control has the trial's calls trapped, so that it runs at the same pace. */
    return XXH3_64bits_withSeed(line, strlen(line),
                                faults_points(&faults) &
                                    ~(POINT_BIT(POINT_BATCH) | POINT_BIT(POINT_HTTP)));
}
