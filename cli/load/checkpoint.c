#include "cli/load/checkpoint.h"

#include "base/files.h"
#include "base/json.h"
#include "cli/command.h"

#include <inttypes.h>

enum {
    CHECKPOINT_SCHEMA = 1
};

int checkpoint_write(const char *path, const struct checkpoint *checkpoint, struct error *err)
{
    AUTO_JSON json_t *document = json_pack(
        "{si ss so sI sI}", "schema", CHECKPOINT_SCHEMA, "state", checkpoint->state, "digest",
        checkpoint->has_digest ? json_sprintf("%016" PRIx64, checkpoint->digest) : json_null(),
        "batches", (json_int_t)checkpoint->batches, "rank", (json_int_t)checkpoint->rank);
    if (strcmp(path, "-") == 0)
        return command_write_json(path, document, err);
    AUTO_FREE char *json = json_dumps(document, JSON_INDENT(2));
    if (!json)
        return error_set(err, ERROR_SYSTEM, "cannot encode the state for %s", path);
    AUTO_FREE char *contents = xformat("%s\n", json);
    return file_write_durable(path, contents, strlen(contents), err);
}

int checkpoint_read(const char *path, struct checkpoint *checkpoint, struct error *err)
{
    AUTO_TEXT struct text contents = {0};
    if (file_read(path, &contents, err) < 0) {
        err->kind = ERROR_INPUT;
        return -1;
    }
    AUTO_JSON json_t *document = json_loadb(text_get(&contents), contents.length, 0, NULL);
    int64_t schema = json_get_integer(document, "schema");
    const char *state = json_get_string(document, "state");
    const char *digest = json_get_string(document, "digest");
    checkpoint->has_digest = *digest;
    checkpoint->batches = json_get_integer(document, "batches");
    checkpoint->rank = json_get_integer(document, "rank");
    if (schema > CHECKPOINT_SCHEMA)
        return error_set(err, ERROR_INPUT,
                         "%s has schema %" PRId64 ", and this loaderlab reads up to %d: upgrade it",
                         path, schema, CHECKPOINT_SCHEMA);
    if (schema < 1 || !*state || digest[strspn(digest, "0123456789abcdef")] != '\0' ||
        checkpoint->batches < 0 || checkpoint->batches > INT64_MAX / 2)
        return error_set(err, ERROR_INPUT, "%s is not a file that --save-state wrote", path);
    snprintf(checkpoint->state, sizeof checkpoint->state, "%s", state);
    checkpoint->digest = strtoull(digest, NULL, 16);
    return 0;
}
