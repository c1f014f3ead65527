#include "daemon/devices/select.h"

#include <string.h>

int device_ref_from_parameters(const json_t *parameters, DeviceRef *ret) {
    json_t *json = NULL;

    *ret = (DeviceRef){0};
    TRY(field_object(parameters, "device", OPTIONAL, &json));
    TRY(field_string(json, "id", OPTIONAL, &ret->id));
    TRY(field_string(json, "model", OPTIONAL, &ret->model));
    return field_string(json, "driver", OPTIONAL, &ret->driver);
}

bool device_ref_is_empty(const DeviceRef *ref) {
    return !ref->id && !ref->model && !ref->driver;
}

static bool has_keys(const DeviceRef *ref, const char *model, const char *driver) {
    return (!ref->model || strcmp(ref->model, model) == 0) &&
           (!ref->driver || strcmp(ref->driver, driver) == 0);
}

bool device_ref_matches(const DeviceRef *ref, const Device *device) {
    return (!ref->id || strcasecmp(ref->id, device->id) == 0 ||
            strcasecmp(ref->id, device->former_id) == 0 || strcasestr(device->name, ref->id)) &&
           (has_keys(ref, device->model, device->driver) ||
            (device->former_model[0] &&
             has_keys(ref, device->former_model, device->former_driver)));
}

bool device_is_twin(const Device *a, const Device *b) {
    return strcmp(a->model, b->model) == 0 && strcmp(a->driver, b->driver) == 0;
}

bool device_is_ignored(const Config *config, const Device *device) {
    const json_t *entry;
    size_t i;

    json_array_foreach (config->ignored_devices, i, entry)
        if (device_ref_matches(&(DeviceRef){.id = json_string_value(entry)}, device))
            return true;
    return false;
}

int device_check_tunable(const Config *config, const Device *device) {
    if (device_is_ignored(config, device))
        return fail(EPERM,
                    "the config leaves %s alone; take it out of \"ignoreDevices\" to tune it",
                    device->name);
    if (device_unusable(device))
        return fail(EOPNOTSUPP, "%s cannot be tuned: %s", device->name, device_unusable(device));
    return 0;
}

bool device_is_tuned_unasked(const Config *config, const Device *device) {
    return config->policy == POLICY_AUTO && !device_is_ignored(config, device) &&
           !device_unusable(device) &&
           (config->tune_displays || (!device->display && !device->watchdog));
}

const Device *survey_find_id(const Survey *survey, const char *id) {
    for (size_t i = 0; i < survey->n_devices; i++)
        if (strcmp(survey->devices[i].id, id) == 0)
            return &survey->devices[i];
    return NULL;
}

int survey_fail_no_device(const Survey *survey, const DeviceRef *ref) {
    if (survey->drivers.count == 0)
        return fail(ENODEV, "the daemon finds no OpenCL driver; install one (pocl-opencl-icd runs "
                            "on any CPU), or name it in the daemon's OCL_ICD_FILENAMES");
    if (ref->id)
        failure_set("no device matches \"%.100s\" (see `tunectl devices`)", ref->id);
    else if (survey->n_devices > 0)
        failure_set("the daemon does not see this device with this driver, so the caller's "
                    "environment or container has its own; run layouttuned there, or compare "
                    "the two with `tunectl doctor`");
    else
        failure_set("the daemon finds no OpenCL device (see `tunectl doctor`)");

    for (size_t i = 0; i < survey->n_devices; i++)
        failure_set("%s%s%s", failure(), i ? ", " : "; it has ", survey->devices[i].name);
    for (size_t i = 0; i < survey->drivers.count; i++)
        if (survey->drivers.items[i].error)
            failure_set("%s; driver %s: %s", failure(), survey->drivers.items[i].library,
                        survey->drivers.items[i].error);
    return -ENODEV;
}

static bool is_named_in_full(const DeviceRef *ref, const Device *device) {
    return ref->id && strcasecmp(ref->id, device->name) == 0;
}

static unsigned preference(const Config *config, const DeviceRef *ref, const Device *device) {
    return 8U * is_named_in_full(ref, device) + 4U * !device_unusable(device) +
           2U * !device_is_ignored(config, device) + (device->kind == DEVICE_GPU);
}

int survey_select(const Survey *survey, const Config *config, const DeviceRef *ref,
                  const Device **ret) {
    const Device *best = NULL;

    for (size_t i = 0; i < survey->n_devices; i++) {
        const Device *device = &survey->devices[i];

        if (device_ref_matches(ref, device) &&
            (!best || preference(config, ref, device) > preference(config, ref, best)))
            best = device;
    }
    if (!best) {
        survey_fail_no_device(survey, ref);
        return -ENODEV;
    }
    for (size_t i = 0; ref->id && !is_named_in_full(ref, best) && i < survey->n_devices; i++) {
        const Device *other = &survey->devices[i];

        if (device_ref_matches(ref, other) && strcmp(other->name, best->name) != 0)
            return fail(ENODEV, "\"%s\" matches both %s (%s) and %s (%s); give one id", ref->id,
                        best->name, best->id, other->name, other->id);
    }
    *ret = best;
    return 0;
}

bool survey_is_delegate(const Survey *survey, const Config *config, const DeviceRef *ref,
                        bool unasked, const Device *device) {
    for (const Device *other = survey->devices; other <= device; other++)
        if (device_is_twin(other, device) && device_ref_matches(ref, other) &&
            (unasked ? device_is_tuned_unasked(config, other)
                     : device_check_tunable(config, other) == 0))
            return other == device;
    return false;
}
