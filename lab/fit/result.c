/* What fit found, for people and for scripts. */
#include "base/clock.h"
#include "lab/fit/fit.h"

#include <inttypes.h>

#define DOCKER_FLAG "--shm-size=%s"
#define KUBERNETES_VOLUME              \
    "volumes:\n"                       \
    "  - name: shm\n"                  \
    "    emptyDir:\n"                  \
    "      medium: Memory\n"           \
    "      sizeLimit: %" PRId64 "Mi\n" \
    "containers:\n"                    \
    "  - name: train\n"                \
    "    volumeMounts:\n"              \
    "      - name: shm\n"              \
    "        mountPath: /dev/shm\n"

void fit_add_text(struct text *text, const struct fit_result *result)
{
    const struct fit_bounds *bounds = &result->bounds;
    text_addf(text, "It fits in %s of /dev/shm: %" PRId64 " of %" PRId64 " runs passed",
              format_size(bounds->passes).text, result->repeat, result->repeat);
    if (bounds->fails)
        text_addf(text, ", and it failed in %s.\n", format_size(bounds->fails).text);
    else
        text_add(text, ", and nothing smaller is tried.\n");
    if (result->pause)
        text_addf(text,
                  "Each run paused the consumer for %g s, so that the loader's queues filled.\n",
                  to_seconds(result->pause));
    else
        text_add(text, "The consumer was not paused, so a slower training step may need more.\n");
    text_addf(text, "\ndocker run " DOCKER_FLAG " ...\n\n", format_size_flag(bounds->passes).text);
    text_addf(text, "# Kubernetes, in the pod's spec:\n" KUBERNETES_VOLUME "\n",
              bounds->passes / MIB);
    text_add(text, "What it uses of this counts against the container's memory limit.\n");
}

static json_t *size_to_json(const struct fit_size *size)
{
    json_t *json =
        json_pack("{sI sI}", "bytes", (json_int_t)size->bytes, "passed", (json_int_t)size->passed);
    const struct record *failure = size->failure;
    if (failure)
        json_object_update_new(
            json, json_pack("{ss so so}", "outcome", outcome_names[failure->outcome], "summary",
                            json_text(failure->summary), "replay", json_text(failure->replay)));
    return json;
}

json_t *fit_to_json(const struct fit_result *result)
{
    const struct fit_bounds *bounds = &result->bounds;
    json_t *sizes = json_array();
    for (size_t i = 0; i < result->size_count; i++)
        json_array_append_new(sizes, size_to_json(&result->sizes[i]));
    return json_pack("{si so sI so sI sI sf so so so}", "schema", 1, "command",
                     json_texts(&result->command), "shm_bytes", (json_int_t)bounds->passes,
                     "fails_at_bytes", bounds->fails ? json_integer(bounds->fails) : json_null(),
                     "shm_peak_bytes", (json_int_t)result->peak, "repeat",
                     (json_int_t)result->repeat, "pause_s", to_seconds(result->pause), "docker",
                     json_sprintf(DOCKER_FLAG, format_size_flag(bounds->passes).text), "kubernetes",
                     json_sprintf(KUBERNETES_VOLUME, bounds->passes / MIB), "sizes", sizes);
}

void fit_result_free(struct fit_result *result)
{
    for (size_t i = 0; i < result->size_count; i++)
        record_free(result->sizes[i].failure);
    free(result->sizes);
    strings_free(&result->command);
}
