/* What a subject of `loaderlab bench` is told, and what it answers. stopwatch.py is its twin.
 *
 *     PROGRAM VARIANT FOLDER BATCH SIZE WORKERS ANSWER
 *
 * It loads one shuffled epoch of FOLDER, and writes to the file ANSWER a JSON object: its
 * `version`, the `cpu_s` of all its processes, and `batches`, each as [seconds, samples]. Both
 * clocks start just before the loader is made. Status 77 means that the loader is not installed.
 */
#pragma once

#include <stdint.h>

struct lap {
    int64_t time, samples;
};

struct stopwatch {
    const char *variant, *folder, *answer;
    int batch, size, workers;

    int64_t started;
    double cpu_before;
    struct lap *laps;
    int64_t lap_count;
};

/* Exits on wrong usage. */
struct stopwatch stopwatch_start(int argc, char **argv);
void stopwatch_expect(struct stopwatch *watch, int64_t batches);
/* Threads may note different batches at once. */
void stopwatch_note(struct stopwatch *watch, int64_t batch, int64_t samples);
/* Call it once the workers have been reaped. Returns the exit status. */
int stopwatch_answer(struct stopwatch *watch, const char *version);
_Noreturn void stopwatch_fail(const char *message);
