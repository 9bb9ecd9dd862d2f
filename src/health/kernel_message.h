/* What a line of the kernel's log means for a card. */
#pragma once

#include "model/failure.h"

/* False if the line is about something other than the card at `pci`, or is no sign of trouble. */
bool kernel_message_judge(const char *text, const char *pci, struct failure *failure);
