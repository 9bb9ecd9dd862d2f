#include "model/phase.h"

#include <string.h>

static const char *const names[] = { "",        "preparing", "allocating", "testing",   "paused",
				     "cooling", "releasing", "recovering", "suspended", "ended" };

const char *phase_name(enum phase phase)
{
	return names[phase];
}

enum phase phase_from_name(const char *name)
{
	enum phase phase = PHASE_ENDED;
	while (phase != PHASE_NONE && strcmp(names[phase], name) != 0)
		phase--;
	return phase;
}
