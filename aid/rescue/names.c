#include "aid/rescue/names.h"

#include "aid/rescue/backing.h"
#include "aid/rescue/store.h"
#include "base/cleanup.h"
#include "base/text.h"

#include <fcntl.h>
#include <search.h>
#include <signal.h>
#include <string.h>
#include <sys/queue.h>

struct object {
    char *name;
    struct ucred creator;
    struct stored stored;
    LIST_ENTRY(object) registration;
};

static void *objects;
static LIST_HEAD(, object) registrations;

static int compare_names(const void *left, const void *right)
{
    return strcmp(((const struct object *)left)->name, ((const struct object *)right)->name);
}

static struct object *find(const char *name)
{
    struct object **node = tfind(&(struct object){.name = (char *)name}, &objects, compare_names);
    return node ? *node : NULL;
}

static void forget(struct object *object)
{
    tdelete(object, &objects, compare_names);
    if (starts_with(object->name, OPENMP_PREFIX))
        LIST_REMOVE(object, registration);
    store_drop(object->stored);
    free(object->name);
    free(object);
}

/* Python's workers end without their exit handlers, so each epoch would leave more of these. */
static void forget_stale_registrations(void)
{
    for (struct object *object = LIST_FIRST(&registrations), *next; object; object = next) {
        next = LIST_NEXT(object, registration);
        if (kill(object->creator.pid, 0) < 0 && errno == ESRCH)
            forget(object);
    }
}

static int create(const char *name, const struct ucred *caller, int *offered)
{
    struct stored stored;
    if (*offered < 0)
        return EINVAL;
    if (!store_put(offered, &stored))
        return ENFILE;
    struct object *object = xcalloc(1, sizeof *object);
    *object = (struct object){.name = xstrdup(name), .creator = *caller, .stored = stored};
    if (starts_with(name, OPENMP_PREFIX)) {
        forget_stale_registrations();
        LIST_INSERT_HEAD(&registrations, object, registration);
    }
    if (tsearch(object, &objects, compare_names))
        return 0;
    forget(object);
    return ENOMEM;
}

int names_serve(const struct request *request, const struct ucred *caller, int *offered, int *found)
{
    int operation = request->operation;
    struct object *object = find(request->name);
    if (!object)
        return operation == OPERATION_CREATE || operation == OPERATION_OPEN_OR_CREATE
                   ? create(request->name, caller, offered)
                   : ENOENT;
    if (operation == OPERATION_CREATE)
        return EEXIST;
    if (caller->uid != object->creator.uid && caller->uid != 0)
        return EACCES;
    if (operation == OPERATION_UNLINK) {
        forget(object);
        return 0;
    }
    AUTO_CLOSE int held = store_get(object->stored);
    if (held < 0)
        return EIO;
    *found = backing_reopen(held, request->flags);
    return *found < 0 ? errno : 0;
}
