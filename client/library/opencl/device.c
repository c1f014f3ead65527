#include "client/library/opencl/image_formats.h"
#include "client/library/opencl/opencl.h"

#include <CL/cl_ext.h>
#include <stdio.h>
#include <string.h>

/* From vendors' extensions that not every cl_ext.h has. */
#define DEVICE_KERNEL_EXEC_TIMEOUT_NV 0x4005
#define DEVICE_PCI_BUS_NV 0x4008
#define DEVICE_PCI_SLOT_NV 0x4009
#define DEVICE_PCI_DOMAIN_NV 0x400A
#define DEVICE_TOPOLOGY_AMD 0x4037
#define DEVICE_BOARD_NAME_AMD 0x4038

#define ALL_FORMATS 0x1ffU

#define ASK(device, name, ret) \
    opencl_check(clGetDeviceInfo(device, name, sizeof *(ret), ret, NULL), "asking for " #name)

/* For what a driver need not know. The result keeps its value then. */
#define ASK_IF_KNOWN(device, name, ret) \
    (clGetDeviceInfo(device, name, sizeof *(ret), ret, NULL) == CL_SUCCESS)

/* A string of the device or, if that is NULL, of the platform. The caller frees it. */
static int ask_string(cl_device_id device, cl_platform_id platform, cl_uint name, char **ret) {
    const char *doing = "asking for the device's description";
    size_t size = 0;

    TRY(opencl_check(device ? clGetDeviceInfo(device, name, 0, NULL, &size)
                            : clGetPlatformInfo(platform, name, 0, NULL, &size),
                     doing));
    *ret = calloc(size + 1, 1);
    if (!*ret)
        return fail_memory();
    return opencl_check(device ? clGetDeviceInfo(device, name, size, *ret, NULL)
                               : clGetPlatformInfo(platform, name, size, *ret, NULL),
                        doing);
}

/* The same without outer spaces, cut to fit. */
static int ask_text(cl_device_id device, cl_platform_id platform, cl_uint name,
                    char ret[DEVICE_TEXT_SIZE]) {
    CLEANUP(free) char *text = NULL;

    TRY(ask_string(device, platform, name, &text));
    const char *start = text + strspn(text, " ");
    size_t length = strnlen(start, DEVICE_TEXT_SIZE - 1);
    while (length > 0 && start[length - 1] == ' ')
        length--;
    memcpy(ret, start, length);
    ret[length] = 0;
    return 0;
}

static bool is_before_1_2(const char *version, const char *prefix) {
    size_t length = strlen(prefix);

    return strncmp(version, prefix, length) == 0 && strncmp(version + length, "1.2", 3) < 0;
}

static int describe_identity(cl_device_id id, Device *device) {
    char device_version[DEVICE_TEXT_SIZE], platform_version[DEVICE_TEXT_SIZE];
    char board[DEVICE_TEXT_SIZE] = "";
    cl_platform_id platform;
    cl_device_type type;

    TRY(opencl_check(
        clGetDeviceInfo(id, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform, NULL),
        "asking for the device's platform"));
    TRY(ASK(id, CL_DEVICE_TYPE, &type));
    TRY(ASK(id, CL_DEVICE_MAX_COMPUTE_UNITS, &device->compute_units));
    TRY(ASK(id, CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT, &device->preferred_vector_width));
    TRY(ask_text(id, NULL, CL_DEVICE_NAME, device->name));
    TRY(ask_text(id, NULL, CL_DEVICE_VENDOR, device->vendor));
    TRY(ask_text(id, NULL, CL_DRIVER_VERSION, device->driver_version));
    TRY(ask_text(id, NULL, CL_DEVICE_VERSION, device_version));
    TRY(ask_text(NULL, platform, CL_PLATFORM_NAME, device->platform));
    TRY(ask_text(NULL, platform, CL_PLATFORM_VERSION, platform_version));

    /* A simulator claims every type at once. */
    type &= CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_CPU;
    device->kind = type == CL_DEVICE_TYPE_GPU   ? DEVICE_GPU
                   : type == CL_DEVICE_TYPE_CPU ? DEVICE_CPU
                                                : DEVICE_OTHER;

    /* ROCm names only the chip, which several boards share. */
    if (strncmp(device->name, "gfx", 3) == 0)
        ask_text(id, NULL, DEVICE_BOARD_NAME_AMD, board);
    uint64_t versions = hash_text(hash_text(HASH_START, device->driver_version), device_version);
    device_make_keys(device, board, hash_text(versions, platform_version));
    if (is_before_1_2(device_version, "OpenCL "))
        device->limits.language_version = 110;
    return 0;
}

static bool ask_pci_address(cl_device_id id, const char *extensions,
                            cl_device_pci_bus_info_khr *ret) {
    unsigned char topology[24];
    cl_uint slot;

    if (strstr(extensions, "cl_khr_pci_bus_info"))
        return ASK_IF_KNOWN(id, CL_DEVICE_PCI_BUS_INFO_KHR, ret);
    if (strstr(extensions, "cl_nv_device_attribute_query") &&
        ASK_IF_KNOWN(id, DEVICE_PCI_BUS_NV, &ret->pci_bus) &&
        ASK_IF_KNOWN(id, DEVICE_PCI_SLOT_NV, &slot)) {
        (void)ASK_IF_KNOWN(id, DEVICE_PCI_DOMAIN_NV, &ret->pci_domain);
        ret->pci_device = slot >> 3;
        ret->pci_function = slot & 7;
        return true;
    }
    if (strstr(extensions, "cl_amd_device_attribute_query") &&
        ASK_IF_KNOWN(id, DEVICE_TOPOLOGY_AMD, &topology)) {
        *ret = (cl_device_pci_bus_info_khr){0, topology[21], topology[22], topology[23]};
        return true;
    }
    return false;
}

static void describe_location(cl_device_id id, const char *extensions, Device *device) {
    unsigned char uuid[CL_UUID_SIZE_KHR];
    cl_device_pci_bus_info_khr pci = {0};
    char *end = device->location;

    if (ask_pci_address(id, extensions, &pci))
        snprintf(device->pci_address, PCI_ADDRESS_SIZE, "%04x:%02x:%02x.%x", pci.pci_domain,
                 pci.pci_bus, pci.pci_device, pci.pci_function);
    if (strstr(extensions, "cl_khr_device_uuid") && ASK_IF_KNOWN(id, CL_DEVICE_UUID_KHR, &uuid))
        for (unsigned i = 0; i < sizeof uuid; i++)
            end += snprintf(end, 4, "%s%02x", i >= 4 && i <= 10 && i % 2 == 0 ? "-" : "", uuid[i]);
    else
        memcpy(device->location, device->pci_address, PCI_ADDRESS_SIZE);
}

static bool has_watchdog(cl_device_id id, const char *extensions) {
    cl_bool limited = CL_FALSE;

    return strstr(extensions, "cl_nv_device_attribute_query") &&
           ASK_IF_KNOWN(id, DEVICE_KERNEL_EXEC_TIMEOUT_NV, &limited) && limited;
}

static unsigned language_version(cl_device_id id) {
    cl_name_version versions[16];
    char text[DEVICE_TEXT_SIZE] = "";
    size_t size = 0;
    unsigned newest = 0;

    if (clGetDeviceInfo(id, CL_DEVICE_OPENCL_C_ALL_VERSIONS, sizeof versions, versions, &size) ==
        CL_SUCCESS)
        for (size_t i = 0; i < size / sizeof versions[0]; i++)
            newest = MAX(newest, CL_VERSION_MAJOR(versions[i].version) * 100 +
                                     CL_VERSION_MINOR(versions[i].version) * 10);
    if (ASK_IF_KNOWN(id, CL_DEVICE_OPENCL_C_VERSION, &text) && is_before_1_2(text, "OpenCL C "))
        return 110;
    if (newest == 0 && strncmp(text, "OpenCL C 2", 10) == 0)
        return 200;
    return newest >= 300 ? 300 : newest >= 200 ? 200 : 120;
}

static int describe_limits(cl_device_id id, const char *extensions, Limits *limits) {
    size_t items, group[16] = {1, 1, 1};
    cl_device_fp_config f64 = 0;

    TRY(ASK(id, CL_DEVICE_GLOBAL_MEM_SIZE, &limits->memory_bytes));
    TRY(ASK(id, CL_DEVICE_MAX_MEM_ALLOC_SIZE, &limits->max_allocation_bytes));
    TRY(ASK(id, CL_DEVICE_LOCAL_MEM_SIZE, &limits->local_memory_bytes));
    TRY(ASK(id, CL_DEVICE_MAX_WORK_GROUP_SIZE, &items));
    TRY(ASK(id, CL_DEVICE_MAX_WORK_ITEM_SIZES, &group));
    limits->max_work_group_items = items;
    for (unsigned axis = 0; axis < 3; axis++)
        limits->max_work_group[axis] = group[axis];
    limits->f64 = ASK_IF_KNOWN(id, CL_DEVICE_DOUBLE_FP_CONFIG, &f64) && f64 != 0;
    limits->atomics_64 = strstr(extensions, "cl_khr_int64_base_atomics");
    if (limits->language_version == 0)
        limits->language_version = language_version(id);
    return 0;
}

static unsigned format_bit(const cl_image_format *format) {
    const ImageElement *element = image_element(format->image_channel_data_type);
    unsigned components = image_channels(format->image_channel_order);

    if (!element || element->texels != TEXELS_UNSIGNED || components == 0)
        return 0;
    return image_format_bit(type_bytes(element->type), components);
}

/* A driver that refuses the question has no such formats. */
static unsigned ask_formats(cl_context context, cl_mem_flags flags, cl_mem_object_type type) {
    cl_image_format formats[512];
    cl_uint count = 0;
    unsigned bits = 0;

    if (!context)
        return ALL_FORMATS;
    if (clGetSupportedImageFormats(context, flags, type, COUNT_OF(formats), formats, &count) ==
        CL_SUCCESS)
        for (size_t i = 0; i < MIN(count, COUNT_OF(formats)); i++)
            bits |= format_bit(&formats[i]);
    return bits;
}

static int describe_images(cl_device_id id, cl_context context, Limits *limits) {
    size_t width, height, buffer_texels = 0;
    cl_uint alignment = 0, read_write_arguments = 0;
    cl_bool supported;

    TRY(ASK(id, CL_DEVICE_IMAGE_SUPPORT, &supported));
    if (!supported)
        return 0;
    TRY(ASK(id, CL_DEVICE_IMAGE2D_MAX_WIDTH, &width));
    TRY(ASK(id, CL_DEVICE_IMAGE2D_MAX_HEIGHT, &height));
    limits->image_width_texels = width;
    limits->image_height_texels = height;
    limits->image_formats = ask_formats(context, CL_MEM_READ_WRITE, CL_MEM_OBJECT_IMAGE2D);
    if (ASK_IF_KNOWN(id, CL_DEVICE_IMAGE_MAX_BUFFER_SIZE, &buffer_texels) && buffer_texels > 0) {
        limits->image_buffer_texels = buffer_texels;
        limits->image_buffer_formats =
            ask_formats(context, CL_MEM_READ_WRITE, CL_MEM_OBJECT_IMAGE1D_BUFFER);
    }
    if (ASK_IF_KNOWN(id, CL_DEVICE_IMAGE_PITCH_ALIGNMENT, &alignment))
        limits->image_pitch_alignment_texels = alignment;
    if (limits->language_version >= 200 &&
        ASK_IF_KNOWN(id, CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS, &read_write_arguments) &&
        read_write_arguments > 0)
        limits->read_write_formats =
            ask_formats(context, CL_MEM_KERNEL_READ_AND_WRITE, CL_MEM_OBJECT_IMAGE2D);
    return 0;
}

int device_describe(cl_device_id device, cl_context context, Device *ret) {
    CLEANUP(free) char *extensions = NULL;
    Device described = {0};

    if (!device)
        return fail(EINVAL, "the OpenCL device is NULL");
    TRY(describe_identity(device, &described));
    TRY(ask_string(device, NULL, CL_DEVICE_EXTENSIONS, &extensions));
    describe_location(device, extensions, &described);
    described.watchdog = has_watchdog(device, extensions);
    TRY(describe_limits(device, extensions, &described.limits));
    TRY(describe_images(device, context, &described.limits));
    *ret = described;
    return 0;
}

int queue_describe(cl_command_queue queue, Device *ret) {
    cl_context context;
    cl_device_id device;

    TRY(queue_owners(queue, &context, &device));
    return device_describe(device, context, ret);
}
