#include "faults/serve/listing.h"

#include "base/numbers.h"
#include "base/units.h"
#include "faults/serve/keys.h"
#include "faults/serve/versions.h"
#include "faults/serve_link.h"

#include <inttypes.h>
#include <string.h>
#include <time.h>

enum {
    USUAL_MAX_KEYS = 1000
};

/* So that a token of the client's own making is told from ours. */
#define TOKEN_START "1."

struct listing {
    const char *prefix, *delimiter;
    bool is_encoded;
    struct strings keys, prefixes;
    char *last; /* of both; at first, where it goes on from */
    bool is_truncated;
};

static void listing_free(struct listing *listing)
{
    strings_free(&listing->keys);
    strings_free(&listing->prefixes);
    free(listing->last);
}

static const char *parameter(const struct request *request, const char *name)
{
    const char *value = request_parameter(request, name);
    return value ? value : "";
}

static void gather(const struct folder *folder, struct listing *listing, int64_t most)
{
    /* No name has a NUL in it, so this is the next that there could be. */
    AUTO_FREE char *from = xformat("%s%s", listing->last, *listing->last ? "\x01" : "");
    for (char *key; most > 0 && (key = keys_first(folder, listing->prefix, from));) {
        char *end =
            *listing->delimiter ? strstr(key + strlen(listing->prefix), listing->delimiter) : NULL;
        if (end)
            end[strlen(listing->delimiter)] = '\0';
        free(from);
        from = xformat("%s%s", key, end ? "\xff\xff\xff\xff" : "\x01");
        AUTO_FREE char *found = key;
        if (strcmp(found, listing->last) <= 0)
            continue;
        if ((listing->is_truncated =
                 (int64_t)(listing->keys.count + listing->prefixes.count) == most))
            return;
        strings_add(end ? &listing->prefixes : &listing->keys, found);
        free(listing->last);
        listing->last = take_pointer(&found);
    }
}

static void add_key(const struct listing *listing, const char *name, const char *key,
                    struct reply *reply)
{
    AUTO_FREE char *encoded = listing->is_encoded ? path_encode(key) : NULL;
    reply_add_element(reply, name, encoded ? encoded : key);
}

static void add_object(const struct folder *folder, const struct listing *listing, const char *key,
                       struct reply *reply)
{
    AUTO_ENTRY struct folder_entry entry = folder_find(folder, key);
    AUTO_FREE char *path = xformat("/" SERVE_BUCKET "/%s", key);
    AUTO_FREE char *first_tag = entry.kind == ENTRY_FILE ? entry_tag(&entry) : xstrdup("\"0-1\"");
    AUTO_FREE char *tag = versions_tag(path, first_tag);
    char modified[32];
    strftime(modified, sizeof modified, "%FT%T.000Z",
             gmtime_r(&entry.status.st_mtime, &(struct tm){0}));
    evbuffer_add_printf(reply->buffer, "<Contents>");
    add_key(listing, "Key", key, reply);
    reply_add_element(reply, "LastModified", modified);
    reply_add_element(reply, "ETag", tag);
    /* An empty object would not even be asked for, and one that is refused must be. */
    evbuffer_add_printf(reply->buffer,
                        "<Size>%jd</Size><StorageClass>STANDARD</StorageClass></Contents>",
                        entry.kind == ENTRY_FILE ? (intmax_t)entry.status.st_size : 1);
}

static void add_position(const struct listing *listing, const struct request *request,
                         bool is_second_version, struct reply *reply)
{
    if (!is_second_version) {
        add_key(listing, "Marker", parameter(request, "marker"), reply);
        if (listing->is_truncated)
            add_key(listing, "NextMarker", listing->last, reply);
        return;
    }
    evbuffer_add_printf(reply->buffer, "<KeyCount>%zu</KeyCount>",
                        listing->keys.count + listing->prefixes.count);
    if (*parameter(request, "start-after"))
        add_key(listing, "StartAfter", parameter(request, "start-after"), reply);
    if (*parameter(request, "continuation-token"))
        reply_add_element(reply, "ContinuationToken", parameter(request, "continuation-token"));
    AUTO_FREE char *place = evhttp_uriencode(listing->last, -1, 0);
    AUTO_FREE char *token = xformat(TOKEN_START "%s", place);
    if (listing->is_truncated)
        reply_add_element(reply, "NextContinuationToken", token);
}

void listing_of_bucket(const struct folder *folder, const struct request *request,
                       int64_t page_size, struct reply *reply)
{
    bool is_second_version = strcmp(parameter(request, "list-type"), "2") == 0;
    const char *token = is_second_version ? parameter(request, "continuation-token") : "";
    const char *asked = parameter(request, "max-keys");
    int64_t most = USUAL_MAX_KEYS;
    struct error err;
    if ((*asked && parse_integer(asked, 0, INT32_MAX, &most, &err) < 0) ||
        (*token && !starts_with(token, TOKEN_START))) {
        reply_set_error(reply, HTTP_BADREQUEST, "InvalidArgument",
                        "max-keys or the continuation token is not valid.");
        return;
    }
    CLEANUP(listing_free)
    struct listing listing = {
        .prefix = parameter(request, "prefix"),
        .delimiter = parameter(request, "delimiter"),
        .is_encoded = strcmp(parameter(request, "encoding-type"), "url") == 0,
        .last = *token ? evhttp_uridecode(token + strlen(TOKEN_START), 0, NULL)
                       : xstrdup(parameter(request, is_second_version ? "start-after" : "marker"))};
    gather(folder, &listing, lesser(most, page_size));

    evbuffer_add_printf(reply->buffer, S3_XML_START "<ListBucketResult" S3_NAMESPACE
                                                    "><Name>" SERVE_BUCKET "</Name>");
    add_key(&listing, "Prefix", listing.prefix, reply);
    add_position(&listing, request, is_second_version, reply);
    evbuffer_add_printf(reply->buffer, "<MaxKeys>%" PRId64 "</MaxKeys>", most);
    if (*listing.delimiter)
        add_key(&listing, "Delimiter", listing.delimiter, reply);
    if (listing.is_encoded)
        reply_add_element(reply, "EncodingType", "url");
    reply_add_element(reply, "IsTruncated", listing.is_truncated ? "true" : "false");
    for (size_t i = 0; i < listing.keys.count; i++)
        add_object(folder, &listing, listing.keys.items[i], reply);
    for (size_t i = 0; i < listing.prefixes.count; i++) {
        evbuffer_add_printf(reply->buffer, "<CommonPrefixes>");
        add_key(&listing, "Prefix", listing.prefixes.items[i], reply);
        evbuffer_add_printf(reply->buffer, "</CommonPrefixes>");
    }
    evbuffer_add_printf(reply->buffer, "</ListBucketResult>");
    reply_set_document(reply, "application/xml");
}

void listing_of_links(const struct folder *folder, const char *key, struct reply *reply)
{
    AUTO_FREE char *directory = xformat("%s%s", key, !*key || ends_with(key, "/") ? "" : "/");
    AUTO_FREE char *base = path_encode(directory);
    AUTO_STRINGS struct strings names = folder_list(folder, directory);
    evbuffer_add_printf(reply->buffer, "<!DOCTYPE html>\n<title>Index</title>\n");
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *link = path_encode(names.items[i]),
                       *name = evhttp_htmlescape(names.items[i]);
        evbuffer_add_printf(reply->buffer, "<a href=\"/" SERVE_BUCKET "/%s%s\">%s</a><br>\n", base,
                            link, name);
    }
    reply_set_document(reply, "text/html; charset=utf-8");
}
