#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* cmocka needs the headers above first. */
#include <cmocka.h>

#include "base/clock.h"
#include "base/macros.h"

#define assert_contains(text, part)                                                                                    \
	do {                                                                                                           \
		if (!strstr(text, part))                                                                               \
			fail_msg("no \"%s\" in \"%s\"", part, text);                                                   \
	} while (0)

/* cmocka fixtures: the test runs in an empty folder that is removed afterwards. */
int enter_scratch_folder(void **state);
int leave_scratch_folder(void **state);
#define scratch_test(test) cmocka_unit_test_setup_teardown(test, enter_scratch_folder, leave_scratch_folder)

/* Makes the folders on the way too. */
void write_file(const char *path, const char *text);
