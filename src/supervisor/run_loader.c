#include "supervisor/run_loader.h"

int run_loader_load(struct recorder *recorder, uint64_t id, json_t **run, struct error *error)
{
	json_auto_t *samples = json_array();
	int r = store_load_plot_samples(recorder->store, id, samples, error);
	if (recorder->run && recorder->run->id == id) {
		if (r < 0)
			json_array_clear(samples);
		recorder_flush(recorder);
		*run = run_to_json_with_failures(recorder->run);
		r = 0;
	} else if (r == 0) {
		r = store_load_run(recorder->store, id, run, error);
	}
	if (r == 0)
		json_object_set(*run, "samples", samples);
	return r;
}
