/* What the device does when CUDA fails. */
#include "loader/device/tests/support.h"

#include "base/text.h"
#include "loader/device/pin_thread.h"

#include <semaphore.h>
#include <stdatomic.h>
#include <sys/mman.h>

enum {
    BATCHES = 9, /* enough to reuse a buffer */
    UNKNOWN_ERROR = 999,
    /* Exit statuses of one trial. */
    RECOVERED = 10,
    REPORTED = 11,
    NOT_REACHED = 12,
};

static struct {
    const char *refused; /* this function always fails */
    int number;          /* and so does this call, counted over all the others */
    cuda_status status;
} plan;

static atomic_int calls_seen;
static char failed_call[64];

static cuda_status follow_plan(const char *call)
{
    if (plan.refused && strcmp(call, plan.refused) == 0)
        return CUDA_NOT_SUPPORTED;
    if (strcmp(call, "cudaRuntimeGetVersion") == 0 || ++calls_seen != plan.number)
        return CUDA_OK;
    /* The point of the driver's launch has the runtime's name. */
    snprintf(failed_call, sizeof failed_call, "%s",
             strcmp(call, "cudaLaunchKernel") ? call : "cuLaunchKernel");
    return plan.status;
}

static bool frees_something(const char *call)
{
    return strstr(call, "Free") || strstr(call, "Destroy") || strstr(call, "Unload") ||
           strstr(call, "Unregister");
}

static void assert_first_cause(const ll_error *err)
{
    AUTO_FREE char *cause = xformat("%s failed with CUDA error %u ", failed_call, plan.status);
    assert_int_equal(err->code, LL_E_DEVICE);
    assert_contains(err->message, cause);
    if (cuda_is_sticky(plan.status))
        assert_contains(err->message, "This error is sticky");
}

/* rig_run asserts that no batch is wrong or late. */
static void one_trial(void)
{
    mock_agent_start(follow_plan);
    struct rig rig = rig_default();
    bool failed = rig_open(&rig) < 0 || rig_run(&rig, BATCHES) < 0;
    if (failed)
        assert_first_cause(&rig.err);
    if (failed && rig.device) {
        struct device_batch *batch;
        rig.err = (ll_error){0};
        assert_int_equal(device_take(rig.device, 0, &batch, &rig.err), -1);
        assert_first_cause(&rig.err);
    }
    if (!rig_close(&rig))
        assert_string_equal(failed_call, "cudaHostUnregister");
    if (frees_something(failed_call))
        unsetenv("LOADERLAB_CUDA_STRICT");
    exit(failed ? REPORTED : *failed_call ? RECOVERED : NOT_REACHED);
}

static void fail_each_call(const char *refused, cuda_status status)
{
    plan.refused = refused;
    plan.status = status;
    int recovered = 0, reported = 0;
    for (plan.number = 1;; plan.number++) {
        int result = in_child(one_trial);
        if (result == NOT_REACHED)
            break;
        if (result != RECOVERED && result != REPORTED)
            fail_msg("error %u in call %d gave status %d", status, plan.number, result);
        *(result == RECOVERED ? &recovered : &reported) += 1;
    }
    print_message("error %u: %d calls recovered, %d reported\n", status, recovered, reported);
    assert_true(recovered > 0 && reported > 3 * BATCHES);
}

static void each_call_fails_in_turn(void **state)
{
    (void)state;
    fail_each_call(NULL, UNKNOWN_ERROR);
    fail_each_call(NULL, CUDA_ILLEGAL_ADDRESS);
}

static void each_call_fails_in_turn_with_staging(void **state)
{
    (void)state;
    fail_each_call("cudaHostRegister", UNKNOWN_ERROR);
    fail_each_call("cudaHostRegister", CUDA_ILLEGAL_ADDRESS);
}

static sem_t all_submitted;

static cuda_status hold_first_buffer(const char *call)
{
    static int allocations;
    /* The first allocation is the kernel's input, and the second the first batch's. */
    if (strcmp(call, "cudaMalloc") == 0 && ++allocations == 2)
        sem_wait(&all_submitted);
    return follow_plan(call);
}

/* The pin thread gets a full ring at once, so it must reuse a staging buffer before any wait. */
CUDA_TEST(a_refused_registration_goes_through_staging)
{
    plan = (typeof(plan)){.refused = "cudaHostRegister"};
    sem_init(&all_submitted, 0, 0);
    mock_agent_start(hold_first_buffer);
    struct rig rig = rig_default();
    assert_int_equal(rig_open(&rig), 0);
    const char *notice = device_next_notice(rig.device);
    assert_contains(notice, "cudaHostRegister failed with CUDA error 801");
    assert_contains(notice, "staging buffer");
    assert_null(device_next_notice(rig.device));
    for (size_t number = 0; number < RIG_SLOTS; number++)
        assert_int_equal(rig_submit(&rig), 0);
    sem_post(&all_submitted);
    for (size_t number = 0; number < RIG_SLOTS; number++) {
        struct device_batch *batch = rig_take(&rig, number);
        assert_int_equal(rig_verify(&rig, number, batch), 0);
        device_batch_release(batch);
    }
    assert_true(rig_close(&rig));
}

CUDA_TEST(a_kernel_that_will_not_load_is_replaced_by_the_cpu)
{
    plan = (typeof(plan)){.refused = "cuModuleLoadData"};
    mock_agent_start(follow_plan);
    struct rig rig = rig_default();
    assert_int_equal(rig_open(&rig), 0);
    const char *notice = device_next_notice(rig.device);
    assert_contains(notice, "normalises on the CPU");
    assert_int_equal(rig_run(&rig, BATCHES), 0);
    assert_true(rig_close(&rig));
}

static const char *hanging_call;

static cuda_status hang(const char *call)
{
    while (strcmp(call, hanging_call) == 0)
        pause();
    return CUDA_OK;
}

/* A call that never returns leaks what it holds, which a strict stand-in would fail. */
static void hang_in(const char *call)
{
    unsetenv("LOADERLAB_CUDA_STRICT");
    hanging_call = call;
    mock_agent_start(hang);
}

CUDA_TEST(a_stuck_call_becomes_an_error)
{
    hang_in("cudaMemcpyAsync");
    struct rig rig = rig_default();
    assert_int_equal(rig_open(&rig), 0);
    /* Only now, or a busy machine could run out of patience while the device opens. */
    rig.device->gpu.config.patience = 100 * MILLISECOND;
    assert_int_equal(rig_run(&rig, 1), -1);
    assert_contains(rig.err.message, "a CUDA call has not returned for 0.1 s");
    assert_false(rig_close(&rig));
}

CUDA_TEST(a_call_that_is_stuck_in_opening_keeps_the_ring)
{
    hang_in("cudaHostRegister");
    struct rig rig = rig_default();
    rig.config.patience = 100 * MILLISECOND;
    assert_int_equal(rig_open(&rig), -1);
    assert_false(rig.ring_is_free);
}

static sem_t copy_began, job_resumed;

static cuda_status hold_first_copy(const char *call)
{
    static bool has_held;
    if (strcmp(call, "cudaMemcpyAsync") == 0 && !has_held) {
        has_held = true;
        sem_post(&copy_began);
        sem_wait(&job_resumed);
    }
    return CUDA_OK;
}

CUDA_TEST(a_job_that_was_suspended_in_a_call_goes_on)
{
    sem_init(&copy_began, 0, 0);
    sem_init(&job_resumed, 0, 0);
    mock_agent_start(hold_first_copy);
    struct rig rig = rig_default();
    assert_int_equal(rig_open(&rig), 0);
    assert_int_equal(rig_submit(&rig), 0);
    sem_wait(&copy_began);
    pthread_mutex_lock(&rig.device->lock);
    rig.device->busy_since -= 2 * rig.config.patience;
    rig.device->watched_at -= 2 * rig.config.patience;
    pthread_mutex_unlock(&rig.device->lock);
    struct device_batch *batch;
    assert_int_equal(device_take(rig.device, MILLISECOND, &batch, &rig.err), 0);
    sem_post(&job_resumed);
    assert_non_null(batch = rig_take(&rig, 0));
    assert_int_equal(rig_verify(&rig, 0, batch), 0);
    device_batch_release(batch);
    assert_true(rig_close(&rig));
}

static struct rig stalled;
static atomic_int queries;
static atomic_bool patience_is_over;

static cuda_status stall_consumer(const char *call)
{
    if (strcmp(call, "cudaEventQuery") != 0)
        return CUDA_OK;
    /* The pin thread waits for this answer, so its state holds still. */
    if (patience_is_over)
        stalled.device->gpu.waiting_since -= RIG_PATIENCE_S * SECOND;
    queries++;
    return CUDA_NOT_READY;
}

CUDA_TEST(a_consumers_stream_that_stands_still_is_waited_for_and_then_passed_by)
{
    mock_agent_start(stall_consumer);
    stalled = rig_default();
    assert_int_equal(rig_open(&stalled), 0);
    size_t buffers = RIG_SLOTS + 2;
    for (size_t number = 0; number < buffers; number++)
        assert_int_equal(rig_run(&stalled, 1), 0);
    assert_int_equal(rig_submit(&stalled), 0);
    struct device_batch *batch;
    while (queries < 3)
        assert_int_equal(device_take(stalled.device, MILLISECOND, &batch, &stalled.err), 0);
    patience_is_over = true;
    batch = rig_take(&stalled, buffers);
    assert_int_equal(rig_verify(&stalled, buffers, batch), 0);
    device_batch_release(batch);
    assert_true(rig_close(&stalled));
}

static struct rig inherited;
static struct device_batch *inherited_batch;

static void use_inherited_device(void)
{
    struct device_batch *batch;
    assert_int_equal(device_take(inherited.device, SECOND, &batch, &inherited.err), -1);
    assert_contains(inherited.err.message, "forked");
    assert_int_equal(rig_verify(&inherited, 0, inherited_batch), -1);
    device_batch_release(inherited_batch);
    assert_true(device_close(inherited.device));
}

CUDA_TEST(a_forked_child_leaves_the_device_to_its_parent)
{
    inherited = rig_default();
    assert_int_equal(rig_open(&inherited), 0);
    assert_int_equal(rig_submit(&inherited), 0);
    inherited_batch = rig_take(&inherited, 0);
    assert_int_equal(in_child(use_inherited_device), 0);
    assert_int_equal(rig_verify(&inherited, 0, inherited_batch), 0);
    device_batch_release(inherited_batch);
    assert_true(rig_close(&inherited));
}

static cuda_status hide_ring_from_children(const char *call)
{
    if (strcmp(call, "cudaHostRegister") == 0)
        madvise(inherited.config.ring, inherited.config.ring_bytes, MADV_DONTFORK);
    return CUDA_OK;
}

static void find_inherited_ring(void)
{
    assert_return_code(msync(inherited.config.ring, inherited.config.ring_bytes, MS_ASYNC), errno);
}

CUDA_TEST(a_worker_that_is_forked_later_still_has_the_registered_ring)
{
    mock_agent_start(hide_ring_from_children);
    inherited = rig_default();
    assert_int_equal(rig_open(&inherited), 0);
    assert_int_equal(in_child(find_inherited_ring), 0);
    assert_true(rig_close(&inherited));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_call_fails_in_turn),
        cmocka_unit_test(each_call_fails_in_turn_with_staging),
        cmocka_unit_test(a_refused_registration_goes_through_staging),
        cmocka_unit_test(a_kernel_that_will_not_load_is_replaced_by_the_cpu),
        cmocka_unit_test(a_stuck_call_becomes_an_error),
        cmocka_unit_test(a_call_that_is_stuck_in_opening_keeps_the_ring),
        cmocka_unit_test(a_job_that_was_suspended_in_a_call_goes_on),
        cmocka_unit_test(a_consumers_stream_that_stands_still_is_waited_for_and_then_passed_by),
        cmocka_unit_test(a_forked_child_leaves_the_device_to_its_parent),
        cmocka_unit_test(a_worker_that_is_forked_later_still_has_the_registered_ring),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
