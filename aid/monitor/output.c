#include "aid/monitor/output.h"

#include "aid/monitor/render.h"
#include "base/files.h"
#include "base/json.h"
#include "base/redact.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/file.h>

#define USUAL_FOLDER "loaderlab-monitor"
enum {
    MOST_AT_ONCE = 256
};

static const char *const suffixes[] = {"txt", "html", "json"};

void output_complain(const char *what, const struct error *err)
{
    AUTO_TEXT struct text line = {0};
    AUTO_FREE char *message = redact_string(err->message);
    text_add_printable(&line, message, strlen(message), false);
    fprintf(stderr, "loaderlab monitor: %s: %s\n", what, text_get(&line));
}

/* With the rank, where a launcher starts a monitor for each. */
static char *name_node(void)
{
    static const char *const variables[] = {"RANK", "OMPI_COMM_WORLD_RANK", "PMI_RANK",
                                            "SLURM_PROCID"};
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    host[strcspn(host, "./")] = '\0';
    for (size_t i = 0; i < ARRAY_LENGTH(variables); i++) {
        const char *rank = getenv(variables[i]);
        if (rank && *rank)
            return xformat("%s-rank%ld", *host ? host : "node", strtol(rank, NULL, 10));
    }
    return xstrdup(*host ? host : "node");
}

/* The lock lasts as long as this process. Where there are no locks, the first name must do. */
static bool is_taken(const char *folder, const char *node)
{
    AUTO_FREE char *path = xformat("%s/.%s.lock", folder, node);
    AUTO_CLOSE int lock = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (lock >= 0 && flock(lock, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK)
        return true;
    take_fd(&lock);
    return false;
}

/* A job that is started again after a crash must not wipe out what the crash left. */
static void keep_previous(const char *folder, const char *node)
{
    for (size_t i = 0; i < ARRAY_LENGTH(suffixes); i++) {
        struct error ignored;
        AUTO_FREE char *previous = xformat("%s/previous", folder);
        AUTO_FREE char *from = xformat("%s/%s.%s", folder, node, suffixes[i]);
        AUTO_FREE char *to = xformat("%s/%s.%s", previous, node, suffixes[i]);
        if (path_exists(from) && directory_make(previous, &ignored) == 0)
            rename(from, to);
    }
}

struct output output_open(const struct monitor_options *options)
{
    struct output output = {options, .node = name_node()};
    struct error err;
    AUTO_FREE char *folder = xstrdup(options->out ? options->out : USUAL_FOLDER);
    if (!options->out && (directory_make(folder, &err) < 0 || access(folder, W_OK) < 0)) {
        free(folder);
        folder = xformat("%s/" USUAL_FOLDER "-%u", directory_of_temporaries(), geteuid());
    }
    if (directory_make(folder, &err) < 0) {
        output_complain("it will write no files", &err);
        return output;
    }
    AUTO_FREE char *base = xstrdup(output.node);
    for (int number = 2; number < MOST_AT_ONCE && is_taken(folder, output.node); number++) {
        free(output.node);
        output.node = xformat("%s-%d", base, number);
    }
    output.stem = path_below(folder, output.node);
    output.folder = take_pointer(&folder);
    return output;
}

const struct triage_rules *output_rules(struct output *output)
{
    struct error err;
    if (!output->has_tried_rules && !(output->rules = triage_rules_load(NULL, &err)))
        output_complain("it knows no causes", &err);
    output->has_tried_rules = true;
    return output->rules;
}

static int write_files(const struct output *output, const char *text, const char *json,
                       struct error *err)
{
    AUTO_TEXT struct text page = {0};
    render_report_page(json, text, &page);
    const char *const contents[] = {text, text_get(&page), json};
    int result = 0;
    for (size_t i = 0; i < ARRAY_LENGTH(suffixes); i++) {
        AUTO_FREE char *path = xformat("%s.%s", output->stem, suffixes[i]);
        result |= file_write_atomic(path, contents[i], strlen(contents[i]), err);
    }
    return result;
}

int output_write(struct output *output, const struct report *report, FILE *stream, bool is_last,
                 struct error *err)
{
    const char *json_path = output->options->json_path;
    AUTO_DIAGNOSIS struct diagnosis diagnosis =
        report_diagnose(report, cause_is_definite(report->finding.cause) || !report->finding.title
                                    ? output_rules(output)
                                    : NULL);
    AUTO_TEXT struct text text = {0};
    render_report_text(report, &diagnosis, &text);
    AUTO_JSON json_t *tree = report_to_json(report, &diagnosis);
    AUTO_FREE char *compact = json_dumps(tree, JSON_COMPACT | JSON_REAL_PRECISION(13));
    AUTO_FREE char *json = xformat("%s\n", compact ? compact : "{}");
    AUTO_FREE char *folder = take_pointer(&output->folder);
    if (folder)
        keep_previous(folder, output->node);
    int result = output->stem ? write_files(output, text_get(&text), json, err) : 0;
    bool has_files = output->stem && result == 0;
    if (json_path && strcmp(json_path, "-") != 0)
        result |= file_write_atomic(json_path, json, strlen(json), err);
    if (stream && has_files) {
        text_add(&text, "The timelines are in ");
        text_add_printable(&text, output->stem, strlen(output->stem), false);
        text_add(&text, ".html, and this text is beside it.\n");
    }
    if (stream) {
        fprintf(stream, "%s%s", stream == stderr ? "\n" : "", text_get(&text));
        fflush(stream);
    }
    if (json_path && strcmp(json_path, "-") == 0 && is_last &&
        (fputs(json, stdout) < 0 || fflush(stdout) != 0))
        return error_errno(err, ERROR_SYSTEM, "cannot write to standard output");
    return result;
}

void output_free(struct output *output)
{
    free(output->node);
    free(output->stem);
    triage_rules_free(&output->rules);
}
