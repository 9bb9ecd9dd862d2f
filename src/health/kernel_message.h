/* What a line of the kernel's log means for a card, by NVIDIA's Xid catalogue and the kernel's own sources. */
#pragma once

#include "model/failure.h"

/* One for a device. Starts as zeros. */
struct kernel_judge {
	bool is_in_fatal_section; /* of the firmware's report of an error, which takes several lines */
};

/*
 * `ports` has the addresses of the ports above the card, with blanks between. False if the line is no sign of trouble,
 * or is about neither the card at `pci`, nor those ports, nor the host's memory.
 */
bool kernel_message_judge(struct kernel_judge *judge, const char *text, const char *pci, const char *ports,
			  struct failure *failure);
