#pragma once

#include "daemon/http.h"

/* An http_handler whose owner is the daemon. It reads only memory and the store, so no driver can hold it up. */
unsigned int routes_answer(void *owner, struct request *request);
