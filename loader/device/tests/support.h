/* A ring of known pixels in front of a device, and a mock of the agent. */
#pragma once

#include "base/tests/unit.h"

#include "base/clock.h"
#include "loader/device/device.h"
#include "loader/device/runtime.h"

enum {
    RIG_SLOTS = 4,
    RIG_BATCH = 3,
    RIG_LABEL_BYTES = 8,
    RIG_PATIENCE_S = 60,
};

/* Makes this process behave as a build without nvcc. */
extern bool without_kernel;

/* Runs `body` in a new process, since CUDA's state cannot be reset, and returns its exit status.
 * A failed assertion, a hang, and on the stand-in a mistake or a leak, fail the test. */
int in_child(void (*body)(void));

/* A cmocka test whose body runs in a new process. */
#define CUDA_TEST(name)                             \
    static void name##_body(void);                  \
    static void name(void **state)                  \
    {                                               \
        (void)state;                                \
        assert_int_equal(in_child(name##_body), 0); \
    }                                               \
    static void name##_body(void)

struct rig {
    struct device_config config;
    struct device *device;
    size_t submitted;
    bool ring_is_free; /* after an open that failed */
    ll_error err;
};

/* Float32 NCHW, with no device yet. Change `config` before rig_open. */
struct rig rig_default(void);
int rig_open(struct rig *rig);
/* Fills the next slot with the next batch's pixels. Batches differ in size. */
int rig_submit(struct rig *rig);
/* NULL on error. Scribbles on the slot, as a worker would. */
struct device_batch *rig_take(struct rig *rig, size_t number);
size_t rig_batch_bytes(const struct rig *rig, size_t number);
/* Asserts that these are the bytes that the CPU path gives for batch `number`. */
void rig_assert_samples(const struct rig *rig, size_t number, const void *samples);
/* Reads the batch back, and asserts the same. -1 if it cannot be read. */
int rig_verify(struct rig *rig, size_t number, struct device_batch *batch);
/* Moves and verifies batches with the ring kept full. -1 at the first error. */
int rig_run(struct rig *rig, size_t batches);
bool rig_close(struct rig *rig);

/* The runtime, as the consumer's own code would call it. */
const struct cuda_calls *consumer_cuda(void);

/* Answers each `call NAME` of the stand-in with what `decide` returns. */
void mock_agent_start(cuda_status (*decide)(const char *call));
