#include "loader/source/webdataset.h"

#include "loader/source/paths.h"
#include "loader/source/recognise.h"
#include "loader/source/text_file.h"

#include <string.h>

/* How likely a field is to be the sample's image. */
enum rank {
    NOT_AN_IMAGE,
    QUALIFIED_IMAGE, /* "seg.png" */
    PLAIN_IMAGE,     /* "png" */
    PHOTO,           /* "jpg" */
};

struct group {
    char key[PATH_MAX + 1]; /* after a colon, as it stands in the sample's ID */
    struct index_sample sample;
    enum rank rank;
    bool has_image, has_label;
    double label;
};

/* The dot before the field, or NULL for a member that belongs to no sample. */
static const char *find_field(const char *name)
{
    const char *slash = strrchr(name, '/'), *base = slash ? slash + 1 : name;
    size_t top = strcspn(name, "/");
    bool metadata =
        top >= 4 && strncmp(name, "__", 2) == 0 && strncmp(name + top - 2, "__", 2) == 0;
    return metadata || base[0] == '.' ? NULL : strchr(base, '.');
}

static enum rank rank_of(const char *field)
{
    static const char *const photos[] = {".jpg", ".jpeg", NULL};
    static const char *const others[] = {".img", ".image", ".gif", ".avif", ".heic", ".jxl", NULL};
    if (!is_image_name(field) && !path_has_suffix(field, others))
        return NOT_AN_IMAGE;
    return strchr(field + 1, '.')           ? QUALIFIED_IMAGE
           : path_has_suffix(field, photos) ? PHOTO
                                            : PLAIN_IMAGE;
}

static int read_label(struct tar *tar, const struct tar_member *member, struct group *group,
                      ll_error *err)
{
    char text[64] = "";
    if (member->size < sizeof text && tar_read(tar, text, member->size, member->offset, err) < 0)
        return -1;
    for (size_t end = strlen(text); end > 0 && strchr(" \t\r\n", text[end - 1]);)
        text[--end] = '\0';
    if (group->has_label)
        group->sample.flaw = FLAW_REPEATED_FIELD;
    else if (!text_to_number(text + strspn(text, " \t"), false, &group->label))
        group->sample.flaw = FLAW_BAD_LABEL;
    group->has_label = true;
    return 0;
}

static void take_image(const struct tar_member *member, enum rank rank, struct group *group)
{
    if (rank == group->rank && rank == PHOTO)
        group->sample.flaw = FLAW_REPEATED_FIELD;
    if (rank <= group->rank)
        return;
    group->rank = rank;
    group->has_image = member->is_regular;
    group->sample.offset = member->offset;
    group->sample.length =
        member->size > MAX_SAMPLE_BYTES ? MAX_SAMPLE_BYTES + 1 : (uint32_t)member->size;
}

/* Members with neither an image nor a label, such as a README.md, are no sample. */
static int finish_group(struct builder *builder, const struct group *group, ll_error *err)
{
    if (group->rank == NOT_AN_IMAGE && !group->has_label)
        return 0;
    struct index_sample sample = group->sample;
    sample.shard = builder_next_shard(builder);
    sample.label_count = group->has_label && sample.flaw == FLAW_NONE;
    if (sample.flaw == FLAW_NONE)
        sample.flaw = !group->has_image   ? FLAW_NO_IMAGE
                      : !group->has_label ? FLAW_NO_LABEL
                                          : FLAW_NONE;
    return builder_add_sample(builder, group->key, sample, &group->label, err);
}

int webdataset_index(struct builder *builder, struct tar *tar, ll_error *err)
{
    struct group group = {0};
    struct tar_member member;
    int found;
    while ((found = tar_next(tar, &member, err)) > 0) {
        const char *name = member.name + (strncmp(member.name, "./", 2) == 0 ? 2 : 0);
        const char *field = find_field(name);
        if (!field)
            continue;
        size_t length = (size_t)(field - name);
        if (strncmp(group.key + 1, name, length) != 0 || group.key[1 + length]) {
            if (finish_group(builder, &group, err) < 0)
                return -1;
            group = (struct group){.key = ":", .sample.offset = member.offset};
            memcpy(group.key + 1, name, length);
        }
        take_image(&member, rank_of(field), &group);
        if (strcasecmp(field, ".cls") == 0 && read_label(tar, &member, &group, err) < 0)
            return -1;
    }
    return found < 0 ? -1 : finish_group(builder, &group, err);
}
