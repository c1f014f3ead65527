#include "daemon/varlink/call.h"

#include "schema/base/fields.h"
#include "schema/protocol/wire.h"

#define CONGESTED_BYTES 32768

static void send_json(Call *call, json_t *reply) {
    if (!call->oneway && (!reply || buffer_append_json(&call->output, reply, '\0') < 0))
        call->broken = true;
    json_decref(reply);
    /* The server writes once a handler has returned; anything later has to wake it. */
    if (call->state == CALL_HELD)
        call->wake(call);
}

static int finish(Call *call, json_t *reply) {
    send_json(call, reply);
    call->state = CALL_DONE;
    return 0;
}

int call_reply(Call *call, json_t *parameters) {
    if (parameters)
        return finish(call, json_pack("{s:o}", "parameters", parameters));
    call_fail(call, fail_memory());
    return 0;
}

int call_reply_bytes(Call *call, const char *reply, size_t size) {
    if (buffer_append(&call->output, reply, size) < 0)
        call->broken = true;
    call->state = CALL_DONE;
    return 0;
}

int call_reply_text(Call *call, const Text *parameters) {
    static const char start[] = "{\"parameters\":", end[] = "}";

    if (parameters->failed)
        return call_reply(call, NULL);
    if (!call->oneway && (buffer_append(&call->output, start, sizeof start - 1) < 0 ||
                          buffer_append(&call->output, parameters->bytes, parameters->size) < 0 ||
                          buffer_append(&call->output, end, sizeof end) < 0))
        call->broken = true;
    if (call->state == CALL_HELD)
        call->wake(call);
    call->state = CALL_DONE;
    return 0;
}

int call_service_error(Call *call, const char *name, json_t *parameters) {
    return finish(call, json_pack("{s:s+,s:o}", "error", "org.varlink.service.", name, "parameters",
                                  parameters));
}

void call_fail(Call *call, int code) {
    json_t *parameters = json_pack("{s:o}", "message", text_to_json(failure()));

    if (code == BAD_PARAMETER) {
        json_object_set_new(parameters, "parameter", text_to_json(field_at_fault()));
        call_service_error(call, "InvalidParameter", parameters);
    } else
        finish(call,
               json_pack("{s:s,s:o}", "error", wire_error_name(code), "parameters", parameters));
}

void call_stream(Call *call, json_t *parameters) {
    if (call->more)
        send_json(call, json_pack("{s:o,s:b}", "parameters", parameters, "continues", true));
    else
        json_decref(parameters);
}

bool call_congested(const Call *call) {
    return call->output.size > CONGESTED_BYTES;
}

int call_wait(Call *call) {
    call->state = CALL_WAITING;
    return 0;
}

int call_hold(Call *call, CallHolder holder) {
    call->state = CALL_HELD;
    call->holder = holder;
    return 0;
}
