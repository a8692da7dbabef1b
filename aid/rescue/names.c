#include "aid/rescue/names.h"

#include "base/cleanup.h"
#include "base/text.h"
#include "aid/rescue/stock.h"
#include "aid/rescue/store.h"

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
    stock_unpin(object->name);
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
    stock_pin(name);
    if (starts_with(name, OPENMP_PREFIX)) {
        forget_stale_registrations();
        LIST_INSERT_HEAD(&registrations, object, registration);
    }
    if (tsearch(object, &objects, compare_names))
        return 0;
    forget(object);
    return ENOMEM;
}

/* Moves a name out of the table, if it is there. It is held here first, so that it is never lost.
 */
static int adopt(const char *name)
{
    int lent;
    uint32_t ticket = stock_find(name, &lent);
    if (!ticket)
        return 0;
    AUTO_CLOSE int fd = fcntl(lent, F_DUPFD_CLOEXEC, 0);
    int problem = fd < 0 ? ENFILE : create(name, &(struct ucred){.uid = geteuid()}, &fd);
    if (!problem && !stock_withdraw(name, ticket))
        forget(find(name));
    return problem;
}

static int serve(const struct request *request, const struct ucred *caller, int *offered,
                 int *found)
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
    *found = store_get(object->stored);
    return *found < 0 ? EIO : 0;
}

int names_serve(const struct request *request, const struct ucred *caller, int *offered, int *found)
{
    stock_pin(request->name);
    int problem = adopt(request->name);
    problem = problem ? problem : serve(request, caller, offered, found);
    stock_unpin(request->name);
    return problem;
}
