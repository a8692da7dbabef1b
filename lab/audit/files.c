#include "lab/audit/files.h"

#include "base/files.h"
#include "reports/out.h"
#include "reports/render.h"

/* As python/loaderlab/_audit/export.py begins one. */
#define SCRIPT_START "#!/usr/bin/env python3\n#\n# Defect: "

int audit_claim_out(const char *directory, const char *subject, int *claim, struct error *err)
{
    if (!directory)
        return 0;
    AUTO_RECORDS struct records earlier = {0};
    if (out_claim_for_reports(directory, OUT_REPORTS, claim, err) < 0 ||
        out_claim_for_run(directory, NULL, err) < 0 || records_load(&earlier, directory, err) < 0)
        return -1;
    for (size_t i = 0; i < earlier.count; i++) {
        const struct record *record = earlier.items[i];
        if (strcmp(record_label(record, "family"), "audit") == 0 &&
            strcmp(record_label(record, "subject"), subject) == 0)
            out_withdraw_record(directory, record->name);
    }
    return 0;
}

int audit_save(const struct audit_result *result, const char *directory, struct error *err)
{
    if (!directory)
        return 0;
    for (size_t i = 0; i < result->records.count; i++) {
        if (record_save(result->records.items[i], directory, err) < 0)
            return -1;
    }
    AUTO_RECORDS struct records all = {0};
    if (records_load(&all, directory, err) < 0)
        return -1;
    AUTO_BOARD struct board board = board_arrange(&all);
    return render_files(&board, directory, err);
}

static int write_script(const char *path, const char *script, struct error *err)
{
    AUTO_TEXT struct text earlier = {0};
    if (path_exists(path) &&
        (file_read(path, &earlier, err) < 0 || !starts_with(text_get(&earlier), SCRIPT_START)))
        return error_set(err, ERROR_INPUT,
                         "--export would replace %s, which loaderlab did not write: move it, or "
                         "give another directory",
                         path);
    return file_write_atomic(path, script, strlen(script), err);
}

int audit_export(const struct audit_result *result, const char *directory, struct strings *paths,
                 struct error *err)
{
    for (size_t i = 0; i < result->records.count; i++) {
        const char *script = result->scripts.items[i];
        if (!directory || !*script) {
            strings_add(paths, "");
            continue;
        }
        AUTO_FREE char *name = xformat("%s.py", audit_check_of(result->records.items[i]));
        strings_adopt(paths, path_below(directory, name));
        if (directory_make(directory, err) < 0 || write_script(paths->items[i], script, err) < 0)
            return -1;
    }
    return 0;
}
