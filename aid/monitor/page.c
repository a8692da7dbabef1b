/* The page is fixed markup and one script, with the report as data beside them. */
#include "aid/monitor/render.h"

#include "base/embed.h"
#include "base/json.h"

EMBED(monitor_markup, "page.html");
EMBED(monitor_script, "page.js");

/* With no "<" in it, nothing can end the script element that holds it. */
static void add_data(struct text *out, const char *id, const char *json)
{
    text_addf(out, "<script type=\"application/json\" id=\"%s\">", id);
    for (size_t length; *json; json += length + (json[length] == '<')) {
        length = strcspn(json, "<");
        text_add_bytes(out, json, length);
        text_add(out, json[length] ? "\\u003c" : "");
    }
    text_add(out, "</script>\n");
}

void render_report_page(const char *json, const char *text, struct text *out)
{
    AUTO_JSON json_t *string = json_text(text);
    AUTO_FREE char *quoted = json_dumps(string, JSON_ENCODE_ANY);
    text_add(out, monitor_markup);
    add_data(out, "report", json);
    add_data(out, "text", quoted ? quoted : "\"\"");
    text_addf(out, "<script>\n\"use strict\";\n%s</script>\n</body>\n</html>\n", monitor_script);
}
