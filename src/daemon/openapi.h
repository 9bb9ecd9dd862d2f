#pragma once

#include <jansson.h>

/* openapi.json, with the version and the [run] options filled in. */
json_t *openapi_document(void);
