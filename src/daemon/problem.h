/* Error answers, as RFC 9457 problem documents. */
#pragma once

#include <stdio.h>

#define PROBLEM_TYPE "application/problem+json"

void problem_write(unsigned int status, const char *detail, FILE *out);
