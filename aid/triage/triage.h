/* From the text of a bug report or log to its cause (docs/triage.md).
 *
 *   bytes -> encoding -> clean -> excerpt -> sightings -> ranking -> diagnosis -> render
 *
 * The first three stages stream, in constant memory. What is known about causes is data: rules.h.
 */
#pragma once

#include "base/strings.h"

#include <jansson.h>

struct triage_rules;

/* The rules that ship with the command, then those of each CAUSE/triage.json in `more`, a list
 * of directories that may be NULL. */
struct triage_rules *triage_rules_load(const struct strings *more, struct error *err);
#define AUTO_TRIAGE_RULES CLEANUP(triage_rules_free)
void triage_rules_free(struct triage_rules **pointer);
/* An array with each `cause` and its `title`, `none` and `unknown` included. */
json_t *triage_causes(const struct triage_rules *rules);
/* An ERROR_INPUT that lists the causes, unless `cause` is one. */
int triage_check_cause(const struct triage_rules *rules, const char *cause, struct error *err);

/* Both return the diagnosis, or NULL with ERROR_INPUT if there is no text to read. */
json_t *triage_file(const struct triage_rules *rules, int fd, struct error *err);
json_t *triage_bytes(const struct triage_rules *rules, const char *bytes, size_t length,
                     struct error *err);

void triage_render_text(const json_t *diagnosis, struct text *out);
void triage_render_markdown(const json_t *diagnosis, struct text *out);
