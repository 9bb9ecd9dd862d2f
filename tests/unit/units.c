#include "base/units.h"

#include "base/text.h"
#include "harness/rng.h"
#include "unit.h"

struct example {
	const char *text;
	uint64_t value;
};

static void assert_parses(int (*parse)(const char *, uint64_t *), const struct example *examples, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		uint64_t value = 0;
		if (parse(examples[i].text, &value) != 0 || value != examples[i].value)
			fail_msg("\"%s\" gave %ju", examples[i].text, (uintmax_t)value);
	}
}

static void assert_refuses(int (*parse)(const char *, uint64_t *), const char *const *texts, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (parse(texts[i], &(uint64_t){ 0 }) == 0)
			fail_msg("\"%s\" was accepted", texts[i]);
}

static void durations(void **state)
{
	static const struct example good[] = { { "90", 90 * SECOND },        { "90s", 90 * SECOND },
					       { "1.5h", 90 * MINUTE },      { "1h30m", 90 * MINUTE },
					       { "1H 30 min", 90 * MINUTE }, { "2d", 2 * DAY },
					       { ".5s", 500 * MSEC },        { "250ms", 250 * MSEC } };
	static const char *const bad[] = { "",
					   "h",
					   "-1",
					   "1x",
					   "1h30",
					   "30m1h",
					   "1s1s",
					   "1.s",
					   "1,5h",
					   "1e3",
					   "0x10",
					   "1.2.3s",
					   "1 2",
					   "99999999999999999999",
					   "999999999999d" };
	assert_parses(units_parse_duration, good, COUNT_OF(good));
	assert_refuses(units_parse_duration, bad, COUNT_OF(bad));
}

static void sizes(void **state)
{
	static const struct example good[] = { { "1", 1 },        { "512MiB", 512 * MIB }, { "64 mib", 64 * MIB },
					       { "4G", 4 * GIB }, { "4GB", 4 * GIB },      { "1.5k", 1536 } };
	static const char *const bad[] = { "", "MiB", "-4G", "4Q", "4G4M", "1,024", "50%", "17000000T" };
	assert_parses(units_parse_size, good, COUNT_OF(good));
	assert_refuses(units_parse_size, bad, COUNT_OF(bad));
}

static void integers(void **state)
{
	static const struct example good[] = { { "010", 10 },
					       { "0X5eeD", 0x5eed },
					       { "18446744073709551615", UINT64_MAX } };
	static const char *const bad[] = { "", "0x", "-1", "+1", "1.0", "5eed", "18446744073709551616" };
	assert_parses(units_parse_integer, good, COUNT_OF(good));
	assert_refuses(units_parse_integer, bad, COUNT_OF(bad));
}

static void exact_forms_parse_back(void **state)
{
	struct rng rng = { 1 };
	for (int i = 0; i < 10000; i++) {
		const uint64_t value = rng_size(&rng, UINT64_C(1) << 40) * (i % 2 ? 1 : 1000);
		assert_parses(units_parse_size, &(struct example){ units_exact_size(value).text, value }, 1);
		assert_parses(units_parse_duration, &(struct example){ units_exact_duration(value).text, value }, 1);
		assert_parses(units_parse_percent, &(struct example){ units_exact_percent(value).text, value }, 1);
	}
	assert_string_equal(units_exact_duration(8 * HOUR).text, "8h");
	assert_string_equal(units_exact_duration(MINUTE).text, "60s");
}

static void text_is_cut_between_characters(void **state)
{
	char text[5];
	TEXT_COPY(text, "abc\xc3\xa9");
	assert_string_equal(text, "abc");
	TEXT_COPY(text, "\xc3\xa9\n\xff");
	assert_string_equal(text, "\xc3\xa9 ?");
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(durations), cmocka_unit_test(sizes),
					    cmocka_unit_test(integers), cmocka_unit_test(exact_forms_parse_back),
					    cmocka_unit_test(text_is_cut_between_characters) };
	return cmocka_run_group_tests(tests, NULL, NULL);
}
