#include "model/symptom.h"

#include "base/text.h"

struct failure symptom_to_failure(const struct symptom *symptom)
{
	struct failure failure = failure_make(symptom->check, "%s", symptom->message);
	failure.count = symptom->count;
	TEXT_COPY(failure.workload, symptom->workload);
	TEXT_COPY(failure.kind, symptom->kind);
	return failure;
}
