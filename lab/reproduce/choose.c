#include "lab/reproduce/choose.h"

#include "base/names.h"

static void add(struct choice *choice, const struct variant *variant)
{
    choice->variants =
        xrealloc(choice->variants, choice->count + 1, sizeof(const struct variant *));
    choice->variants[choice->count++] = variant;
}

static int add_cause(struct choice *choice, const struct cause *cause, const char *with,
                     struct error *err)
{
    if (with && strcmp(with, EVERY_VARIANT) == 0) {
        for (size_t i = 0; i < cause->variant_count; i++)
            add(choice, &cause->variants[i]);
        return 0;
    }
    const struct variant *variant = with ? cause_find_variant(cause, with, err) : cause->variants;
    if (variant)
        add(choice, variant);
    return variant ? 0 : -1;
}

int choice_make(const struct catalog *catalog, const struct strings *causes, const char *with,
                struct choice *choice, struct error *err)
{
    AUTO_STRINGS struct strings frameworks = {0};
    catalog_variant_names(catalog, &frameworks);
    strings_add(&frameworks, EVERY_VARIANT);
    if (with && !strings_contain(&frameworks, with))
        return names_refuse(&frameworks, with, "a framework that has reproducers", err);
    for (size_t i = 0; i < causes->count; i++) {
        const struct cause *cause = catalog_find(catalog, causes->items[i], err);
        if (!cause || add_cause(choice, cause, with, err) < 0)
            return -1;
    }
    for (size_t i = 0; causes->count == 0 && i < catalog->count; i++)
        add_cause(choice, &catalog->causes[i], with, err);
    return choice->count > 0 ? 0 : error_set(err, ERROR_INPUT, "there is no reproducer");
}

void choice_free(struct choice *choice)
{
    free(choice->variants);
    *choice = (struct choice){0};
}
