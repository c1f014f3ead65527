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
    unsigned language_version; /* the newest OpenCL C, as 120, 200 or 300 */
} Limits;

static inline unsigned image_format_bit(unsigned element_bytes, unsigned components) {
    return 1U << (element_bytes / 2 * 3 + components / 2);
}

#define DEVICE_TEXT_SIZE 256

typedef struct {
    char id[HASH_TEXT_SIZE];     /* this one device; set by the daemon */
    char model[HASH_TEXT_SIZE];  /* with `driver`, what results belong to */
    char driver[HASH_TEXT_SIZE]; /* covers the driver, device and platform versions */
    char name[DEVICE_TEXT_SIZE], vendor[DEVICE_TEXT_SIZE], platform[DEVICE_TEXT_SIZE];
    char driver_version[DEVICE_TEXT_SIZE];
    char location[DEVICE_TEXT_SIZE]; /* UUID or PCI address; empty if the driver gives neither */
    DeviceKind kind;
    unsigned compute_units, preferred_vector_width;
    Limits limits;
} Device;

/* Varlink type Device. */
int device_from_json(const json_t *json, Device *ret);
json_t *device_to_json(const Device *device);
