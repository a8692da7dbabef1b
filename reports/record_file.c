/* Records as files: DIR/records/NAME.json. */
#include "reports/record.h"

#include "base/files.h"

#include <ctype.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <xxhash.h>

/* Readable, and with a hash wherever two names could otherwise meet in one file. */
static char *file_name(const char *name)
{
    AUTO_FREE char *plain = xstrndup(name, 160);
    for (char *c = plain; *c; c++) {
        if (!isalnum((unsigned char)*c) && *c != '_' && (c == plain || !strchr("-.", *c)))
            *c = '_';
    }
    if (*name && strcmp(plain, name) == 0)
        return xformat("%s.json", name);
    return xformat("%s-%08" PRIx32 ".json", plain, (uint32_t)XXH3_64bits(name, strlen(name)));
}

char *record_path(const char *directory, const char *name)
{
    AUTO_FREE char *redacted = record_redact_name(name);
    AUTO_JSON json_t *stored_name = json_text(redacted);
    AUTO_FREE char *file = file_name(json_string_value(stored_name));
    AUTO_FREE char *folder = path_below(directory, "records");
    return path_below(folder, file);
}

int record_check_replaceable(const char *path, struct error *err)
{
    if (!path_exists(path))
        return 0;
    struct error reason;
    AUTO_RECORD struct record *record = record_load_own(path, &reason);
    /* A shard that shares the directory may have moved it meanwhile. */
    if (record || !path_exists(path))
        return 0;
    return error_set(
        err, ERROR_INPUT,
        "--out would replace a file that may be yours; move it, or give another --out. %s",
        reason.message);
}

int record_save(const struct record *record, const char *directory, struct error *err)
{
    AUTO_JSON json_t *json = record_to_json(record);
    AUTO_FREE char *folder = path_below(directory, "records");
    AUTO_FREE char *path = record_path(directory, json_get_string(json, "name"));
    AUTO_FREE char *text = json_dumps(json, JSON_INDENT(1) | JSON_REAL_PRECISION(9));
    if (!text)
        return error_set(err, ERROR_SYSTEM, "cannot encode the record for %s", path);
    if (directory_make(folder, err) < 0 || record_check_replaceable(path, err) < 0)
        return -1;
    return file_write_durable(path, text, strlen(text), err);
}

struct record *record_load(const char *path, struct error *err)
{
    json_error_t problem;
    AUTO_JSON json_t *json = json_load_file(path, 0, &problem);
    if (json)
        return record_from_json(json, path, err);
    error_set(err, ERROR_INPUT, "%s is not a record: %s", path, problem.text);
    return NULL;
}

struct record *record_load_own(const char *path, struct error *err)
{
    struct stat status;
    if (lstat(path, &status) == 0 && S_ISREG(status.st_mode))
        return record_load(path, err);
    error_set(err, ERROR_INPUT, "%s is not a regular file", path);
    return NULL;
}

int records_load(struct records *records, const char *directory, struct error *err)
{
    AUTO_FREE char *folder = xformat("%s/records", directory);
    AUTO_STRINGS struct strings names = {0};
    if (directory_list(folder, &names, err) < 0) {
        err->kind = ERROR_INPUT;
        return -1;
    }
    for (size_t i = 0; i < names.count; i++) {
        if (!ends_with(names.items[i], ".json"))
            continue;
        AUTO_FREE char *path = xformat("%s/%s", folder, names.items[i]);
        struct record *record = record_load(path, err);
        if (!record)
            return -1;
        records_add(records, record);
    }
    return 0;
}
