#include "faults/serve/object.h"

#include "base/numbers.h"

#include <ctype.h>
#include <curl/curl.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>

/* S3 takes a tag without its quotes too. */
static bool lists_tag(const char *list, const char *tag)
{
    AUTO_FREE char *copy = xstrdup(list);
    for (char *rest = copy, *each; (each = strsep(&rest, ", \""));) {
        if (strcmp(each, "*") == 0 ||
            (strlen(each) == strlen(tag) - 2 && starts_with(tag + 1, each)))
            return true;
    }
    return false;
}

/* -1 if there is none, or it is no date. */
static time_t date_in(const struct request *request, const char *header)
{
    const char *text = request_header(request, header);
    return text ? curl_getdate(text, NULL) : -1;
}

static int status_by_conditions(const struct request *request, const char *tag, time_t modified)
{
    const char *match = request_header(request, "If-Match");
    const char *none_match = request_header(request, "If-None-Match");
    time_t unmodified_since = date_in(request, "If-Unmodified-Since");
    time_t modified_since = date_in(request, "If-Modified-Since");
    if (match ? !lists_tag(match, tag) : unmodified_since >= 0 && modified > unmodified_since)
        return 412;
    if (none_match ? lists_tag(none_match, tag) : modified_since >= 0 && modified <= modified_since)
        return HTTP_NOTMODIFIED;
    return HTTP_OK;
}

/* -1 if there are no digits. Too many give INT64_MAX. */
static int64_t read_number(const char **text)
{
    return isdigit((unsigned char)**text) ? strtoll(*text, (char **)text, 10) : -1;
}

/* Returns the status. As by S3, a header that is malformed or has several ranges is ignored. */
static int take_range(const char *header, int64_t size, struct reply *reply)
{
    if (strncasecmp(header, "bytes=", strlen("bytes=")) != 0)
        return HTTP_OK;
    const char *text = header + strlen("bytes=");
    int64_t first = read_number(&text);
    if (*text++ != '-')
        return HTTP_OK;
    int64_t last = read_number(&text);
    if (*text || (first < 0 && last < 0) || (last >= 0 && last < first))
        return HTTP_OK;
    if (first < 0 ? last == 0 : first >= size)
        return 416;
    if (size == 0)
        return HTTP_OK;
    reply->offset = first < 0 ? greater(size - last, 0) : first;
    last = first < 0 || last < 0 ? size - 1 : lesser(last, size - 1);
    reply->length = last - reply->offset + 1;
    reply->is_partial = reply->length < size;
    reply_set_header(reply, "Content-Range", "bytes %" PRId64 "-%" PRId64 "/%" PRId64,
                     reply->offset, last, size);
    return 206;
}

static void open_body(const struct folder_entry *entry, struct reply *reply)
{
    if ((reply->fd = open(entry->contents, O_RDONLY | O_NOFOLLOW | O_CLOEXEC)) >= 0)
        return;
    if (errno == EACCES) {
        reply_refuse(reply, 403, NULL, "This user may not read the file.");
    } else {
        reply->trouble = xformat("cannot open %s: %s", entry->original, strerror(errno));
        reply_set_error(reply, HTTP_INTERNAL, NULL, NULL);
    }
}

/* A range of a damaged file may be as it is in the original, as are the columns that are read. */
static bool misses_damage(const struct folder_entry *entry, const struct reply *reply)
{
    if (!reply->is_partial || strcmp(entry->contents, entry->original) == 0)
        return false;
    static char ours[1 << 16], theirs[1 << 16];
    AUTO_CLOSE int original = open(entry->original, O_RDONLY | O_CLOEXEC);
    bool is_same = lseek(original, 0, SEEK_END) == entry->status.st_size;
    for (int64_t at = reply->offset, end = at + reply->length, size; is_same && at < end;
         at += size) {
        size = lesser(end - at, sizeof ours);
        is_same = pread(reply->fd, ours, (size_t)size, at) == size &&
                  pread(original, theirs, (size_t)size, at) == size &&
                  memcmp(ours, theirs, (size_t)size) == 0;
    }
    return is_same;
}

void object_reply(const struct folder_entry *entry, const struct request *request,
                  struct reply *reply)
{
    AUTO_FREE char *tag = entry_tag(entry);
    int64_t size = reply->length = entry->status.st_size;
    const char *range = request_header(request, "Range"),
               *if_range = request_header(request, "If-Range");
    reply->status = status_by_conditions(request, tag, entry->status.st_mtime);
    if (reply->status == HTTP_OK && range &&
        (!if_range || strcmp(if_range, tag) == 0 ||
         date_in(request, "If-Range") == entry->status.st_mtime))
        reply->status = take_range(range, size, reply);
    if (reply->status >= HTTP_BADREQUEST) {
        reply_set_error(reply, reply->status, NULL, NULL);
        if (reply->status == 416)
            reply_set_header(reply, "Content-Range", "bytes */%" PRId64, size);
        return;
    }
    reply_set_header(reply, "ETag", "%s", tag);
    reply_set_header(reply, "Last-Modified", "%s", http_date(entry->status.st_mtime).text);
    if (reply->status == HTTP_NOTMODIFIED) {
        reply->length = -1;
        return;
    }
    reply_set_header(reply, "Accept-Ranges", "bytes");
    reply_set_header(reply, "Content-Type", "application/octet-stream");
    if (request->is_head)
        return;
    open_body(entry, reply);
    if (!misses_damage(entry, reply))
        reply->access = ACCESS_SERVED;
}
