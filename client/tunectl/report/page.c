#include "client/tunectl/report/page.h"

#include "client/tunectl/connect/inventory.h"
#include "client/tunectl/print/changes.h"
#include "client/tunectl/print/curve.h"
#include "client/tunectl/print/describe.h"
#include "client/tunectl/print/reply.h"

#include <math.h>
#include <stdio.h>
#include <time.h>

static json_t *of_model_new(const json_t *items, const json_t *device) {
    json_t *own = json_array();

    EACH (item, items)
        if (same_at(child_at(item, "after") ? child_at(item, "after") : item, device, "model"))
            json_array_append(own, item);
    return own;
}

static void summary_write(const json_t *results) {
    double count = (double)json_array_size(results), logs = 0, best = 0, ties = 0;

    EACH (result, results) {
        const json_t *timing = child_at(result, "timing");
        double gain = number_at(timing, "plainNs") / number_at(timing, "timeNs");

        logs += log(gain);
        best = fmax(best, gain);
        ties += flag_at(timing, "tie");
    }
    html("<dl class='figures'><div><dt>problems measured<dd>%.0f</div>"
         "<div><dt>gain over plain, geometric mean<dd>%s×</div>"
         "<div><dt>largest gain<dd>%s×</div><div><dt>where plain is as good<dd>%.0f</div></dl>\n",
         count, phrase_figure(exp(logs / count)).text, phrase_figure(best).text, ties);
}

static void winner_write(const json_t *result, double top) {
    const json_t *timing = child_at(result, "timing"), *problem = child_at(result, "problem");
    Phrase gain = describe_gain(timing);
    char *interval = gain.text;

    strsep(&interval, "x");
    html("<tr><th scope='row'>%s", describe_problem(problem).text);
    if (flag_at(result, "stale"))
        html(" <span class='badge'>stale</span>");
    html("<td>%s<td>", describe_recipe(child_at(result, "recipe"), problem).text);
    chart_rates(timing, top);
    html("<td class='number'>%s<td class='number'>%s",
         phrase_figure(timing_gb_per_second(timing, "timeNs")).text,
         describe_ceiling_share(timing).text);
    if (interval)
        html("<td class='gain'><b>%s×</b><small>%s</small>\n", gain.text, interval);
    else
        html("<td class='gain'><small>%s</small>\n", gain.text);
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
    const char *verdict = fabs(percent) <= DEFAULT_THRESHOLD_PERCENT ? ""
                          : percent > 0                              ? " slower"
                                                                     : " faster";

    html("<tr><th scope='row'>%s<td>%s → %s<td class='number'>%s<td class='number'>%s<td "
         "class='number%s'>%s<td>%s\n",
         describe_problem(child_at(change, "problem")).text, text_at(before, "driverVersion"),
         text_at(after, "driverVersion"),
         phrase_time(number_at(child_at(before, "timing"), "timeNs")).text,
         phrase_time(number_at(child_at(after, "timing"), "timeNs")).text, verdict,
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

static void device_write(const json_t *report, const json_t *device, unsigned copies) {
    json_auto_t *results = of_model_new(child_at(report, "results"), device);
    json_auto_t *probes = of_model_new(child_at(report, "probes"), device);
    json_auto_t *changes = of_model_new(child_at(report, "changes"), device);

    html("<section><h2>%s%s</h2><p>Driver %s · %s · %s · %s</p>\n",
         copies > 1 ? phrase("%u × ", copies).text : "", text_at(device, "name"),
         text_at(device, "driverVersion"), text_at(device, "platform"),
         phrase_count(number_at(device, "computeUnits"), "compute unit").text,
         phrase_bytes(number_at(child_at(device, "limits"), "memoryBytes")).text);
    if (json_array_size(results)) {
        summary_write(results);
        winners_write(results);
        heat_maps_write(results);
    } else {
        html("<h3>Winners</h3><p>None yet. <code>tunectl retune --catalogue</code> measures the "
             "standard problems.</p>\n");
    }
    probe_write(json_array_get(probes, 0));
    changes_write(changes);
    html("</section>\n");
}

void page_write(const json_t *report) {
    const json_t *devices = child_at(report, "devices");

    html("<!DOCTYPE html>\n<html lang='en'><head><meta charset='utf-8'>"
         "<meta name='viewport' content='width=device-width, initial-scale=1'>\n"
         "<meta http-equiv='Content-Security-Policy' content=\"default-src 'none'; style-src "
         "'unsafe-inline'\">\n"
         "<title>layouttune report</title>\n<style>\n");
    fputs(report_file("style.css"), stdout);
    html("</style></head><body>\n<header><h1>Fastest memory layouts</h1><p>layouttune " VERSION
         " · %s</p></header>\n",
         phrase_date((double)time(NULL)).text);
    EACH (device, devices)
        if (inventory_model_count(devices, device_index))
            device_write(report, device, inventory_model_count(devices, device_index));
    if (json_array_size(devices) == 0)
        html("<p>%s</p>\n", NO_DEVICE_ADVICE);
    html("</body></html>\n");
}
