#include "client/tunectl/print/summary.h"

#include "client/tunectl/print/terminal.h"
#include "schema/base/fields.h"

static void line_print(const char *text) {
    CLEANUP(free) char *escaped = text_escape(text, "");

    fprintf(stderr, "layouttune: %s\n", escaped);
}

/* "1,180 of 1,200 launches" */
static Phrase share_describe(uint64_t part, uint64_t whole, const char *noun) {
    return phrase("%s of %s", phrase_grouped((double)part).text,
                  phrase_count((double)whole, noun).text);
}

/* An estimate deserves two digits. */
static Phrase estimate_describe(double ns) {
    double seconds = ns / 1e9, value = seconds < 0.9995 ? seconds * 1e3 : seconds;

    return phrase("%.*f %s", value<9.95, value, value> seconds ? "ms" : "s");
}

static Phrase check_describe(const LayerReport *report) {
    if (report->differing_launches)
        return phrase(
            "%s differed; `tunectl forget NAME` stops tuning a kernel",
            share_describe(report->differing_launches, report->checked_launches, "checked launch")
                .text);
    return phrase("%s checked, no difference",
                  phrase_count((double)report->checked_launches, "launch").text);
}

static Phrase winners_describe(const LayerReport *report, bool check) {
    Phrase words = phrase("%s tuned, %s",
                          share_describe(report->tuned_kernels, report->kernels, "kernel").text,
                          share_describe(report->tuned_launches, report->launches, "launch").text);

    if (report->tuned_launches == 0)
        phrase_add(&words, "; ", "see `tunectl show`, or tune with `tunectl run --tune`");
    else if (check)
        phrase_add(&words, "; ", "%s", check_describe(report).text);
    else if (report->saved_ns > 0)
        phrase_add(&words, "; ", "about %s saved",
                   estimate_describe((double)report->saved_ns).text);
    else
        phrase_add(&words, "; ", "nothing saved, after %s",
                   phrase_count((double)report->conversions, "conversion").text);
    return words;
}

void summary_print(const LayerReport *report, const LayerOptions *options) {
    for (size_t i = 0; i < report->n_messages; i++)
        line_print(report->messages[i]);
    if (report->processes == 0)
        line_print("saw no OpenCL call; check that the command is told to use OpenCL, and that "
                   "`tunectl doctor` finds a device");
    else if (report->launches == 0)
        line_print("the command used OpenCL, but launched no kernel");
    else if (options->recording)
        line_print(phrase("recorded %s of %s",
                          phrase_count((double)report->launches, "launch").text,
                          phrase_count((double)report->kernels, "kernel").text)
                       .text);
    else
        line_print(winners_describe(report, options->check).text);
}

void summary_print_json(const LayerReport *report) {
    json_auto_t *messages = json_array();

    for (size_t i = 0; i < report->n_messages; i++)
        json_array_append_new(messages, text_to_json(report->messages[i]));
    json_auto_t *json =
        json_pack("{s:I, s:I, s:I, s:I, s:I, s:I, s:I, s:I, s:I, s:O}", "processes",
                  report->processes, "kernels", report->kernels, "tunedKernels",
                  report->tuned_kernels, "launches", report->launches, "tunedLaunches",
                  report->tuned_launches, "conversions", report->conversions, "savedNs",
                  report->saved_ns, "checkedLaunches", report->checked_launches,
                  "differingLaunches", report->differing_launches, "messages", messages);
    json_dumpf(json, stderr, JSON_OUTPUT);
    fputc('\n', stderr);
}
