/* A device's identity, and how users select one. */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/bounds.h"

/* A shorter serial number could be an index, or any number in a text. */
enum {
	MIN_NAME_LENGTH = 4
};

/* What a driver says of a device. Text that it does not give is empty. */
struct device {
	char id[NAME_SIZE]; /* its UUID, else its PCI address, else a stable name */
	uint32_t index;
	char name[128];
	char type[16]; /* gpu, cpu or accelerator */
	char platform[128];
	char driver[128];
	char opencl[128];
	char uuid[40];
	char pci[16];
	char serial[NAME_SIZE]; /* as its sensors told it when it was listed */
	char unified_svm[16];   /* its revision of that extension */
	uint64_t memory_bytes;
	bool in_host_memory;
	bool has_svm;
	char unusable[SENTENCE_SIZE]; /* why it cannot be tested at all */
};

json_t *device_to_json(const struct device *device);
void device_from_json(struct device *device, const json_t *object);

bool device_is_cpu(const struct device *device);
/* `selector` is one item of the devices option, other than "auto", in any case. */
bool device_matches(const struct device *device, const char *selector);
/* Whether the text has its PCI address, with or without the function, its UUID or its serial number. */
bool device_is_named_in(const struct device *device, const char *text);
/* Two platforms may list one card. Slices of a card share its address too, but on one platform. */
bool device_is_same_card(const struct device *first, const struct device *second);

struct device_title {
	char text[32];
};

/* Such as "GPU 0". */
struct device_title device_title(const struct device *device);
