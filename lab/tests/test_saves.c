#include "base/tests/unit.h"
#include "lab/evidence/saves.h"

static void a_name_tells_a_checkpoint_from_a_log(void **state)
{
    (void)state;
    static const struct {
        const char *path;
        enum save_kind kind;
    } cases[] = {
        {"/run/last.pt", SAVE_CHECKPOINT},
        {"/run/optimizer_states.pkl", SAVE_CHECKPOINT},
        {"/run/logistic.pth", SAVE_CHECKPOINT},
        {"/logs/epoch=1-val_loss=0.3.ckpt", SAVE_CHECKPOINT},
        {"/run/checkpoint-500/pytorch_model.bin", SAVE_CHECKPOINT},
        {"/run/best.pt", SAVE_UNKNOWN},
        {"/state/of/run/last.json", SAVE_UNKNOWN},
        {"/run/checkpoints/History.json", SAVE_LOG},
        {"/run/train_losses.pt", SAVE_LOG},
        {"/run/events.out.tfevents.17.host", SAVE_LOG},
        {"/run/out.csv", SAVE_LOG},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        if (save_kind_of(cases[i].path) != cases[i].kind)
            fail_msg("%s", cases[i].path);
    }
}

static void namesakes_differ_only_in_numbers(void **state)
{
    (void)state;
    assert_true(saves_are_namesakes("/run/step-90/model.pt", "/run/step-100/model.pt"));
    assert_false(saves_are_namesakes("/run/step-90/model.pt", "/run/step-90/loader.pt"));
    assert_false(saves_are_namesakes("/run/last.pt", "/run/last.pt.old"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_name_tells_a_checkpoint_from_a_log),
        cmocka_unit_test(namesakes_differ_only_in_numbers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
