/* The keeper's side of the table: the empty objects that it holds ready, and replaces once spent.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Returns how many of the process's `limit` descriptors it will use: none, if they are few. */
size_t stock_start(size_t limit);
/* A descriptor of the table for the caller to close, or -1. The first call fills the stock. */
int stock_share(void);

/* Until as many unpins, no process can make an object of this name through the table. */
void stock_pin(const char *name);
void stock_unpin(const char *name);

/* For a pinned name: the ticket of its object in the table, or 0; and that object, only lent. */
uint32_t stock_find(const char *name, int *fd);
/* Takes the name out of the table. False if it was unlinked meanwhile. */
bool stock_withdraw(const char *name, uint32_t ticket);

/* Lets go of the spent objects, and goes on looking for more until a look finds none. */
void stock_sweep(void);
/* Sweeps if it is time. Returns the milliseconds until the next time, or -1. */
int stock_tend(void);
