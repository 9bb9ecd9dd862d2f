#include <math.h>

#include "base/clock.h"
#include "base/json_util.h"
#include "base/units.h"
#include "model/sample.h"
#include "report/html.h"
#include "report/markup.h"
#include "report/saved_run.h"

/* The drawing is stretched to its box. Its labels are HTML, so that they keep their size on a small screen. */
enum {
	WIDTH = 1000,
	HEIGHT = 100,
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
	{ "Clocks, MHz", { "core_mhz", "memory_mhz" }, "" },
};

struct frame {
	const json_t *samples;
	time_t start;
	double seconds;
	double most;
};

static uint64_t tested_usec_at(const json_t *samples, size_t index)
{
	return member_usec(json_array_get(samples, index), "tested_seconds");
}

/*
 * Old samples are thinned, so the totals give a truer rate than each one's own. While no time was counted, the rate is
 * 0 if the device was idle, and unknown if its work has yet to be reported.
 */
static double rate_before(const json_t *samples, size_t index)
{
	const json_t *sample = json_array_get(samples, index);
	const uint64_t now = tested_usec_at(samples, index);
	if (now <= (index ? tested_usec_at(samples, index - 1) : 0))
		return member_is(sample, "phase", "testing") || member_is(sample, "phase", "releasing") ||
				       member_is(sample, "phase", "ended")
			       ? NAN
			       : 0;
	const json_t *earlier = NULL;
	for (size_t i = index; i > 0 && !earlier; i--)
		if (tested_usec_at(samples, i - 1) + MIN_RATE_WINDOW <= now)
			earlier = json_array_get(samples, i - 1);
	/* Of a run that is shorter than the window, the mean is all that is known. */
	if (now < MIN_RATE_WINDOW && now < tested_usec_at(samples, json_array_size(samples) - 1))
		return NAN;
	const uint64_t bytes =
		subtract_or_zero(member_count(sample, "bytes_moved"), member_count(earlier, "bytes_moved"));
	return (double)bytes / (double)(now - member_usec(earlier, "tested_seconds")) / 1e3;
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
	return WIDTH * seconds_at(frame, item) / frame->seconds;
}

static double y_of(const struct frame *frame, double value)
{
	return HEIGHT * (1 - value / frame->most);
}

static void write_scales(const struct frame *frame, FILE *out)
{
	markup(out,
	       "<div class=\"y-scale\"><span>%g</span><span>%g</span><span>0</span></div>\n<div class=\"x-scale\">",
	       frame->most, frame->most / 2);
	for (int step = 0; step <= TIME_STEPS; step++)
		markup(out, "<span>%s</span>",
		       units_duration((uint64_t)(frame->seconds * SECOND * step / TIME_STEPS)).text);
	fputs("</div>\n", out);
}

/* The line breaks where a sensor gave no reading. */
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
		is_joined = !isnan(value) || (is_joined && !sensor);
	}
	fputs("\"/>\n", out);
}

static void draw_failures(const struct frame *frame, const json_t *failures, FILE *out)
{
	FOR_EACH(record, failures)
		markup(out, "<path class=\"mark\" d=\"M%.1f 0v%d\"><title>%s %s</title></path>\n", x_of(frame, record),
		       HEIGHT, member_text(record, "time"), member_text(record, "check"));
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
	fputs("</figcaption>\n<div class=\"plot\">", out);
	write_scales(&frame, out);
	markup(out, "<svg viewBox=\"0 0 %d %d\" preserveAspectRatio=\"none\" role=\"img\" aria-label=\"%s\">\n", WIDTH,
	       HEIGHT, plot->title);
	for (int half = 0; half <= 2; half++)
		markup(out, "<path class=\"grid\" d=\"M0 %dh%d\"/>", HEIGHT * half / 2, WIDTH);
	if (!isnan(limit))
		markup(out, "<path class=\"limit\" d=\"M0 %.1fh%d\"/>\n", y_of(&frame, limit), WIDTH);
	draw_failures(&frame, failures, out);
	if (!isnan(second_peak))
		draw_line(&frame, plot->sensors[1], "second", out);
	draw_line(&frame, plot->sensors[0], "first", out);
	fputs("</svg></div></figure>\n", out);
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
