#include "model/symptom.h"

#include "base/text.h"

struct failure symptom_to_failure(const struct symptom *symptom)
{
	static const enum failure_class classes[] = {
		[SYMPTOM_HARDWARE_WARNING] = CLASS_HARDWARE, [SYMPTOM_HARDWARE_FAILURE] = CLASS_HARDWARE,
		[SYMPTOM_DEVICE_LOST] = CLASS_DEVICE_LOST,   [SYMPTOM_LEAK] = CLASS_LEAK,
		[SYMPTOM_SLOWDOWN] = CLASS_SLOWDOWN,
	};
	struct failure failure = failure_make(classes[symptom->category], symptom->check, "%s", symptom->message);
	failure.escalated = symptom->category == SYMPTOM_HARDWARE_FAILURE;
	failure.count = symptom->count;
	TEXT_COPY(failure.workload, symptom->workload);
	TEXT_COPY(failure.kind, symptom->kind);
	return failure;
}
