/* ListDevices and Rescan, and the device of a call that launches kernels. */
#include "daemon/methods/methods.h"

int method_list_devices(Daemon *daemon, Call *call, json_t *parameters) {
    const Survey *survey = &daemon->inventory.survey;
    json_t *devices = json_array();

    (void)parameters;
    for (size_t i = 0; i < survey->n_devices; i++)
        json_array_append_new(devices, device_to_json(&survey->devices[i]));
    return call_reply(call, json_pack("{s:o,s:o}", "devices", devices, "drivers",
                                      drivers_to_json(&survey->drivers)));
}

bool call_has_rescanned(Daemon *daemon, Call *call) {
    if (call->awaited_scan == 0)
        call->awaited_scan = inventory_rescan(&daemon->inventory);
    return daemon->inventory.scans_finished >= call->awaited_scan;
}

int method_rescan(Daemon *daemon, Call *call, json_t *parameters) {
    if (!call_has_rescanned(daemon, call))
        return call_wait(call);
    return method_list_devices(daemon, call, parameters);
}

int call_select_device(Daemon *daemon, Call *call, const json_t *parameters, const Device **ret) {
    DeviceRef ref;

    TRY_PARAMETER(device_ref_from_parameters(parameters, &ref));
    int r = survey_select(&daemon->inventory.survey, &daemon->config, &ref, ret);
    /* The caller holds this device, so its driver may be newer than the last scan. */
    if (r < 0 && ref.model && !call_has_rescanned(daemon, call))
        return call_wait(call);
    TRY(r);
    TRY(device_check_tunable(&daemon->config, *ret));
    TRY(store_check_writable(daemon->store));
    return 1;
}
