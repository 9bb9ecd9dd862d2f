#include <math.h>

#include "base/clock.h"
#include "base/json_util.h"
#include "base/units.h"
#include "report/html.h"
#include "report/markup.h"
#include "report/saved_run.h"

/* The area within the axes. */
enum {
	LEFT = 50,
	TOP = 12,
	WIDTH = 820,
	HEIGHT = 110,
	TIME_STEPS = 4,
};

struct plot {
	const char *title;
	const char *sensors[2]; /* none for throughput */
	const char *limit;
};

static const struct plot plots[] = {
	{ "Throughput, GB/s", { NULL, NULL }, "" },
	{ "Temperature, \u00b0C", { "core_celsius", "memory_celsius" }, "core_limit_celsius" },
	{ "Power, W", { "power_watts", NULL }, "power_limit_watts" },
};

struct frame {
	const json_t *samples;
	time_t start;
	double seconds;
	double most;
};

/* Old samples are thinned, so the totals give a truer rate than each one's own. */
static double rate_before(const json_t *samples, size_t index)
{
	const json_t *sample = json_array_get(samples, index);
	const json_t *earlier = index ? json_array_get(samples, index - 1) : NULL;
	const uint64_t usec =
		subtract_or_zero(member_usec(sample, "tested_seconds"), member_usec(earlier, "tested_seconds"));
	const uint64_t bytes =
		subtract_or_zero(member_count(sample, "bytes_moved"), member_count(earlier, "bytes_moved"));
	return usec ? (double)bytes / (double)usec / 1e3 : 0;
}

static double value_at(const json_t *samples, size_t index, const char *sensor)
{
	return sensor ? saved_sensor(json_array_get(samples, index), sensor) : rate_before(samples, index);
}

static double peak_of(const json_t *samples, const char *sensor)
{
	double peak = NAN;
	for (size_t i = 0; i < json_array_size(samples); i++)
		peak = fmax(peak, value_at(samples, i, sensor));
	return peak;
}

static double round_ceiling(double value)
{
	const double step = value > 0 ? pow(10, floor(log10(value))) / 2.5 : 1;
	return (floor(fmax(value, 0) / step) + 1) * step;
}

static double seconds_at(const struct frame *frame, const json_t *item)
{
	return fmax(0, difftime(clock_parse(member_text(item, "time")), frame->start));
}

static double x_of(const struct frame *frame, const json_t *item)
{
	return LEFT + WIDTH * seconds_at(frame, item) / frame->seconds;
}

static double y_of(const struct frame *frame, double value)
{
	return TOP + HEIGHT * (1 - value / frame->most);
}

static void draw_axes(const struct frame *frame, FILE *out)
{
	for (int half = 0; half <= 2; half++) {
		const double value = frame->most * half / 2;
		markup(out,
		       "<path class=\"grid\" d=\"M%d %.1fh%d\"/><text class=\"end\" x=\"%d\" y=\"%.1f\">%g</text>\n",
		       LEFT, y_of(frame, value), WIDTH, LEFT - 6, y_of(frame, value) + 4, value);
	}
	for (int step = 0; step <= TIME_STEPS; step++)
		markup(out, "<text class=\"middle\" x=\"%d\" y=\"%d\">%s</text>\n", LEFT + WIDTH * step / TIME_STEPS,
		       TOP + HEIGHT + 16, units_duration((uint64_t)(frame->seconds * SECOND * step / TIME_STEPS)).text);
}

/* The line breaks where a reading is missing. */
static void draw_line(const struct frame *frame, const char *sensor, const char *style, FILE *out)
{
	bool is_joined = false;
	markup(out, "<path class=\"line %s\" d=\"", style);
	for (size_t i = 0; i < json_array_size(frame->samples); i++) {
		const double value = value_at(frame->samples, i, sensor);
		if (!isnan(value))
			markup(out, "%s%.1f %.1f%s", is_joined ? "L" : "M",
			       x_of(frame, json_array_get(frame->samples, i)), y_of(frame, value),
			       is_joined ? "" : "h0");
		is_joined = !isnan(value);
	}
	fputs("\"/>\n", out);
}

static void draw_failures(const struct frame *frame, const json_t *failures, FILE *out)
{
	FOR_EACH(record, failures)
		markup(out, "<path class=\"mark\" d=\"M%.1f %dv-%dl-4 -7h8l-4 7\"><title>%s %s</title></path>\n",
		       x_of(frame, record), TOP + HEIGHT, HEIGHT, member_text(record, "time"),
		       member_text(record, "check"));
}

static void draw_plot(struct frame frame, const struct plot *plot, const json_t *device, const json_t *failures,
		      FILE *out)
{
	const double peak = peak_of(frame.samples, plot->sensors[0]);
	const double second_peak = plot->sensors[1] ? peak_of(frame.samples, plot->sensors[1]) : NAN;
	const double limit = saved_sensor(device, plot->limit);
	if (isnan(peak) && isnan(second_peak)) {
		markup(out, "<p class=\"quiet\">%s: the device gave no readings.</p>\n", plot->title);
		return;
	}
	frame.most = round_ceiling(fmax(fmax(peak, second_peak), limit));

	markup(out, "<figure><figcaption><b>%s</b>", plot->title);
	if (!isnan(peak))
		markup(out, " <span class=\"first\">%speak %.1f</span>", plot->sensors[1] ? "core " : "", peak);
	if (!isnan(second_peak))
		markup(out, " <span class=\"second\">memory peak %.1f</span>", second_peak);
	if (!isnan(limit))
		markup(out, " <span class=\"quiet\">limit %.0f, dashed</span>", limit);
	markup(out, "</figcaption>\n<svg viewBox=\"0 0 900 144\" role=\"img\" aria-label=\"%s\">\n", plot->title);
	draw_axes(&frame, out);
	if (!isnan(limit))
		markup(out, "<path class=\"limit\" d=\"M%d %.1fh%d\"/>\n", LEFT, y_of(&frame, limit), WIDTH);
	draw_failures(&frame, failures, out);
	if (!isnan(second_peak))
		draw_line(&frame, plot->sensors[1], "second", out);
	draw_line(&frame, plot->sensors[0], "first", out);
	fputs("</svg></figure>\n", out);
}

void html_plots(const json_t *run, const json_t *device, const json_t *failures, FILE *out)
{
	json_auto_t *samples = saved_items_of(run, "samples", device);
	fputs("<h3>Over time</h3>\n", out);
	if (json_array_size(samples) == 0) {
		fputs("<p class=\"quiet\">The saved run holds no samples to plot.</p>\n", out);
		return;
	}
	struct frame frame = { .samples = samples, .start = clock_parse(member_text(run, "started")), .seconds = 1 };
	FOR_EACH(sample, samples)
		frame.seconds = fmax(frame.seconds, seconds_at(&frame, sample));
	FOR_EACH(record, failures)
		frame.seconds = fmax(frame.seconds, seconds_at(&frame, record));

	markup(out,
	       "<p class=\"quiet\">Time counts from the start. Workloads take turns, so the load varies, and there is "
	       "none during set-up, pauses and restarts.%s</p>\n",
	       json_array_size(failures) ? " Red marks are failures." : "");
	for (size_t i = 0; i < COUNT_OF(plots); i++)
		draw_plot(frame, &plots[i], device, failures, out);
}
