#include "worker/budget.h"

#include "harness/round.h"
#include "sensors/card.h"
#include "sensors/host_memory.h"
#include "unit.h"

static const struct target card = { .device = { .memory_bytes = 80 * GIB }, .max_allocation = 20 * GIB };
static const struct memory_kind coarse = { .capabilities = CAN_BE_SHARED };
static struct budget budget;
static struct error error;

enum {
	COARSE,
	BUFFER
};

static struct budget_request request_for(const struct target *target, uint64_t host_share)
{
	return (struct budget_request){ .target = target,
					.host_share = host_share,
					.needs_pool = true,
					.resident_kinds = { &coarse, &plain_buffer },
					.resident_kind_count = 2 };
}

static void auto_takes_nine_tenths_of_a_card(void **state)
{
	const struct budget_request request = request_for(&card, 1024 * GIB);
	assert_int_equal(budget_divide(&request, &budget, &error), 0);
	assert_int_equal(budget.total, 72 * GIB);
	assert_true(budget.total - budget.pool > 80 * GIB / 100 * 88);
	assert_int_equal(budget.resident[BUFFER], 256 * MIB);
}

static void buffers_cover_what_the_host_cannot_back(void **state)
{
	const struct budget_request request = request_for(&card, 16 * GIB);
	assert_int_equal(budget_divide(&request, &budget, &error), 0);
	assert_int_equal(budget.total, 72 * GIB);
	assert_int_equal(budget.pool + budget.resident[COARSE], 8 * GIB);
}

static void never_more_than_the_card_has_free(void **state)
{
	struct budget_request request = request_for(&card, 1024 * GIB);
	request.card_free = known(50 * GIB);
	assert_int_equal(budget_divide(&request, &budget, &error), 0);
	assert_int_equal(budget.total, 50 * GIB - CARD_HEADROOM);
	request.memory.percent_hundredths = 7500;
	assert_true(budget_divide(&request, &budget, &error) < 0);
	assert_contains(error.message, "60.0 GiB");
}

static void device_in_host_memory_takes_half_of_it(void **state)
{
	struct target integrated = card;
	integrated.device.in_host_memory = true;
	const struct budget_request request = request_for(&integrated, 10 * GIB);
	assert_int_equal(budget_divide(&request, &budget, &error), 0);
	assert_int_equal(budget.total, 5 * GIB);
}

static void host_memory_heeds_every_cgroup_above(void **state)
{
	write_file("proc/meminfo", "MemTotal: 9000 kB\nMemAvailable:   8000 kB\n");
	assert_int_equal(host_memory_available("."), 8000 * KIB);

	write_file("proc/self/cgroup", "0::/slice/service\n");
	write_file("sys/fs/cgroup/slice/service/memory.max", "max\n");
	write_file("sys/fs/cgroup/slice/memory.max", "5000\n");
	write_file("sys/fs/cgroup/slice/memory.current", "3000\n");
	write_file("sys/fs/cgroup/slice/memory.stat", "anon 1\ninactive_file 500\n");
	assert_int_equal(host_memory_available("."), 2500);

	write_file("proc/self/cgroup", "4:memory:/job\n0::/\n");
	write_file("sys/fs/cgroup/memory/job/memory.limit_in_bytes", "900\n");
	write_file("sys/fs/cgroup/memory/job/memory.usage_in_bytes", "100\n");
	assert_int_equal(host_memory_available("."), 800);
}

static void sysfs_is_read_by_pci_address(void **state)
{
	write_file("sys/bus/pci/devices/ffff:03:00.0/mem_info_vram_total", "1000\n");
	write_file("sys/bus/pci/devices/ffff:03:00.0/mem_info_vram_used", "300\n");
	struct card sensors;
	card_open(&sensors, &(struct device){ .pci = "ffff:03:00.0" }, ".");
	assert_true(card_free_memory(&sensors).known);
	assert_int_equal(card_free_memory(&sensors).value, 700);
	card_open(&sensors, &(struct device){ .pci = "ffff:04:00.0" }, ".");
	assert_false(card_free_memory(&sensors).known);
}

static struct maybe grow_by_a_gibibyte(void *free_bytes)
{
	return known(*(uint64_t *)free_bytes += GIB);
}

static void memory_that_is_slow_to_show_as_free_is_waited_for(void **state)
{
	static uint64_t free_bytes;
	static const struct device_state device_state = { .card_sensors = { &free_bytes, grow_by_a_gibibyte } };
	static struct activity activity;
	assert_true(device_state_has_room(&device_state, &activity, 3 * GIB));
	assert_false(device_state_has_room(&device_state, &activity, 80 * GIB));
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(auto_takes_nine_tenths_of_a_card),
					    cmocka_unit_test(buffers_cover_what_the_host_cannot_back),
					    cmocka_unit_test(never_more_than_the_card_has_free),
					    cmocka_unit_test(memory_that_is_slow_to_show_as_free_is_waited_for),
					    cmocka_unit_test(device_in_host_memory_takes_half_of_it),
					    scratch_test(host_memory_heeds_every_cgroup_above),
					    scratch_test(sysfs_is_read_by_pci_address) };
	return cmocka_run_group_tests(tests, NULL, NULL);
}
