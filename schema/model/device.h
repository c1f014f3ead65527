/* What is known of a device without holding it. */
#pragma once

#include "schema/base/fields.h"

typedef enum { DEVICE_GPU, DEVICE_CPU, DEVICE_OTHER, DEVICE_KIND_COUNT } DeviceKind;

typedef struct {
    uint64_t memory_bytes, max_allocation_bytes, local_memory_bytes;
    uint64_t max_work_group_items, max_work_group[3];
    uint64_t image_width_texels, image_height_texels, image_buffer_texels; /* 0: no images */
    uint64_t image_pitch_alignment_texels; /* 0: none from buffers */
    /* image_format_bit() sets: for image, for image_buffer, and for read_write kernels. */
    unsigned image_formats, image_buffer_formats, read_write_formats;
    bool f64, atomics_64;
    unsigned language_version; /* the newest OpenCL C, as 110 (or older), 120, 200 or 300 */
} Limits;

static inline unsigned image_format_bit(unsigned element_bytes, unsigned components) {
    return 1U << (element_bytes / 2 * 3 + components / 2);
}

#define DEVICE_TEXT_SIZE 256
#define PCI_ADDRESS_SIZE 24

typedef struct {
    char id[HASH_TEXT_SIZE];     /* this one device; set by the daemon */
    char model[HASH_TEXT_SIZE];  /* with `driver`, what results belong to */
    char driver[HASH_TEXT_SIZE]; /* covers the driver, device and platform versions */
    /* What earlier libraries send, and earlier results and configs have; empty if the same. */
    char former_id[HASH_TEXT_SIZE], former_model[HASH_TEXT_SIZE], former_driver[HASH_TEXT_SIZE];
    char name[DEVICE_TEXT_SIZE], vendor[DEVICE_TEXT_SIZE], platform[DEVICE_TEXT_SIZE];
    char driver_version[DEVICE_TEXT_SIZE];
    char location[DEVICE_TEXT_SIZE]; /* UUID or PCI address; empty if the driver gives neither */
    char pci_address[PCI_ADDRESS_SIZE];
    bool watchdog; /* the driver ends a kernel that runs for long */
    bool display;  /* a screen is on; set by the daemon */
    DeviceKind kind;
    unsigned compute_units, preferred_vector_width;
    Limits limits;
} Device;

/* Sets the keys, from the name, vendor, platform, kind and compute units. `board` is the product's
 * name where the driver's own is only the chip's, or else empty; it becomes part of the name. */
void device_make_keys(Device *device, const char *board, uint64_t versions_hash);

/* Whether a result with this model key and device name is this device's under its former keys,
 * with today's driver or another. If so, translates the result's driver key. */
bool device_inherits(const Device *device, const char *model, const char *name, const char *driver,
                     char ret_driver[HASH_TEXT_SIZE]);

/* Why nothing can be tuned on it, or NULL. */
const char *device_unusable(const Device *device);

/* Varlink type Device. */
int device_from_json(const json_t *json, Device *ret);
json_t *device_to_json(const Device *device);
