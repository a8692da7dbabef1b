#include "faults/requests.h"

json_t *requests_json(const struct requests *requests)
{
    json_t *items = json_array();
    for (const struct request_entry *each = requests->items;
         each < requests->items + requests->count; each++)
        json_array_append_new(
            items, json_pack("{sf so so so sI sI sI sb sI sf sb}", "at", each->at_s, "method",
                             json_text(each->method), "path", json_text(each->path), "range",
                             json_text(each->range), "status", (json_int_t)each->status, "bytes",
                             (json_int_t)each->bytes, "fault", (json_int_t)each->fault, "failed",
                             each->failed, "retries", (json_int_t)each->retries, "last_retry_at",
                             each->last_retry_at_s, "recovered", each->recovered));
    return json_pack("{sI sI sI sI sI sI sI sI so so sO* so}", "total", (json_int_t)requests->total,
                     "failed", (json_int_t)requests->failed, "bytes", (json_int_t)requests->bytes,
                     "gets", (json_int_t)requests->gets, "ranges", (json_int_t)requests->ranges,
                     "heads", (json_int_t)requests->heads, "lists", (json_int_t)requests->lists,
                     "next_pages", (json_int_t)requests->next_pages, "refusal",
                     json_text(requests->refusal), "trouble", json_text(requests->trouble), "unmet",
                     requests->unmet, "items", items);
}

static const char *text_or_null(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

void requests_read(const json_t *event, struct requests *requests)
{
    const json_t *items = json_object_get(event, "items"), *each;
    requests_free(requests);
    *requests = (struct requests){true,
                                  json_get_integer(event, "total"),
                                  json_get_integer(event, "failed"),
                                  json_get_integer(event, "bytes"),
                                  json_get_integer(event, "gets"),
                                  json_get_integer(event, "ranges"),
                                  json_get_integer(event, "heads"),
                                  json_get_integer(event, "lists"),
                                  json_get_integer(event, "next_pages"),
                                  text_or_null(event, "refusal"),
                                  text_or_null(event, "trouble"),
                                  json_object_get(event, "unmet"),
                                  xcalloc(json_array_size(items) + 1, sizeof *requests->items),
                                  json_array_size(items)};
    size_t i;
    json_array_foreach (items, i, each)
        requests->items[i] = (struct request_entry){json_get_number(each, "at"),
                                                    json_get_string(each, "method"),
                                                    json_get_string(each, "path"),
                                                    text_or_null(each, "range"),
                                                    json_get_integer(each, "status"),
                                                    json_get_integer(each, "bytes"),
                                                    json_get_integer(each, "fault"),
                                                    json_get_integer(each, "retries"),
                                                    json_get_number(each, "last_retry_at"),
                                                    json_get_bool(each, "recovered"),
                                                    json_get_bool(each, "failed")};
}

void requests_free(struct requests *requests)
{
    free(requests->items);
    *requests = (struct requests){0};
}
