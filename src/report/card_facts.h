/* The members of a device's JSON that identify a card and tell its state, with their titles. */
#pragma once

struct device_fact {
	const char *key;
	const char *title;
	const char *why_missing; /* NULL unless a vendor asks for it */
};

struct card_reading {
	const char *key;
	const char *title;
};

/* Each ends with a row of zeros. */
extern const struct device_fact device_facts[];
extern const struct card_reading card_readings[];
