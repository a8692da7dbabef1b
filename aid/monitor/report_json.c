#include "aid/monitor/render.h"

#include "base/json.h"

#include <sys/wait.h>

enum {
    MONITOR_SCHEMA = 1
};

static json_t *ranks_to_json(const struct rank_views *views)
{
    json_t *list = json_array();
    for (const struct rank_view *view = views->items; view < views->items + views->count; view++)
        json_array_append_new(
            list, json_pack("{sI sI ss sb sb sf}", "rank", (json_int_t)view->number, "batches",
                            (json_int_t)view->batches, "position", position_names[view->position],
                            "ran_out", view->has_run_out, "in_collective", view->is_in_collective,
                            "data_wait_share", view->share));
    return list;
}

json_t *report_to_json(const struct report *report, const struct diagnosis *diagnosis)
{
    const struct finding *finding = &report->finding;
    /* What was measured may hold any bytes, which jansson would refuse. */
    struct diagnosis plain = *diagnosis;
    plain.evidence.count = 0;
    json_t *json = diagnosis_to_json(&plain), *stacks = json_array();
    for (size_t i = 0; i < finding->evidence.count; i++)
        json_array_append_new(
            json_object_get(json, "evidence"),
            json_pack("{si so}", "line", 0, "text", json_text(finding->evidence.items[i])));
    for (size_t i = 0; i < report->stack_count; i++)
        json_array_append_new(stacks,
                              json_pack("{so so}", "who", json_text(report->stacks[i].heading),
                                        "text", json_text(report->stacks[i].text)));
    int status = report->status;
    // clang-format off
    json_object_update_new(json, json_pack(
        "{si sI sf so so ss so so so sb so so so sf sf sf so so so so so sO}",
        "monitor", MONITOR_SCHEMA,
        "batches", (json_int_t)report->batches,
        "data_wait_share", report->data_wait_share,
        "bottleneck", json_text(finding->bottleneck),
        "seconds_left", finding->seconds_left > 0 ? json_real(finding->seconds_left) : json_null(),
        "kind", finding_kind_names[finding->kind],
        "state", json_text(report->state),
        "outcome", json_text(report->outcome),
        "status", status < 0 ? json_null() : json_integer(WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status)),
        "final", report->is_final,
        "node", json_text(report->node),
        "setting", json_text(report->setting),
        "error", json_text(finding->error),
        "began_on", report->began_on,
        "seconds", report->seconds,
        "found_at_s", finding->seconds,
        "next_steps", json_texts(&finding->next_steps),
        "seen", json_texts(&report->seen),
        "ranks", ranks_to_json(&report->ranks),
        "stacks", stacks,
        "own_title", json_text(finding->title),
        "nodes", report->nodes));
    // clang-format on
    return json;
}

static char *get_text(const json_t *json, const char *key)
{
    return json_is_string(json_object_get(json, key)) ? xstrdup(json_get_string(json, key)) : NULL;
}

/* Each is a string, or an object with a `text`. */
static struct strings get_sentences(const json_t *json, const char *key)
{
    struct strings sentences = {0};
    const json_t *list = json_object_get(json, key);
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *item = json_array_get(list, i);
        strings_add(&sentences,
                    json_is_string(item) ? json_string_value(item) : json_get_string(item, "text"));
    }
    return sentences;
}

static struct rank_views ranks_from_json(const json_t *list)
{
    struct rank_views views = {xcalloc(json_array_size(list) + 1, sizeof *views.items), 0};
    for (; views.count < json_array_size(list); views.count++) {
        const json_t *item = json_array_get(list, views.count);
        int position = index_of(position_names, json_get_string(item, "position"));
        views.items[views.count] = (struct rank_view){
            json_get_integer(item, "rank"),           json_get_integer(item, "batches"),
            position < 0 ? POSITION_ENDED : position, json_get_bool(item, "ran_out"),
            json_get_bool(item, "in_collective"),     json_get_number(item, "data_wait_share")};
    }
    return views;
}

int report_from_json(const json_t *json, struct report *report, struct error *err)
{
    static const char *const levels[] = {"low", "medium", "high", NULL};
    int kind = index_of(finding_kind_names, json_get_string(json, "kind"));
    int confidence = index_of(levels, json_get_string(json, "confidence"));
    if (json_get_integer(json, "monitor") > MONITOR_SCHEMA)
        return error_set(err, ERROR_INPUT, "a newer loaderlab wrote it; upgrade this one");
    if (json_get_integer(json, "monitor") < 1 || kind < 0 || confidence < 0 ||
        !*json_get_string(json, "cause") || !json_is_array(json_object_get(json, "nodes")))
        return error_set(err, ERROR_INPUT, "it is not the JSON file of a monitor");
    *report = (struct report){
        .node = xstrdup(json_get_string(json, "node")),
        .state = xstrdup(json_get_string(json, "state")),
        .outcome = xstrdup(json_get_string(json, "outcome")),
        .setting = xstrdup(json_get_string(json, "setting")),
        .is_final = json_get_bool(json, "final"),
        .status = -1,
        .batches = json_get_integer(json, "batches"),
        .began_on = json_get_number(json, "began_on"),
        .seconds = json_get_number(json, "seconds"),
        .data_wait_share = json_get_number(json, "data_wait_share"),
        .finding = {kind, get_text(json, "cause"), confidence, get_text(json, "own_title"),
                    get_text(json, "bottleneck"), get_text(json, "error"),
                    json_get_number(json, "found_at_s"), json_get_number(json, "seconds_left"),
                    get_sentences(json, "evidence"), get_sentences(json, "next_steps")},
        .seen = get_sentences(json, "seen"),
        .ranks = ranks_from_json(json_object_get(json, "ranks")),
        .nodes = json_incref(json_object_get(json, "nodes")),
    };
    const json_t *stacks = json_object_get(json, "stacks");
    for (size_t i = 0; i < json_array_size(stacks); i++)
        report_add_stack(report, json_get_string(json_array_get(stacks, i), "who"),
                         json_get_string(json_array_get(stacks, i), "text"));
    return 0;
}
