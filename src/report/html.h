/* The parts of the HTML report. */
#pragma once

#include <jansson.h>
#include <stdio.h>

void html_device(const json_t *run, const json_t *device, FILE *out);
/* The failures among the records, and the warnings; each writes nothing if there are none. */
void html_failures(const json_t *records, FILE *out);
void html_warnings(const json_t *run, const json_t *records, FILE *out);
/* Throughput, temperature and power over time, with the failures marked. */
void html_plots(const json_t *run, const json_t *device, const json_t *failures, FILE *out);
/* Where the wrong data lay, and which bits were wrong. */
void html_damage(const json_t *failures, FILE *out);

/* One entry of a <dl>, unless the text is empty. */
void html_fact(const char *name, const char *text, FILE *out);
/* A <ul>, unless there are none. */
void html_sentences(const json_t *sentences, FILE *out);
/* An option or a reading, as people write it. */
void html_value(const json_t *value, FILE *out);
