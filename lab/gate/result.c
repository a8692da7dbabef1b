#include "lab/gate/result.h"

#include "reports/out.h"

/* With summary.md it must fit in the 1 MiB of a step summary. */
#define SHOWN_BYTES 16000

int gate_result_save(const struct gate_result *result, const char *directory, struct error *err)
{
    const char *shown = text_get(&result->text);
    AUTO_TEXT struct text page = {0};
    text_add(&page, "# loaderlab gate\n\n");
    if (result->text.length > SHOWN_BYTES) {
        shown = strchr(shown + result->text.length - SHOWN_BYTES, '\n') + 1;
        text_add(&page, "These are the last lines; the log has all of them.\n\n");
    }
    /* No text can end an indented code block, as it could end a fence. */
    AUTO_STRINGS struct strings lines = {0};
    strings_split(&lines, shown, '\n');
    for (size_t i = 0; i < lines.count; i++)
        text_addf(&page, "%s%s\n", *lines.items[i] ? "    " : "", lines.items[i]);
    return out_write(directory, OUT_GATE, &page, err);
}

void gate_result_free(struct gate_result *result)
{
    text_free(&result->text);
    json_decref(result->json);
}
