/* The two ways in which a loader takes this library: as a layer, or, if it has no layers, as a
 * driver without platforms that puts its hooks into the real drivers' tables. */
#include "client/layer/hooks/hooks.h"
#include "schema/model/drivers.h"

#include <CL/cl_layer.h>
#include <dlfcn.h>
#include <string.h>

#define MAX_PLATFORMS 16
#define TABLE_BEFORE(name) offsetof(cl_icd_dispatch, name)

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static cl_icd_dispatch hooks;
static bool started;

static void hooks_fill(void) {
    if (!started)
        report_open();
    started = true;
    hooks_add_queues(&hooks);
    hooks_add_memory(&hooks);
    hooks_add_transfers(&hooks);
    hooks_add_programs(&hooks);
    hooks_add_kernels(&hooks);
    hooks_add_events(&hooks);
    hooks_add_extensions(&hooks);
}

cl_int clGetLayerInfo(cl_layer_info param_name, size_t param_value_size, void *param_value,
                      size_t *param_value_size_ret) {
    cl_layer_api_version version = CL_LAYER_API_VERSION_100;

    if (param_name != CL_LAYER_API_VERSION)
        return CL_INVALID_VALUE;
    return info_reply(&version, sizeof version, param_value_size, param_value,
                      param_value_size_ret);
}

/* A loader cuts its list in place, and we and the program's children would get only that much. */
static void list_mend(const char *name, const char *copy_name) {
    const char *whole = secure_getenv(copy_name), *now = secure_getenv(name);

    if (whole && now && strncmp(whole, now, strlen(now)) == 0 && whole[strlen(now)] == ':')
        setenv(name, whole, 1);
}

/* We keep the loader's table, so it must stay even if the program closes it and opens it again. */
static void loader_keep(const void *address_in_it) {
    Dl_info loader;

    if (dladdr(address_in_it, &loader))
        dlopen(loader.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}

static cl_int layer_start(const void *caller, cl_uint num_entries,
                          const cl_icd_dispatch *target_dispatch, cl_uint *num_entries_ret,
                          const cl_icd_dispatch **layer_dispatch_ret) {
    loader_keep(caller);
    LOCKED(&lock);

    /* Hooks that are in use in the drivers' tables see this loader's calls too. */
    if (!target_dispatch || !num_entries_ret || !layer_dispatch_ret ||
        (started && !next_is_loader() && object_count(OBJECT_CONTEXT) > 0))
        return CL_INVALID_VALUE;
    next_set(target_dispatch);
    next_unpatch();
    hooks_fill();
    list_mend("OPENCL_LAYERS", LAYERS_VARIABLE);
    *num_entries_ret = MIN(num_entries, sizeof hooks / sizeof(void *));
    *layer_dispatch_ret = &hooks;
    return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint num_entries, const cl_icd_dispatch *target_dispatch,
                   cl_uint *num_entries_ret, const cl_icd_dispatch **layer_dispatch_ret) {
    return layer_start(__builtin_return_address(0), num_entries, target_dispatch, num_entries_ret,
                       layer_dispatch_ret);
}

/* From 2.3.5 on, ocl-icd takes no layer that lacks these two, which older headers do not declare.
 */
cl_int clInitLayerWithProperties(cl_uint, const cl_icd_dispatch *, cl_uint *,
                                 const cl_icd_dispatch **, const cl_properties *);
cl_int clDeinitLayer(void);

cl_int clInitLayerWithProperties(cl_uint num_entries, const cl_icd_dispatch *target_dispatch,
                                 cl_uint *num_entries_ret,
                                 const cl_icd_dispatch **layer_dispatch_ret,
                                 const cl_properties *properties) {
    (void)properties;
    return layer_start(__builtin_return_address(0), num_entries, target_dispatch, num_entries_ret,
                       layer_dispatch_ret);
}

cl_int clDeinitLayer(void) {
    return CL_SUCCESS;
}

/* A driver's table ends with the calls of its version. */
static size_t table_bytes(const cl_icd_dispatch *table, cl_platform_id platform) {
    char version[1024] = "";

    table->clGetPlatformInfo(platform, CL_PLATFORM_VERSION, sizeof version - 1, version, NULL);
    return strcmp(version, "OpenCL 3") >= 0     ? sizeof *table
           : strcmp(version, "OpenCL 2.1") >= 0 ? TABLE_BEFORE(clSetProgramReleaseCallback)
           : strcmp(version, "OpenCL 2") >= 0   ? TABLE_BEFORE(clCloneKernel)
           : strcmp(version, "OpenCL 1.2") >= 0 ? TABLE_BEFORE(clGetDeviceIDsFromD3D11KHR)
                                                : 0;
}

/* The loader is about to load the same library, so it is never closed. */
static void driver_patch(const char *path) {
    void *library = strstr(path, LAYER_FILE_NAME) ? NULL : dlopen(path, RTLD_NOW);
    void *(*address_of)(const char *) =
        library ? dlsym(library, "clGetExtensionFunctionAddress") : NULL;
    clIcdGetPlatformIDsKHR_fn list = address_of ? address_of("clIcdGetPlatformIDsKHR") : NULL;
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint count = 0;

    if (!list || list(0, NULL, &count) != CL_SUCCESS || count == 0 || count > MAX_PLATFORMS ||
        list(count, platforms, NULL) != CL_SUCCESS)
        return;
    for (cl_uint i = 0; i < count; i++) {
        cl_icd_dispatch *table = *(cl_icd_dispatch **)platforms[i];
        size_t bytes = table_bytes(table, platforms[i]);

        if (bytes > 0)
            next_patch(table, bytes, &hooks);
    }
}

static cl_int platforms_list(cl_uint capacity, cl_platform_id *ret_platforms, cl_uint *ret_count) {
    DriverList drivers = {0};
    LOCKED(&lock);

    (void)capacity, (void)ret_platforms;
    list_mend("OCL_ICD_FILENAMES", DRIVERS_VARIABLE);
    if (!started && drivers_discover(&drivers) == 0) {
        hooks_fill();
        for (size_t i = 0; i < drivers.count; i++)
            if (!drivers.items[i].error)
                driver_patch(drivers.items[i].library);
    }
    drivers_clear(&drivers);
    if (ret_count)
        *ret_count = 0;
    return CL_PLATFORM_NOT_FOUND_KHR;
}

void *clGetExtensionFunctionAddress(const char *func_name) {
    return func_name && strcmp(func_name, "clIcdGetPlatformIDsKHR") == 0 ? platforms_list : NULL;
}
