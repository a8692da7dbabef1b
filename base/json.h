/* Conveniences over jansson. Header only, so that base/ itself links nothing. */
#pragma once

#include "base/strings.h"

#include <jansson.h>
#include <stdint.h>
#include <string.h>

#define AUTO_JSON CLEANUP(cleanup_json)

static inline void cleanup_json(json_t **value)
{
    json_decref(*value);
}

/* A JSON string of any bytes, made printable: jansson refuses invalid UTF-8. NULL gives null. */
static inline json_t *json_text(const char *bytes)
{
    if (!bytes)
        return json_null();
    AUTO_TEXT struct text text = {0};
    text_add_printable(&text, bytes, strlen(bytes), true);
    return json_string(text_get(&text));
}

static inline json_t *json_texts(const struct strings *list)
{
    json_t *array = json_array();
    for (size_t i = 0; i < list->count; i++)
        json_array_append_new(array, json_text(list->items[i]));
    return array;
}

/* Members that are missing, or of another type, read as "", 0 and false. */
static inline const char *json_get_string(const json_t *object, const char *key)
{
    const char *string = json_string_value(json_object_get(object, key));
    return string ? string : "";
}

static inline int64_t json_get_integer(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

static inline double json_get_number(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

static inline bool json_get_bool(const json_t *object, const char *key)
{
    return json_is_true(json_object_get(object, key));
}
