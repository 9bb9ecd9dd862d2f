/* Finds the cards that are on the PCI bus and that OpenCL does not list. */
#pragma once

#include <jansson.h>

/*
 * A new array of their addresses. `devices` is the inventory's. Compute cards count, and any of a listed model, but
 * none that is kept from this process on purpose: by a container, a batch system or the environment, or for a virtual
 * machine.
 */
json_t *missing_cards_find(const char *root, const json_t *devices);

/* The environment's variables by which drivers hide cards. It ends with NULL. */
extern const char *const card_selecting_variables[];
/* Such a variable's value, or NULL if it leaves every card visible. */
const char *card_selection(const char *variable);
