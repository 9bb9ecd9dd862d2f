#pragma once

#include "base/error.h"
#include "model/device.h"

/* Returns a descriptor that holds the lock until it is closed, or -EBUSY with the holder named. */
int device_lock(const struct device *device, struct error *error);
