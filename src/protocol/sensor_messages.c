#include "protocol/sensor_messages.h"

/* clang-format off */
const struct field sensor_assignment_fields[] = {
	FIELD(sensor_assignment, device), FIELD(sensor_assignment, since_usec), { 0 } };
const struct field follow_fields[] = { FIELD(follow_message, pid), { 0 } };
const struct field identity_fields[] = {
	FIELD(identity_message, identity), FIELD(identity_message, has_kernel_log), FIELD(identity_message, has_nvml),
	{ 0 } };
const struct field reading_fields[] = {
	FIELD(reading_message, reading), FIELD(reading_message, pid), FIELD(reading_message, usec),
	FIELD(reading_message, is_last), FIELD(reading_message, log_is_behind), { 0 } };
const struct field kernel_line_fields[] = {
	FIELD(kernel_line_message, text), FIELD(kernel_line_message, usec), FIELD(kernel_line_message, ports), { 0 } };
/* clang-format on */
