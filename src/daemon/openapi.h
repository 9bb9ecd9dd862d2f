/* The OpenAPI document: openapi.json, with the version and the [run] options filled in. */
#pragma once

#include <jansson.h>

json_t *openapi_document(void);
