/* Keeps two runs of svmsoak from testing one card at once. */
#pragma once

#include "base/error.h"
#include "model/device.h"

/* Another svmsoak may know the card through another platform, so its id, UUID and PCI address are all locked. */
struct device_lock {
	int sockets[3];
	uint32_t count;
};

/* -EBUSY, with the holder named, if the card is taken. */
int device_lock(const struct device *device, const json_t *inventory, struct device_lock *lock, struct error *error);
void device_unlock(struct device_lock *lock);
