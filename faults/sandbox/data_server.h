/* Starts and ends the data server of --serve (faults/serve_link.h), and tells a subject of it. */
#pragma once

#include "faults/sandbox/harm.h"

/* ERROR_INPUT if it is neither a directory nor a URL that can be served. */
int data_server_check(const char *source, struct error *err);
/* Whether the server would have that file or directory. */
bool data_server_has(const struct sandbox_settings *settings, const char *path);
/* The same for a trial and its controls, since a sample may hold its URL. */
uint16_t data_server_port(const struct sandbox_settings *settings);
/* The variables that lead clients to it. */
void data_server_add_variables(const struct sandbox_settings *settings, struct strings *env);

struct data_server {
    pid_t pid; /* 0 without --serve */
    int lifeline, log;
};

/* Writes the damaged files that it is to serve. Call it once for a launch. */
int data_server_prepare(const struct launch *launch, const struct harm *harm, struct error *err);
/* `files` is the directory that the agent will be given. */
int data_server_start(const struct launch *launch, const char *files, struct data_server *server,
                      struct error *err);
/* Waits until it has written its part of the history. ERROR_SYSTEM if it failed at any time. */
int data_server_stop(struct data_server *server, struct error *err);
