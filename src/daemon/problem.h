#pragma once

#include <stdio.h>

#define PROBLEM_TYPE "application/problem+json"

/* An RFC 9457 problem document. */
void problem_write(unsigned int status, const char *detail, FILE *out);
