#include "client/tunectl/report/page.h"

#include "client/tunectl/connect/inventory.h"
#include "client/tunectl/print/changes.h"
#include "client/tunectl/print/curve.h"
#include "client/tunectl/print/describe.h"
#include "client/tunectl/print/kernel.h"
#include "client/tunectl/print/reply.h"

#include <math.h>
#include <stdio.h>
#include <time.h>

static void summary_write(const json_t *device) {
    double count = number_at(device, "count"),
           shown = (double)json_array_size(child_at(device, "results"));

    html("<dl class='figures'><div><dt>problems measured<dd>%.0f</div>"
         "<div><dt>gain over plain, geometric mean<dd>%s×</div>"
         "<div><dt>largest gain<dd>%s×</div><div><dt>where plain is as good<dd>%.0f</div></dl>\n",
         count, phrase_figure(number_at(device, "meanGain")).text,
         phrase_figure(number_at(device, "bestGain")).text, number_at(device, "ties"));
    if (shown < count)
        html("<p class='left-out'>The tables and charts show the latest %.0f, and leave out %.0f. "
             "<code>--pattern</code> narrows the report; <code>tunectl show</code> and "
             "<code>--json</code> list them all.</p>\n",
             shown, count - shown);
}

static void badges_write(const json_t *result) {
    if (flag_at(result, "stale"))
        html(" <span class='badge'>stale</span>");
    if (flag_at(result, "noisy"))
        html(" <span class='badge'>noisy</span>");
}

static void note_write(const json_t *result) {
    if (child_at(result, "note"))
        html("<br><small>%s</small>", phrase("%s", text_at(result, "note")).text);
}

static void times_write(const json_t *timing) {
    html("<td class='number'>%s<td class='number'>%s",
         timing ? phrase_ms(number_at(timing, "timeNs")).text : "",
         timing ? phrase_ms(number_at(timing, "plainNs")).text : "");
}

static void gain_write(const json_t *timing) {
    Phrase gain = timing ? describe_gain(timing) : phrase("-");
    char *interval = gain.text;

    strsep(&interval, "x");
    if (interval)
        html("<td class='gain'><b>%s×</b><small>%s</small>\n", gain.text, interval);
    else
        html("<td class='gain'><small>%s</small>\n", gain.text);
}

static void kernels_write(const json_t *kernels) {
    size_t count = json_array_size(kernels), shown = MIN(count, PAGE_MAX_RESULTS);

    html("<h3>Programs’ own kernels</h3><p>Times are of one launch. Gains are over the launch as "
         "the program made it, and carry their 95%% interval.</p>\n");
    if (shown < count)
        html("<p class='left-out'>The table shows the first %.0f, and leaves out %.0f. "
             "<code>tunectl show</code> lists them all.</p>\n",
             (double)shown, (double)(count - shown));
    html("<div class='sheet'><table><thead><tr><th>Kernel<th>Grid<th>What changed"
         "<th class='number'>Time<th class='number'>Original<th>Gain<tbody>\n");
    for (size_t i = 0; i < shown; i++) {
        const json_t *kernel = json_array_get(kernels, i);

        html("<tr><th scope='row'>%s", text_at(kernel, "name"));
        badges_write(kernel);
        html("<td>%s<td>%s", kernel_describe_grid(kernel).text,
             kernel_describe_change(kernel).text);
        note_write(kernel);
        times_write(child_at(kernel, "timing"));
        gain_write(child_at(kernel, "timing"));
    }
    html("</table></div>\n");
}

static void parts_write(const json_t *result) {
    const json_t *timing = child_at(result, "timing");

    EACH (kernel, child_at(result, "kernelTimes"))
        html("<br><small>%s: %s, plain %s</small>", text_at(kernel, "name"),
             phrase_ms(number_at(kernel, "timeNs")).text,
             phrase_ms(number_at(kernel, "plainNs")).text);
    if (child_at(timing, "baselineNs"))
        html("<br><small>Baseline, %s: %s</small>",
             text_at(child_at(result, "baseline"), "launches"),
             phrase_ms(number_at(timing, "baselineNs")).text);
}

static void winner_write(const json_t *result, double top) {
    const json_t *timing = child_at(result, "timing"), *problem = child_at(result, "problem");

    html("<tr><th scope='row'>%s", describe_problem(problem).text);
    badges_write(result);
    html("<td>%s", describe_recipe(child_at(result, "recipe"), problem).text);
    parts_write(result);
    note_write(result);
    html("<td>");
    chart_rates(timing, top);
    times_write(timing);
    html("<td class='number'>%s<td class='number'>%s",
         phrase_figure(timing_gb_per_second(timing, "timeNs")).text,
         describe_ceiling_share(timing).text);
    gain_write(timing);
}

static void winners_write(const json_t *results) {
    double top = 1e-3;

    EACH (result, results)
        for (const char *const *key = (const char *const[]){"timeNs", "plainNs", "ceilingNs", NULL};
             *key; key++)
            top = fmax(top, timing_gb_per_second(child_at(result, "timing"), *key));
    html("<h3>Winners</h3><p>Plain is a tight, interleaved buffer at one pixel per work-item. The "
         "ceiling is "
         "the device’s own copy of as many bytes. Gains carry their 95%% interval.</p>\n"
         "<div class='sheet'><table><thead><tr><th>Problem<th>Winning layout<th class='legend'>"
         "<i class='winner'></i>winner<i class='plain'></i>plain<i class='ceiling'></i>ceiling"
         "<th class='number'>Time<th class='number'>Plain"
         "<th class='number'>GB/s<th class='number'>Of ceiling<th>Gain<tbody>\n");
    EACH (result, results)
        winner_write(result, top);
    html("</table></div>\n");
}

static void heat_maps_write(const json_t *results) {
    html("<h3>Pitch and vector width</h3><p>Each cell is the best candidate with that row pitch "
         "and width, as a percentage of the fastest; the winner is outlined. An odd pitch is an "
         "odd multiple of that many bytes. Empty cells were not timed: <code>--effort "
         "exhaustive</code> searches further.</p>\n<div class='cards'>\n");
    EACH (result, results) {
        if (json_array_size(child_at(child_at(result, "recipe"), "kernels")) == 0)
            continue;
        html("<figure><figcaption>%s</figcaption>",
             describe_problem(child_at(result, "problem")).text);
        chart_heat_map(result);
        html("</figure>\n");
    }
    html("</div>\n");
}

static void probe_write(const json_t *probe) {
    html("<h3>Bandwidth curves</h3>");
    if (!probe) {
        html("<p>None yet. <code>tunectl probe</code> measures them.</p>\n");
        return;
    }
    html("<p>In GB/s, measured on %s with driver %s.</p>\n<div class='cards wide'>\n",
         phrase_date(number_at(probe, "probedAtUnixSeconds")).text,
         text_at(probe, "driverVersion"));
    EACH (curve, child_at(probe, "curves")) {
        html("<figure><figcaption>%s<small>%s</small></figcaption>", text_at(curve, "title"),
             curve_summary(curve).text);
        chart_curve(curve);
        html("</figure>\n");
    }
    html("</div>\n");
}

static void change_write(const json_t *change) {
    const json_t *before = child_at(change, "before"), *after = child_at(change, "after");
    double percent = number_at(change, "slowdownPercent");
    const char *direction = fabs(percent) <= DEFAULT_THRESHOLD_PERCENT ? ""
                            : percent > 0                              ? " slower"
                                                                       : " faster";

    html("<tr><th scope='row'>%s<td>%s → %s<td class='number'>%s<td class='number'>%s<td "
         "class='number%s'>%s<td>%s\n",
         describe_problem(child_at(change, "problem")).text, text_at(before, "driverVersion"),
         text_at(after, "driverVersion"),
         phrase_ms(number_at(child_at(before, "timing"), "timeNs")).text,
         phrase_ms(number_at(child_at(after, "timing"), "timeNs")).text, direction,
         phrase("%+.1f%%", percent).text, change_describe(change).text);
}

static void changes_write(const json_t *changes) {
    html("<h3>Changes between drivers</h3>");
    if (json_array_size(changes) == 0) {
        html("<p>No problem has been measured with two drivers.</p>\n");
        return;
    }
    html("<div class='sheet'><table><thead><tr><th>Problem<th>Driver<th class='number'>Before"
         "<th class='number'>After<th class='number'>Time<th>Winner<tbody>\n");
    EACH (change, changes)
        change_write(change);
    html("</table></div>\n");
}

void page_add_device(const json_t *device, unsigned copies, const json_t *inventory) {
    const json_t *results = child_at(device, "results");
    json_auto_t *probes = inventory_of_model(child_at(inventory, "probes"), device);
    json_auto_t *kernels = inventory_of_model(child_at(inventory, "kernels"), device);

    html("<section><h2>%s%s</h2><p>Driver %s · %s · %s · %s</p>\n",
         copies > 1 ? phrase("%u × ", copies).text : "", text_at(device, "name"),
         text_at(device, "driverVersion"), text_at(device, "platform"),
         phrase_count(number_at(device, "computeUnits"), "compute unit").text,
         phrase_bytes(number_at(child_at(device, "limits"), "memoryBytes")).text);
    if (json_array_size(kernels))
        kernels_write(kernels);
    if (json_array_size(results)) {
        summary_write(device);
        winners_write(results);
        heat_maps_write(results);
    } else if (json_array_size(kernels) == 0) {
        html("<h3>Winners</h3><p>None yet. <code>tunectl retune --catalogue</code> measures the "
             "standard problems.</p>\n");
    }
    probe_write(json_array_get(probes, 0));
    changes_write(child_at(device, "changes"));
    html("</section>\n");
}

void page_start(void) {
    html("<!DOCTYPE html>\n<html lang='en'><head><meta charset='utf-8'>"
         "<meta name='viewport' content='width=device-width, initial-scale=1'>\n"
         "<meta http-equiv='Content-Security-Policy' content=\"default-src 'none'; style-src "
         "'unsafe-inline'\">\n"
         "<title>layouttune report</title>\n<style>\n");
    fputs(report_file("style.css"), stdout);
    html("</style></head><body>\n<header><h1>Fastest memory layouts</h1><p>layouttune " VERSION
         " · %s</p></header>\n",
         phrase_date((double)time(NULL)).text);
}

void page_end(size_t n_devices) {
    if (n_devices == 0)
        html("<p>%s</p>\n", NO_DEVICE_ADVICE);
    html("</body></html>\n");
}
