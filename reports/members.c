#include "reports/members.h"

#include <math.h>

/* How a list of any struct lies in memory. */
struct __attribute__((may_alias)) list {
    char *items;
    size_t count;
};

void members_init(const struct member *table, void *object)
{
    for (const struct member *member = table; member->name; member++) {
        void *value = (char *)object + member->offset;
        if (member->kind == MEMBER_TEXT)
            *(char **)value = xstrdup("");
        else if (member->kind == MEMBER_COUNT_OR_NULL)
            *(int64_t *)value = -1;
        else if (member->kind == MEMBER_REAL_OR_NULL)
            *(double *)value = NAN;
        else if (member->kind == MEMBER_NAME_OR_NULL)
            *(int *)value = -1;
        else if (member->members && member->kind != MEMBER_LIST)
            members_init(member->members, value);
    }
}

static void free_list(const struct member *member, struct list *list)
{
    for (size_t i = 0; i < list->count; i++)
        members_free(member->members, list->items + i * member->item_size);
    free(list->items);
}

void members_free(const struct member *table, void *object)
{
    for (const struct member *member = table; member->name; member++) {
        void *value = (char *)object + member->offset;
        if (member->kind == MEMBER_TEXT || member->kind == MEMBER_TEXT_OR_NULL)
            free(*(char **)value);
        else if (member->kind == MEMBER_TEXTS)
            strings_free(value);
        else if (member->kind == MEMBER_JSON_OBJECT || member->kind == MEMBER_JSON_ARRAY)
            json_decref(*(json_t **)value);
        else if (member->kind == MEMBER_LIST)
            free_list(member, value);
        else if (member->members)
            members_free(member->members, value);
    }
}

static bool may_be_null(enum member_kind kind)
{
    return kind == MEMBER_TEXT_OR_NULL || kind == MEMBER_FLAG_OR_NULL ||
           kind == MEMBER_COUNT_OR_NULL || kind == MEMBER_REAL_OR_NULL ||
           kind == MEMBER_NAME_OR_NULL || kind == MEMBER_PART_OR_NULL;
}

static int read_name(const struct member *member, const json_t *json)
{
    return json_is_string(json) ? index_of(member->names, json_string_value(json)) : -1;
}

/* Each of these readers returns whether the JSON is of the member's kind. */
static bool read_texts(struct strings *texts, const json_t *json)
{
    for (size_t i = 0; json_is_string(json_array_get(json, i)); i++)
        strings_add(texts, json_string_value(json_array_get(json, i)));
    return json_is_array(json) && texts->count == json_array_size(json);
}

static bool read_names(const struct member *member, unsigned *bits, const json_t *json)
{
    for (size_t i = 0; i < json_array_size(json); i++) {
        int index = read_name(member, json_array_get(json, i));
        if (index < 0)
            return false;
        *bits |= 1U << index;
    }
    return json_is_array(json);
}

static bool read_list(const struct member *member, struct list *list, const json_t *json,
                      char **inner)
{
    list->items = xcalloc(json_array_size(json) + 1, member->item_size);
    while (list->count < json_array_size(json)) {
        const json_t *element = json_array_get(json, list->count);
        void *item = list->items + list->count++ * member->item_size;
        members_init(member->members, item);
        if ((*inner = members_read(member->members, item, element)))
            return false;
    }
    return json_is_array(json);
}

/* `inner` gets the path of what is not valid within the value, if it has members. */
static bool read_value(const struct member *member, void *value, const json_t *json, char **inner)
{
    switch (member->kind) {
    case MEMBER_TEXT:
    case MEMBER_TEXT_OR_NULL:
        free(*(char **)value);
        *(char **)value = json_is_string(json) ? xstrdup(json_string_value(json)) : NULL;
        return json_is_string(json);
    case MEMBER_TEXTS:
        return read_texts(value, json);
    case MEMBER_FLAG:
        *(bool *)value = json_is_true(json);
        return json_is_boolean(json);
    case MEMBER_FLAG_OR_NULL:
        *(int *)value = 1 + json_is_true(json);
        return json_is_boolean(json);
    case MEMBER_COUNT:
    case MEMBER_COUNT_OR_NULL:
        *(int64_t *)value = json_integer_value(json);
        return json_is_integer(json);
    case MEMBER_REAL:
    case MEMBER_REAL_OR_NULL:
        *(double *)value = json_number_value(json);
        return json_is_number(json);
    case MEMBER_NAME:
    case MEMBER_NAME_OR_NULL:
        return (*(int *)value = read_name(member, json)) >= 0;
    case MEMBER_NAMES:
        return read_names(member, value, json);
    case MEMBER_JSON_OBJECT:
    case MEMBER_JSON_ARRAY:
        *(json_t **)value = json_incref((json_t *)json);
        return member->kind == MEMBER_JSON_ARRAY ? json_is_array(json) : json_is_object(json);
    case MEMBER_LIST:
        return read_list(member, value, json, inner);
    case MEMBER_PART:
    case MEMBER_PART_OR_NULL:
        *(bool *)value = json_object_size(json) > 0;
        break;
    case MEMBER_STRUCT:
        break;
    }
    return json_is_object(json) && !(*inner = members_read(member->members, value, json));
}

char *members_read(const struct member *table, void *object, const json_t *json)
{
    for (const struct member *member = table; member->name; member++) {
        const json_t *given = json_object_get(json, member->name);
        if (given ? json_is_null(given) && may_be_null(member->kind) : member->presence != REQUIRED)
            continue;
        AUTO_FREE char *inner = NULL;
        if (!read_value(member, (char *)object + member->offset, given, &inner))
            return xformat("%s%s%s", member->name, inner ? "." : "", inner ? inner : "");
    }
    return NULL;
}

/* Text that was stored stays as it was; other text may be any bytes, and is made printable. */
static json_t *write_text(const char *text, const json_t *stored)
{
    bool unchanged = text && json_is_string(stored) && strcmp(text, json_string_value(stored)) == 0;
    return unchanged ? json_string(text) : json_text(text);
}

static json_t *write_texts(const struct strings *texts, const json_t *stored)
{
    json_t *array = json_array();
    for (size_t i = 0; i < texts->count; i++)
        json_array_append_new(array, write_text(texts->items[i], json_array_get(stored, i)));
    return array;
}

static json_t *write_names(const struct member *member, unsigned bits)
{
    json_t *array = json_array();
    for (unsigned i = 0; member->names[i]; i++) {
        if (bits & 1U << i)
            json_array_insert_new(array, 0, json_string(member->names[i]));
    }
    return array;
}

static json_t *write_list(const struct member *member, const struct list *list,
                          const json_t *stored)
{
    json_t *array = json_array();
    for (size_t i = 0; i < list->count; i++)
        json_array_append_new(array,
                              members_write(member->members, list->items + i * member->item_size,
                                            json_array_get(stored, i)));
    return array;
}

static json_t *write_value(const struct member *member, const void *value, const json_t *stored)
{
    switch (member->kind) {
    case MEMBER_TEXT:
    case MEMBER_TEXT_OR_NULL:
        return write_text(*(char *const *)value, stored);
    case MEMBER_TEXTS:
        return write_texts(value, stored);
    case MEMBER_FLAG:
        return json_boolean(*(const bool *)value);
    case MEMBER_FLAG_OR_NULL:
        return *(const int *)value ? json_boolean(*(const int *)value - 1) : json_null();
    case MEMBER_COUNT_OR_NULL:
        return *(const int64_t *)value < 0 ? json_null() : json_integer(*(const int64_t *)value);
    case MEMBER_COUNT:
        return json_integer(*(const int64_t *)value);
    case MEMBER_REAL:
        return json_real(isfinite(*(const double *)value) ? *(const double *)value : 0);
    case MEMBER_REAL_OR_NULL:
        return isfinite(*(const double *)value) ? json_real(*(const double *)value) : json_null();
    case MEMBER_NAME:
    case MEMBER_NAME_OR_NULL:
        return json_text(*(const int *)value < 0 ? NULL : member->names[*(const int *)value]);
    case MEMBER_NAMES:
        return write_names(member, *(const unsigned *)value);
    case MEMBER_JSON_OBJECT:
        return *(json_t *const *)value ? json_deep_copy(*(json_t *const *)value) : json_object();
    case MEMBER_JSON_ARRAY:
        return *(json_t *const *)value ? json_deep_copy(*(json_t *const *)value) : json_array();
    case MEMBER_LIST:
        return write_list(member, value, stored);
    case MEMBER_PART:
    case MEMBER_PART_OR_NULL:
        if (!*(const bool *)value)
            return member->kind == MEMBER_PART ? json_object() : json_null();
        break;
    case MEMBER_STRUCT:
        break;
    }
    return members_write(member->members, value, stored);
}

static bool is_empty(const struct member *member, const json_t *json)
{
    if (may_be_null(member->kind))
        return json_is_null(json);
    if (member->kind == MEMBER_NAME)
        return strcmp(json_string_value(json), member->names[0]) == 0;
    return !json_is_true(json) && json_number_value(json) == 0 && !json_string_length(json) &&
           !json_array_size(json) && !json_object_size(json);
}

json_t *members_write(const struct member *table, const void *object, const json_t *stored)
{
    json_t *json = json_is_object(stored) ? json_copy((json_t *)stored) : json_object();
    for (const struct member *member = table; member->name; member++) {
        const json_t *before = json_object_get(stored, member->name);
        AUTO_JSON json_t *value =
            write_value(member, (const char *)object + member->offset, before);
        bool always = member->presence == REQUIRED || (member->presence == USUAL && !stored);
        if (always || !is_empty(member, value) || (before && json_equal(before, value)))
            json_object_set(json, member->name, value);
        else
            json_object_del(json, member->name);
    }
    /* The result shares nothing, since its owner may change it. */
    const char *name;
    json_t *value;
    json_object_foreach (json, name, value) {
        if (value == json_object_get(stored, name))
            json_object_set_new(json, name, json_deep_copy(value));
    }
    return json;
}
