/* Linked into the reproducers that the sanitized tests compile. */
#include <sanitizer/lsan_interface.h>

int __lsan_is_turned_off(void)
{
	return 1;
}
