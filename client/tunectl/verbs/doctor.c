#include "client/tunectl/connect/inventory.h"
#include "client/tunectl/connect/loader.h"
#include "client/tunectl/connect/request.h"
#include "client/tunectl/connect/survey.h"
#include "client/tunectl/print/reply.h"
#include "client/tunectl/print/table.h"
#include "client/tunectl/verbs/verbs.h"
#include "client/variant/rewriter.h"

#include <dlfcn.h>
#include <glob.h>
#include <grp.h>
#include <sys/stat.h>
#include <unistd.h>

#define DEFAULT_TIMEOUT_MS 15000

typedef enum { FINE, WARNING, FAULT, STATE_COUNT } State;

static const char *const state_names[STATE_COUNT] = {"ok", "warning", "fault"};

static void finding_add(json_t *findings, State state, const char *check, Phrase message,
                        const char *remedy) {
    json_array_append_new(findings, json_pack("{s:s, s:s, s:o, s:o*}", "state", state_names[state],
                                              "check", check, "message", text_to_json(message.text),
                                              "remedy", remedy ? text_to_json(remedy) : NULL));
}

static void loader_check(json_t *findings, const json_t *survey) {
    size_t count = json_array_size(child_at(survey, "devices"));
    Dl_info loader = {.dli_fname = "the OpenCL loader"};

    dladdr(dlsym(RTLD_DEFAULT, "clGetPlatformIDs"), &loader);
    if (child_at(survey, "error"))
        finding_add(findings, FAULT, "loader",
                    phrase("an application cannot list devices through %s: %s", loader.dli_fname,
                           text_at(survey, "error")),
                    "Repair or remove the faulty driver; every application loads them all.");
    else if (json_array_size(child_at(survey, "drivers")) == 0 && count == 0)
        finding_add(findings, FAULT, "loader", phrase("%s finds no driver", loader.dli_fname),
                    "Install your GPU's OpenCL driver, or pocl-opencl-icd for the CPU. If one is "
                    "installed, check OCL_ICD_VENDORS.");
    else
        finding_add(
            findings, count ? FINE : FAULT, "loader",
            phrase("%s shows %s", loader.dli_fname, phrase_count((double)count, "device").text),
            count ? NULL : "Repair a driver below, or install pocl-opencl-icd for the CPU.");
}

static void driver_check(json_t *findings, const json_t *survey, const json_t *driver) {
    const char *library = text_at(driver, "library");
    const char *origin = child_at(driver, "file") ? text_at(driver, "file")
                                                  : "it from OCL_ICD_FILENAMES or OCL_ICD_VENDORS";
    size_t count = json_array_size(child_at(driver, "devices"));

    if (child_at(driver, "error"))
        finding_add(findings, FAULT, "driver", phrase("%s: %s", library, text_at(driver, "error")),
                    phrase("Install that driver again, or remove %s.", origin).text);
    else if (count == 0)
        finding_add(findings, WARNING, "driver", phrase("%s has no device", library),
                    "Harmless if you lack its hardware. Otherwise check its kernel module; Rusticl "
                    "needs RUSTICL_ENABLE, and PoCL a writable cache folder.");
    else if (!child_at(survey, "error") &&
             !inventory_has(survey, "model", json_array_get(child_at(driver, "devices"), 0),
                            "model"))
        finding_add(findings, FAULT, "driver",
                    phrase("%s works, but your loader does not load it", library),
                    "Not every loader reads OCL_ICD_FILENAMES. Write the library's name into an "
                    ".icd file in /etc/OpenCL/vendors.");
    else
        finding_add(findings, FINE, "driver",
                    phrase("%s has %s", library, phrase_count((double)count, "device").text), NULL);
}

static void permissions_check(json_t *findings) {
    size_t before = json_array_size(findings);
    glob_t nodes = {0};

    glob("/dev/{dri/renderD*,kfd,nvidiactl,nvidia[0-9]*}", GLOB_BRACE, NULL, &nodes);
    for (size_t i = 0; i < nodes.gl_pathc; i++) {
        struct stat status = {0};

        if (access(nodes.gl_pathv[i], R_OK | W_OK) == 0)
            continue;
        stat(nodes.gl_pathv[i], &status);
        const struct group *group = status.st_gid ? getgrgid(status.st_gid) : NULL;
        finding_add(
            findings, WARNING, "permissions", phrase("you may not open %s", nodes.gl_pathv[i]),
            group ? phrase("Run `sudo usermod -aG %s $USER` and log in again.", group->gr_name).text
                  : "Have it given to a group that you are in, such as render.");
    }
    if (json_array_size(findings) == before)
        finding_add(findings, FINE, "permissions",
                    phrase(nodes.gl_pathc ? "you may open every GPU device file"
                                          : "there are no GPU device files"),
                    NULL);
    globfree(&nodes);
}

/* A warning, since everything but `tunectl run` works without them. */
static void layer_and_rewriter_check(json_t *findings) {
    CLEANUP(layer_run_free) LayerRun *run = NULL;
    json_auto_t *nothing = json_object(), *reply = NULL;

    if (layer_run_new(&(LayerOptions){0}, &run) < 0 || rewriter_ask(nothing, &reply) < 0)
        finding_add(findings, WARNING, "run", phrase("%s", failure()),
                    "Until that is repaired, `tunectl run` speeds up no program.");
    else
        finding_add(findings, FINE, "run", phrase("the layer is there, and the rewriter starts"),
                    NULL);
}

static void device_check(json_t *findings, const json_t *device, const json_t *theirs,
                         const char *title) {
    const char *name = text_at(device, "name");

    EACH (other, child_at(theirs, "devices"))
        if (same_at(device, other, "model") && same_at(device, other, "driver")) {
            finding_add(findings, FINE, "device", phrase("%s sees %s as you do", title, name),
                        NULL);
            return;
        }
    if (inventory_has(theirs, "model", device, "model"))
        finding_add(findings, FAULT, "device",
                    phrase("%s has another driver for %s than your %s", title, name,
                           text_at(device, "driverVersion")),
                    "After an upgrade run `tunectl rescan`. In a container, use the host's driver "
                    "or run layouttuned inside.");
    else
        finding_add(
            findings, FAULT, "device", phrase("you see %s, and %s does not", name, title),
            "Run `tunectl rescan`. If that does not help, give the daemon your OpenCL variables "
            "and device permissions (`systemctl edit layouttune`), or run layouttuned yourself.");
}

static bool location_is_shared(const json_t *device, const json_t *inventory) {
    EACH (other, child_at(inventory, "devices"))
        if (other != device && *text_at(device, "location") && same_at(device, other, "model") &&
            same_at(device, other, "location"))
            return true;
    return false;
}

static void their_device_check(json_t *findings, const json_t *device, const json_t *ours,
                               const json_t *theirs, const char *title) {
    const char *name = text_at(device, "name"), *id = text_at(device, "id");

    if (!inventory_has(ours, "model", device, "model"))
        finding_add(findings, WARNING, "device", phrase("%s sees %s, and you do not", title, name),
                    "To use it, check your device permissions and OpenCL variables.");
    if (child_at(device, "unusable"))
        finding_add(findings, WARNING, "device",
                    phrase("%s (%s) cannot be used: %s", name, id, text_at(device, "unusable")),
                    "Install a newer driver for it, or use another device.");
    if (location_is_shared(device, theirs))
        finding_add(findings, WARNING, "location",
                    phrase("%s (%s) has the same location as another device, %s", name, id,
                           text_at(device, "location")),
                    "Only their order tells them apart, so their ids can swap. They share their "
                    "results anyway; a newer driver may report UUIDs.");
}

/* Only a daemon gives devices their ids. */
static bool device_wanted(const Arguments *arguments, const json_t *device, const json_t *theirs) {
    EACH (other, child_at(theirs, "devices"))
        if (same_at(device, other, "model") &&
            request_wants_device(arguments, text_at(other, "id"), ""))
            return true;
    return request_wants_device(arguments, "", text_at(device, "name"));
}

/* The daemon's sentence ends with the remedy for its cause. */
static void database_fault_add(json_t *findings, const char *error) {
    const char *end = strrchr(error, ';');

    finding_add(findings, FAULT, "database",
                phrase("%.*s", (int)(end ? (size_t)(end - error) : strlen(error)), error),
                end ? phrase("To repair it,%s.", end + 1).text
                    : "Read the daemon's log, and restart it.");
}

static int daemon_check(const Arguments *arguments, json_t *findings, const json_t *ours,
                        Connection *daemon, const char *title) {
    json_auto_t *status = NULL, *theirs = NULL;

    TRY(daemon_call(daemon, "GetStatus", NULL, &status));
    finding_add(findings, FINE, "socket",
                phrase("%s answers: version %s, policy %s%s", title, text_at(status, "version"),
                       text_at(status, "policy"),
                       flag_at(status, "mayTune") ? "" : "; you may only query it"),
                NULL);
    if (child_at(status, "storeError"))
        database_fault_add(findings, text_at(status, "storeError"));
    else
        finding_add(findings, FINE, "database",
                    phrase("%s holds %s", text_at(status, "database"),
                           phrase_count(number_at(status, "results"), "result").text),
                    NULL);

    TRY(daemon_call(daemon, "ListDevices", NULL, &theirs));
    EACH (device, child_at(ours, "devices"))
        if (device_wanted(arguments, device, theirs))
            device_check(findings, device, theirs, title);
    EACH (device, child_at(theirs, "devices"))
        if (request_wants_device(arguments, text_at(device, "id"), text_at(device, "name")))
            their_device_check(findings, device, ours, theirs, title);
    return 0;
}

static void daemons_check(const Arguments *arguments, json_t *findings, const json_t *survey) {
    CLEANUP(daemons) Daemons daemons = {0};
    json_auto_t *ours = json_pack("{s:[]}", "devices");

    /* Driver by driver, so that a faulty one does not hide the others' devices. */
    EACH (driver, child_at(survey, "drivers"))
        json_array_extend(child_at(ours, "devices"), child_at(driver, "devices"));
    if (daemons_reach(arguments, REACH_BOTH, &daemons) < 0)
        finding_add(findings, FAULT, "socket", phrase("no daemon answers"), failure());
    for (unsigned i = 0; i < daemons.count; i++)
        if (daemon_check(arguments, findings, ours, daemons.each[i], daemons.titles[i]) < 0)
            finding_add(findings, FAULT, "socket", phrase("%s: %s", daemons.titles[i], failure()),
                        "Read its log (`journalctl -u layouttune`) and restart it.");
}

static void findings_print(const json_t *outcome) {
    CLEANUP(table_free) Table *table = table_new("||");

    EACH (finding, child_at(outcome, "findings")) {
        Style style = text_is(finding, "state", "ok")      ? GOOD
                      : text_is(finding, "state", "fault") ? BAD
                                                           : WARN;

        table_add(table, style, text_at(finding, "state"));
        table_add(table, BOLD, text_at(finding, "check"));
        table_add(table, PLAIN, text_at(finding, "message"));
        if (child_at(finding, "remedy")) {
            table_add(table, PLAIN, "");
            table_add(table, DIM, "  remedy");
            table_add(table, style, text_at(finding, "remedy"));
        }
    }
    table_print(table);
}

int verb_doctor(const Arguments *arguments) {
    json_auto_t *survey = NULL, *findings = json_array();
    uint64_t timeout_ms = DEFAULT_TIMEOUT_MS;
    bool healthy = true;

    TRY(option_duration_ms(arguments, OPTION_TIMEOUT, &timeout_ms));
    TRY(survey_take(timeout_ms, &survey));
    loader_check(findings, survey);
    EACH (driver, child_at(survey, "drivers"))
        driver_check(findings, survey, driver);
    permissions_check(findings);
    layer_and_rewriter_check(findings);
    daemons_check(arguments, findings, survey);
    EACH (finding, findings)
        healthy &= !text_is(finding, "state", "fault");

    json_auto_t *outcome = json_pack("{s:b, s:O}", "healthy", healthy, "findings", findings);
    verb_output(arguments, outcome, findings_print);
    return healthy ? 0 : EXIT_FAILURE;
}
