/* The fuzzer's rules, on a fixed series of inputs made from its seeds. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "base/units.h"
#include "tests/fuzz/parsers.h"
#include "unit.h"

enum {
	MUTANTS_PER_SEED = 250,
	MAX_MUTANT = 512
};

static uint64_t draw(uint64_t bound)
{
	static unsigned short rng[3] = { 0x5eed, 1, 2 };
	return (uint64_t)nrand48(rng) % bound;
}

static size_t mutate(char *text, size_t length)
{
	static const char letters[] = "0123456789999.,-+ %xesmhdKG\"\\:{}[]\t\xc3\xff";
	const size_t place = draw(length + 1);
	const size_t dropped = place < length ? draw(2) : 0;
	const size_t added = draw(4) > 0;
	memmove(text + place + added, text + place + dropped, length - place - dropped);
	memset(text + place, letters[draw(sizeof letters - 1)], added);
	return length + added - dropped;
}

static void try_mutants(const char *seed)
{
	for (int i = 0; i < MUTANTS_PER_SEED; i++) {
		char text[MAX_MUTANT + 8];
		size_t length = strnlen(seed, MAX_MUTANT);
		memcpy(text, seed, length);
		for (int changes = i % 4; changes > 0; changes--)
			length = mutate(text, length);
		LLVMFuzzerTestOneInput((const uint8_t *)text, length);
	}
}

static void parsers_keep_their_rules(void **state)
{
	char path[PATH_MAX];
	TEXT_FORMAT(path, "%s/tests/fuzz/seeds.txt", getenv("SOURCE_DIR"));
	char *seeds = NULL;
	struct error error;
	assert_int_equal(file_read_text(path, MIB, &seeds, &error), 0);

	/* Each bad message is logged. */
	const int log = dup(STDERR_FILENO);
	assert_non_null(freopen("/dev/null", "w", stderr));
	for (char *rest = seeds; rest;)
		try_mutants(strsep(&rest, "\n"));
	fflush(stderr);
	dup2(log, STDERR_FILENO);
	free(seeds);
	assert_true(fuzz_tally.values > 100 && fuzz_tally.plans > 50 && fuzz_tally.messages > 100);
}

static void durations_and_sizes_are_the_sum_of_their_parts(void **state)
{
	for (int i = 0; i < 2000; i++) {
		const unsigned int whole = (unsigned int)draw(100000);
		const unsigned int part = (unsigned int)draw(1000);
		char text[64];
		uint64_t value = 0;
		TEXT_FORMAT(text, "%uh%*s%u.%03uS", whole, (int)draw(2), "", part, part);
		assert_int_equal(units_parse_duration(text, &value), 0);
		assert_int_equal(value, whole * HOUR + part * SECOND + part * MSEC);
		TEXT_FORMAT(text, "%u.%03u%*sGiB", whole, part, (int)draw(2), "");
		assert_int_equal(units_parse_size(text, &value), 0);
		assert_int_equal(value, whole * GIB + part * GIB / 1000);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(parsers_keep_their_rules),
					    cmocka_unit_test(durations_and_sizes_are_the_sum_of_their_parts) };
	return cmocka_run_group_tests(tests, NULL, NULL);
}
