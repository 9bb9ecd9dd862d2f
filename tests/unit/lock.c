#include <errno.h>
#include <unistd.h>

#include "base/text.h"
#include "supervisor/device_lock.h"
#include "unit.h"

static struct error error;

/* The names are this process's own, since locks reach across the machine. */
static struct device make_card(const char *platform, const char *uuid)
{
	struct device card = { .type = "gpu" };
	TEXT_COPY(card.platform, platform);
	TEXT_FORMAT(card.pci, "test:%d", getpid());
	if (*uuid)
		TEXT_FORMAT(card.uuid, "%s-%d", uuid, getpid());
	TEXT_COPY(card.id, *uuid ? card.uuid : card.pci);
	return card;
}

static void card_is_locked_under_any_platform(void **state)
{
	const struct device by_uuid = make_card("one", "uuid");
	const struct device by_address = make_card("two", "");
	json_auto_t *inventory = json_pack("{s[oo]}", "devices", device_to_json(&by_uuid), device_to_json(&by_address));
	struct device_lock first;
	struct device_lock second;
	assert_int_equal(device_lock(&by_address, inventory, &first, &error), 0);
	assert_int_equal(device_lock(&by_uuid, inventory, &second, &error), -EBUSY);
	assert_contains(error.message, "another svmsoak");
	device_unlock(&first);
	assert_int_equal(device_lock(&by_uuid, inventory, &second, &error), 0);
	device_unlock(&second);
}

static void slices_of_a_card_are_locked_apart(void **state)
{
	const struct device slices[] = { make_card("one", "left"), make_card("one", "right") };
	json_auto_t *inventory =
		json_pack("{s[oo]}", "devices", device_to_json(&slices[0]), device_to_json(&slices[1]));
	struct device_lock locks[2];
	assert_int_equal(device_lock(&slices[0], inventory, &locks[0], &error), 0);
	assert_int_equal(device_lock(&slices[1], inventory, &locks[1], &error), 0);
	device_unlock(&locks[0]);
	device_unlock(&locks[1]);
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(card_is_locked_under_any_platform),
					    cmocka_unit_test(slices_of_a_card_are_locked_apart) };
	return cmocka_run_group_tests(tests, NULL, NULL);
}
