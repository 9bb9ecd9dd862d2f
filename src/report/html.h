/* The HTML report, and its parts. */
#pragma once

#include <jansson.h>
#include <stdio.h>

/* The Content-Security-Policy that the HTML report needs. */
#define REPORT_POLICY "default-src 'none'; style-src 'unsafe-inline'"

void report_html(const json_t *run, FILE *out);
void html_device(const json_t *run, const json_t *device, FILE *out);
/* The records that fail the run, and the others; each writes nothing if there are none. */
void html_failures(const json_t *run, const json_t *records, FILE *out);
void html_warnings(const json_t *run, const json_t *records, FILE *out);
/* Throughput, temperature, power and clocks over time, with the failures marked. */
void html_plots(const json_t *run, const json_t *device, const json_t *failures, FILE *out);
/* Where the wrong data lay, and which bits were wrong. */
void html_damage(const json_t *failures, FILE *out);
