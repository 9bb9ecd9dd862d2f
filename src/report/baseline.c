#include "report/baseline.h"

#include <errno.h>
#include <math.h>

#include "base/json_util.h"
#include "base/text.h"
#include "model/limits.h"
#include "report/saved_run.h"
#include "report/text.h"

#define MARGIN_CELSIUS 8.0
/* The mean depends on the host, and on whose turn came last. */
#define MARGIN_OF_MEAN (50 * PERCENT)

/* How far a sound card's figure may lie below that of another run. */
static uint64_t usual_margin(const struct figure *figure)
{
	if (figure == &figures[MEASURE_SWEEP] || figure->unit == UNIT_BYTES)
		return 10 * PERCENT;
	/* The link depends on the host too. Arithmetic follows the clock, which the power limit moves. */
	return figure->unit == UNIT_BYTES_PER_SECOND || figure->unit == UNIT_WATTS ? 20 * PERCENT : 15 * PERCENT;
}

/* A warning that the card is below par would drag the limits down to it. */
static int check_known_good(const json_t *run, struct error *error)
{
	if (!member_is(run, "verdict", "pass"))
		return error_set(error, -EINVAL, "its verdict is %s", member_text(run, "verdict"));
	FOR_EACH(record, json_object_get(run, "failures"))
		if (member_is(record, "class", "degraded") || member_is(record, "class", "slowdown") ||
		    (member_is(record, "class", "hardware") && !member_is(record, "action", "none")))
			return error_set(error, -EINVAL, "it has a %s warning: %s", member_text(record, "class"),
					 member_text(record, "message"));
	FOR_EACH(device, json_object_get(run, "devices"))
		if (!*member_text(device, "name"))
			return error_set(error, -EINVAL, "a device has no name");
	return 0;
}

/* NAN or 0 if the run lacks it. */
static double figure_of(const json_t *run, const json_t *device, const struct figure *figure)
{
	if (figure->unit == UNIT_CELSIUS)
		return saved_device_peak(run, device, figure->key);
	/* The mean stands in where the sweep was not measured. That of 0.2.0 is of other workloads, and no guide. */
	const json_t *measured = json_object_get(device, "measured");
	if (figure == &figures[FIGURE_MEAN_RATE])
		return measured && !json_object_get(measured, figures[MEASURE_SWEEP].key) ? saved_device_rate(device)
											  : 0;
	return (double)member_count(figure < figures + MEASURE_COUNT ? measured : device, figure->key);
}

int baseline_add(json_t *models, const json_t *run, struct error *error)
{
	if (check_known_good(run, error) < 0)
		return -EINVAL;
	FOR_EACH(device, json_object_get(run, "devices")) {
		char model[SENTENCE_SIZE];
		TEXT_COPY(model, member_text(device, "name"));
		if (!limits_of_model(models, model))
			json_object_set_new(models, text_trim(model), json_array());
		json_t *values = json_object();
		for (const struct figure *figure = figures; figure < figures + FIGURE_COUNT; figure++)
			if (figure_of(run, device, figure) > 0)
				json_object_set_new(values, figure->key, json_real(figure_of(run, device, figure)));
		json_array_append_new(limits_of_model(models, model), values);
	}
	return 0;
}

/* Rounded down to three digits, so that even with no margin the runs themselves pass. */
static double minimum_for(const struct figure *figure, double lowest, uint64_t margin_hundredths)
{
	const double worth = figure->unit == UNIT_BYTES ? GIB : 1;
	const double bound = lowest / worth * (1 - (double)margin_hundredths / (100 * PERCENT));
	const double step = pow(10, floor(log10(bound)) - 2);
	return floor(bound / step) * step * worth;
}

static void print_limit(const json_t *devices, const struct figure *figure, struct maybe margin_hundredths, FILE *out)
{
	size_t count = 0;
	double lowest = NAN;
	double highest = NAN;
	FOR_EACH(device, devices) {
		const json_t *value = json_object_get(device, figure->key);
		count += value != NULL;
		lowest = value ? fmin(lowest, json_number_value(value)) : lowest;
		highest = value ? fmax(highest, json_number_value(value)) : highest;
	}
	if (count == 0 && figure == &figures[MEASURE_SWEEP])
		fputs("# These runs did not measure the speed of the sweep.\n", out);
	if (count == 0)
		return;
	const bool is_maximum = figure->unit == UNIT_CELSIUS;
	const bool is_mean = figure == &figures[FIGURE_MEAN_RATE];
	const uint64_t margin = larger(margin_hundredths.known ? margin_hundredths.value : usual_margin(figure),
				       is_mean ? MARGIN_OF_MEAN : 0);
	const double bound = is_maximum ? highest + MARGIN_CELSIUS : minimum_for(figure, lowest, margin);
	const char *why_off = count < json_array_size(devices) ? "; off, as some runs lack it" : "";
	if (is_mean)
		fprintf(out, "# The mean over all workloads holds only for this plan, and has a margin of %s.\n",
			units_exact_percent(margin).text);
	char limit[2 * NAME_SIZE];
	TEXT_FORMAT(limit, "%s%s_%s = %s", *why_off ? "#" : "", is_maximum ? "max" : "min", figure->key,
		    figure_format(figure, bound).text);
	report_line(out, "%-52s # seen: %s to %s%s", limit, figure_format(figure, lowest).text,
		    figure_format(figure, highest).text, why_off);
}

void report_baseline(json_t *models, struct maybe margin_hundredths, FILE *out)
{
	fprintf(out,
		"# Acceptance limits, for svmsoak's option limits. Edit them as you see fit.\n"
		"# Minimums are %s below the lowest figure seen, and maximums %.0f C above the highest.\n"
		"# Test with the plan that these came from: a longer run gets hotter, and a limit that is not\n"
		"# measured makes a run incomplete.\n",
		margin_hundredths.known ? units_exact_percent(margin_hundredths.value).text : USUAL_MARGINS,
		MARGIN_CELSIUS);
	const char *model = NULL;
	const json_t *devices = NULL;
	json_object_foreach(models, model, devices) {
		fprintf(out, "\n# From %zu result%s\n", json_array_size(devices),
			text_plural(json_array_size(devices)));
		report_line(out, "[%s]", model);
		for (const struct figure *figure = figures; figure < figures + FIGURE_COUNT; figure++)
			print_limit(devices, figure, margin_hundredths, out);
	}
}
