/* Query, QueryKernels and GetResult. */
#include "daemon/answers/answers.h"
#include "daemon/answers/listings.h"
#include "daemon/methods/methods.h"

#include <string.h>

static int reply_answer(Daemon *daemon, Call *call, const Question *question, const Device *device,
                        const char *why_no_device) {
    CLEANUP(text_clear) Text answer = {0};
    Source source;

    TRY(answer_print(daemon->store, question, device, why_no_device, &answer, &source));
    return call_reply_text(call, &answer);
}

static int reply_default(Daemon *daemon, Call *call, const Question *question) {
    CLEANUP(free) char *why = strdup(failure());

    return reply_answer(daemon, call, question, NULL, why);
}

/* Stands for a device whose limits are not known. */
static Device device_without_limits(void) {
    const uint64_t any = UINT32_MAX;

    return (Device){.kind = DEVICE_OTHER,
                    .limits = {MAX_ARRAY_BYTES,
                               MAX_ARRAY_BYTES,
                               any,
                               any,
                               {any, any, any},
                               any,
                               any,
                               any,
                               1,
                               ~0U,
                               ~0U,
                               ~0U,
                               true,
                               true,
                               300}};
}

/* The caller's model and driver are not in the survey, or there is no survey yet. */
static int answer_stranger(Daemon *daemon, Call *call, const Question *question,
                           const DeviceRef *ref) {
    const Survey *survey = &daemon->inventory.survey;
    const Device *sibling = NULL;
    CLEANUP(text_clear) Text answer = {0};
    Source source;

    inventory_hint(&daemon->inventory);
    survey_select(survey, &daemon->config, &(DeviceRef){.model = ref->model}, &sibling);
    Device device = sibling ? *sibling : device_without_limits();
    snprintf(device.model, sizeof device.model, "%s", ref->model);
    snprintf(device.driver, sizeof device.driver, "%s", ref->driver ? ref->driver : "");
    if (sibling)
        return reply_answer(daemon, call, question, &device, NULL);

    /* Only what has run on that model at this very size is known to fit it. */
    if (answer_print(daemon->store, question, &device, NULL, &answer, &source) == 0 &&
        source == SOURCE_MEASURED)
        return call_reply_text(call, &answer);
    if (daemon->inventory.scans_finished == 0)
        failure_set("the daemon has only just started and is still looking for devices");
    else
        survey_fail_no_device(survey, ref);
    return reply_default(daemon, call, question);
}

int method_query(Daemon *daemon, Call *call, json_t *parameters) {
    CLEANUP(text_clear) Text answer = {0};
    const Device *device;
    Question question;
    DeviceRef ref;
    Source source;

    TRY_PARAMETER(field_object(parameters, "problem", REQUIRED, &(json_t *){NULL}));
    TRY_PARAMETER(device_ref_from_parameters(parameters, &ref));
    TRY(question_from_json(parameters, &question));
    TRY_PARAMETER(field_bool(parameters, "brief", OPTIONAL, &question.brief));

    bool by_model = ref.model && !ref.id;
    if (!by_model && !inventory_ready(&daemon->inventory))
        return call_wait(call);
    int r = survey_select(&daemon->inventory.survey, &daemon->config, &ref, &device);
    if (r < 0 && by_model)
        return answer_stranger(daemon, call, &question, &ref);
    if (r < 0)
        return device_ref_is_empty(&ref) ? reply_default(daemon, call, &question) : r;

    TRY(answer_print(daemon->store, &question, device, NULL, &answer, &source));
    for (unsigned i = 0; source != SOURCE_MEASURED && i < question.n_stages; i++)
        automatic_note_query(&daemon->automatic, device, &question.stages[i].problem, call->uid);
    return call_reply_text(call, &answer);
}

int method_query_kernels(Daemon *daemon, Call *call, json_t *parameters) {
    CLEANUP(text_clear) Text reply = {0};
    const char *model, *driver, *program;

    TRY_PARAMETER(field_string(parameters, "model", REQUIRED, &model));
    TRY_PARAMETER(field_string(parameters, "driver", REQUIRED, &driver));
    TRY_PARAMETER(field_string(parameters, "program", REQUIRED, &program));
    store_begin_reads(daemon->store);
    int r = list_program_kernels(daemon->store, model, driver, program, parameters, &reply);
    store_end_reads(daemon->store);
    return r < 0 ? r : call_reply_text(call, &reply);
}

int method_get_result(Daemon *daemon, Call *call, json_t *parameters) {
    const Device *device;
    json_t *json, *reply;
    Problem problem;
    DeviceRef ref;

    TRY_PARAMETER(field_object(parameters, "problem", REQUIRED, &json));
    TRY_PARAMETER(device_ref_from_parameters(parameters, &ref));
    TRY(problem_from_json(json, &problem));
    TRY(survey_select(&daemon->inventory.survey, &daemon->config, &ref, &device));
    TRY(answer_result(daemon->store, &problem, device, &reply));
    return call_reply(call, reply);
}
