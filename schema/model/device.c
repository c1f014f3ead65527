#include "schema/model/device.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

static const Names device_kind_names = {"device kind", DEVICE_KIND_COUNT,
                                        (const char *const[]){"gpu", "cpu", "other"}};

static bool names_software(const char *part, size_t length) {
    static const char *const starts[] = {"LLVM ", "DRM ", "ACO", "radeonsi"};

    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (strncmp(part, starts[i], strlen(starts[i])) == 0)
            return true;
    return isdigit((unsigned char)part[0]) && memchr(part, '.', length); /* Linux's version */
}

/* Mesa names a device "Radeon RX 6800 (navi21, LLVM 15.0.6, DRM 3.49, 6.1.0-13-amd64)", so the name
 * changes with each update. Returns false if this one holds no version. */
static bool name_without_versions(const char *name, char ret[DEVICE_TEXT_SIZE]) {
    const char *list = strrchr(name, '(');

    snprintf(ret, DEVICE_TEXT_SIZE, "%s", name);
    if (!list || (!strstr(list, "LLVM ") && !strstr(list, "DRM ")))
        return false;
    char *end = ret + (list - name);
    for (const char *part = list; *part && *part != ')';) {
        part += strspn(part, "(, ");
        size_t length = strcspn(part, ",)");

        for (size_t i = 0; i < length && !names_software(part, length); i++)
            *end++ = (char)tolower((unsigned char)part[i]);
        part += length;
    }
    *end = '\0';
    return true;
}

/* Memory sizes stay out of the key: on some drivers they depend on who asks. */
static void model_key(const Device *device, const char *name, char ret[HASH_TEXT_SIZE]) {
    uint64_t hash =
        hash_text(hash_text(hash_text(HASH_START, device->vendor), name), device->platform);

    /* GPUs of one name come in several sizes. A CPU's count only reflects the caller's affinity. */
    if (device->kind == DEVICE_GPU) {
        char units[16];

        snprintf(units, sizeof units, "%u", device->compute_units);
        hash = hash_text(hash, units);
    }
    hash_format(hash, ret);
}

/* The versions that are taken out of a name count as the driver's. */
static void driver_key(const char *former_driver, const char *name, char ret[HASH_TEXT_SIZE]) {
    char steady[DEVICE_TEXT_SIZE];

    if (name_without_versions(name, steady))
        hash_format(hash_text(hash_text(HASH_START, former_driver), name), ret);
    else
        snprintf(ret, HASH_TEXT_SIZE, "%s", former_driver);
}

void device_make_keys(Device *device, const char *board, uint64_t versions_hash) {
    char name[DEVICE_TEXT_SIZE];

    model_key(device, device->name, device->former_model);
    hash_format(versions_hash, device->former_driver);
    if (board[0] && !strstr(device->name, board)) {
        snprintf(name, sizeof name, "%.120s (%.120s)", board, device->name);
        memcpy(device->name, name, sizeof name);
    }
    name_without_versions(device->name, name);
    model_key(device, name, device->model);
    driver_key(device->former_driver, device->name, device->driver);
    if (strcmp(device->model, device->former_model) == 0)
        device->former_model[0] = device->former_driver[0] = '\0';
}

bool device_inherits(const Device *device, const char *model, const char *name, const char *driver,
                     char ret_driver[HASH_TEXT_SIZE]) {
    char steady[DEVICE_TEXT_SIZE], then[HASH_TEXT_SIZE], now[HASH_TEXT_SIZE];

    if (strlen(name) >= DEVICE_TEXT_SIZE || strcmp(model, device->model) == 0)
        return false;
    name_without_versions(name, steady);
    model_key(device, name, then);
    model_key(device, steady, now);
    driver_key(driver, name, ret_driver);
    return strcmp(model, device->former_model) == 0 ||
           (strcmp(model, then) == 0 && strcmp(device->model, now) == 0);
}

const char *device_unusable(const Device *device) {
    unsigned version = device->limits.language_version;

    if (version == 0 || version >= 120)
        return NULL;
    return "its driver is older than OpenCL 1.2, which tuning needs; use another driver, such as "
           "Rusticl in place of Mesa's Clover";
}

static int field_text(const json_t *json, const char *key, Presence presence, char *ret,
                      size_t size) {
    const char *text = "";

    TRY(field_string(json, key, presence, &text));
    if (strlen(text) >= size)
        return field_blame(key, fail(EINVAL, "\"%s\" is longer than %zu bytes", key, size - 1));
    memcpy(ret, text, strlen(text) + 1);
    return 0;
}

static int field_size(const json_t *json, const char *key, uint64_t *ret) {
    return field_u64(json, key, REQUIRED, 0, INT64_MAX, ret);
}

static int limits_from_json(const json_t *json, Limits *ret) {
    TRY(field_size(json, "memoryBytes", &ret->memory_bytes));
    TRY(field_size(json, "maxAllocationBytes", &ret->max_allocation_bytes));
    TRY(field_size(json, "localMemoryBytes", &ret->local_memory_bytes));
    TRY(field_size(json, "maxWorkGroupItems", &ret->max_work_group_items));
    TRY(field_u64_list(json, "maxWorkGroup", REQUIRED, 0, INT64_MAX, 3, ret->max_work_group));
    TRY(field_size(json, "imageWidthTexels", &ret->image_width_texels));
    TRY(field_size(json, "imageHeightTexels", &ret->image_height_texels));
    TRY(field_size(json, "imageBufferTexels", &ret->image_buffer_texels));
    TRY(field_size(json, "imagePitchAlignmentTexels", &ret->image_pitch_alignment_texels));
    TRY(field_unsigned(json, "imageFormats", REQUIRED, 0, UINT32_MAX, &ret->image_formats));
    TRY(field_unsigned(json, "imageBufferFormats", REQUIRED, 0, UINT32_MAX,
                       &ret->image_buffer_formats));
    TRY(field_unsigned(json, "readWriteFormats", REQUIRED, 0, UINT32_MAX,
                       &ret->read_write_formats));
    TRY(field_bool(json, "f64", REQUIRED, &ret->f64));
    TRY(field_bool(json, "atomics64", REQUIRED, &ret->atomics_64));
    return field_unsigned(json, "languageVersion", REQUIRED, 0, UINT32_MAX, &ret->language_version);
}

int device_from_json(const json_t *json, Device *ret) {
    Device device = {.kind = DEVICE_OTHER};
    json_t *limits = NULL;

    TRY(field_text(json, "id", REQUIRED, device.id, HASH_TEXT_SIZE));
    TRY(field_text(json, "name", REQUIRED, device.name, DEVICE_TEXT_SIZE));
    TRY(field_text(json, "driverVersion", REQUIRED, device.driver_version, DEVICE_TEXT_SIZE));
    TRY(field_text(json, "model", OPTIONAL, device.model, HASH_TEXT_SIZE));
    TRY(field_text(json, "driver", OPTIONAL, device.driver, HASH_TEXT_SIZE));
    TRY(field_text(json, "vendor", OPTIONAL, device.vendor, DEVICE_TEXT_SIZE));
    TRY(field_text(json, "platform", OPTIONAL, device.platform, DEVICE_TEXT_SIZE));
    TRY(field_text(json, "location", OPTIONAL, device.location, DEVICE_TEXT_SIZE));
    TRY(field_text(json, "pciAddress", OPTIONAL, device.pci_address, PCI_ADDRESS_SIZE));
    TRY(field_text(json, "formerModel", OPTIONAL, device.former_model, HASH_TEXT_SIZE));
    TRY(field_text(json, "formerDriver", OPTIONAL, device.former_driver, HASH_TEXT_SIZE));
    TRY(field_bool(json, "watchdog", OPTIONAL, &device.watchdog));
    TRY(field_bool(json, "display", OPTIONAL, &device.display));
    TRY(field_enum(json, "kind", OPTIONAL, &device_kind_names, &device.kind));
    TRY(field_unsigned(json, "computeUnits", OPTIONAL, 0, UINT32_MAX, &device.compute_units));
    TRY(field_unsigned(json, "preferredVectorWidth", OPTIONAL, 0, UINT32_MAX,
                       &device.preferred_vector_width));
    TRY(field_object(json, "limits", OPTIONAL, &limits));
    if (limits)
        TRY(limits_from_json(limits, &device.limits));
    *ret = device;
    return 0;
}

/* Some drivers say "no limit" with all bits set, which JSON's integers do not reach. */
static json_int_t size_to_json(uint64_t size) {
    return (json_int_t)MIN(size, INT64_MAX);
}

static json_t *limits_to_json(const Limits *limits) {
    const uint64_t *group = limits->max_work_group;

    return json_pack("{sI sI sI sI s[III] sI sI sI sI sI sI sI sb sb sI}", "memoryBytes",
                     size_to_json(limits->memory_bytes), "maxAllocationBytes",
                     size_to_json(limits->max_allocation_bytes), "localMemoryBytes",
                     size_to_json(limits->local_memory_bytes), "maxWorkGroupItems",
                     size_to_json(limits->max_work_group_items), "maxWorkGroup",
                     size_to_json(group[0]), size_to_json(group[1]), size_to_json(group[2]),
                     "imageWidthTexels", size_to_json(limits->image_width_texels),
                     "imageHeightTexels", size_to_json(limits->image_height_texels),
                     "imageBufferTexels", size_to_json(limits->image_buffer_texels),
                     "imagePitchAlignmentTexels",
                     size_to_json(limits->image_pitch_alignment_texels), "imageFormats",
                     (json_int_t)limits->image_formats, "imageBufferFormats",
                     (json_int_t)limits->image_buffer_formats, "readWriteFormats",
                     (json_int_t)limits->read_write_formats, "f64", limits->f64, "atomics64",
                     limits->atomics_64, "languageVersion", (json_int_t)limits->language_version);
}

static const char *unless_empty(const char *text) {
    return text[0] ? text : NULL;
}

json_t *device_to_json(const Device *device) {
    return json_pack(
        "{ss so so ss ss so so so ss sI sI so ss* ss* ss* so* so* ss*}", "id", device->id, "name",
        text_to_json(device->name), "driverVersion", text_to_json(device->driver_version), "model",
        device->model, "driver", device->driver, "vendor", text_to_json(device->vendor), "platform",
        text_to_json(device->platform), "location", text_to_json(device->location), "kind",
        device_kind_names.names[device->kind], "computeUnits", (json_int_t)device->compute_units,
        "preferredVectorWidth", (json_int_t)device->preferred_vector_width, "limits",
        limits_to_json(&device->limits), "pciAddress", unless_empty(device->pci_address),
        "formerModel", unless_empty(device->former_model), "formerDriver",
        unless_empty(device->former_driver), "watchdog", device->watchdog ? json_true() : NULL,
        "display", device->display || device->watchdog ? json_true() : NULL, "unusable",
        device_unusable(device));
}
