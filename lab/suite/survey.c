#include "lab/suite/survey.h"

#include "base/machine.h"
#include "lab/run/pool.h"

struct survey {
    const struct question *questions;
    size_t *starts; /* of each run of bats, and the end of the last */
};

static int ask_one_file(void *context, size_t index, struct error *err)
{
    const struct survey *survey = context;
    const struct question *questions = survey->questions + survey->starts[index];
    size_t count = survey->starts[index + 1] - survey->starts[index];
    AUTO_FREE const struct scenario **scenarios = xcalloc(count, sizeof(void *));
    AUTO_FREE struct scenario_answer **answers = xcalloc(count, sizeof(void *));
    for (size_t i = 0; i < count; i++) {
        scenarios[i] = questions[i].scenario;
        answers[i] = questions[i].answer;
    }
    AUTO_SCRIPT struct script bats = {0};
    if (bats_start(&bats, scenarios, count, questions->variables, err) < 0 ||
        script_finish(&bats, err) < 0)
        return -1;
    bats_read(&bats, scenarios, count, answers);
    return 0;
}

int survey_ask(const struct question *questions, size_t count, int64_t jobs, struct error *err)
{
    AUTO_FREE size_t *starts = xcalloc(count + 1, sizeof *starts);
    size_t runs = 0;
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || questions[i].variables != questions[i - 1].variables ||
            strcmp(questions[i].scenario->file, questions[i - 1].scenario->file) != 0)
            starts[runs++] = i;
    }
    starts[runs] = count;
    struct pool pool = pool_make(jobs ? jobs : machine_cpus());
    return pool_run(&pool, runs, ask_one_file, &(struct survey){questions, starts}, err);
}
