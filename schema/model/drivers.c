#include "schema/model/drivers.h"

#include "schema/base/fields.h"

#include <ctype.h>
#include <dirent.h>
#include <dlfcn.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>

#define DEFAULT_VENDOR_FOLDER "/etc/OpenCL/vendors"

/* Where dlopen() would find it, short of reading the linker's cache. */
static char *library_resolve(const char *library) {
    Dl_serinfo size;
    char path[PATH_MAX], *resolved = NULL;

    if (strchr(library, '/'))
        return realpath(library, NULL);

    void *self = dlopen(NULL, RTLD_LAZY);
    if (dlinfo(self, RTLD_DI_SERINFOSIZE, &size) < 0)
        return NULL;
    CLEANUP(free) Dl_serinfo *search = malloc(size.dls_size);
    if (!search)
        return NULL;
    *search = size;
    dlinfo(self, RTLD_DI_SERINFO, search);
    const Dl_serpath *folders = search->dls_serpath;
    for (unsigned i = 0; i < search->dls_cnt && !resolved; i++) {
        snprintf(path, sizeof path, "%s/%s", folders[i].dls_name, library);
        resolved = realpath(path, NULL);
    }
    return resolved;
}

static void fingerprint_add(DriverList *drivers, const char *path) {
    struct stat status = {0};

    if (!path)
        return;
    stat(path, &status);
    const int64_t marks[] = {(int64_t)status.st_ino, status.st_size, status.st_ctim.tv_sec,
                             status.st_ctim.tv_nsec};
    drivers->fingerprint = hash_bytes(drivers->fingerprint, path, strlen(path));
    drivers->fingerprint = hash_bytes(drivers->fingerprint, marks, sizeof marks);
}

static const char *driver_key(const Driver *driver) {
    return driver->resolved ? driver->resolved : driver->library;
}

static int drivers_add(DriverList *drivers, const char *library, const char *file,
                       const char *error) {
    CLEANUP(free) char *resolved = error ? NULL : library_resolve(library);

    fingerprint_add(drivers, file);
    fingerprint_add(drivers, resolved);
    for (size_t i = 0; i < drivers->count && !error; i++)
        if (strcmp(driver_key(&drivers->items[i]), resolved ? resolved : library) == 0)
            return 0;

    Driver *items = reallocarray(drivers->items, drivers->count + 1, sizeof *items);
    if (!items)
        return fail_memory();
    drivers->items = items;
    Driver *driver = &items[drivers->count++];
    *driver = (Driver){
        .library = strdup(library), .resolved = TAKE(resolved), .file = file ? strdup(file) : NULL};
    if (error)
        driver_set_error(driver, error);
    return driver->library ? 0 : fail_memory();
}

/* An .icd file's first line names the library. */
static int icd_read(const char *file, char line[PATH_MAX], const char **ret_library) {
    struct stat status;

    if (stat(file, &status) == 0 && !S_ISREG(status.st_mode))
        return fail(EINVAL, "%s is not a regular file; remove it", file);
    FILE *stream = fopen(file, "re");
    if (!stream)
        return fail(EIO, "cannot read %s: %m", file);
    if (!fgets(line, PATH_MAX, stream))
        line[0] = '\0';
    fclose(stream);

    line += text_skip_bom(line) - line;
    line += strspn(line, " \t");
    for (size_t n = strlen(line); n > 0 && isspace((unsigned char)line[n - 1]); n--)
        line[n - 1] = '\0';
    if (!line[0])
        return fail(EINVAL, "%s names no library; install its driver again or remove it", file);
    *ret_library = line;
    return 0;
}

static int drivers_add_file(DriverList *drivers, const char *file) {
    char line[PATH_MAX];
    const char *library = NULL;

    if (icd_read(file, line, &library) < 0)
        return drivers_add(drivers, file, file, failure());
    return drivers_add(drivers, library, file, NULL);
}

static bool is_icd_name(const char *name) {
    const char *extension = strrchr(name, '.');

    return extension && strcmp(extension, ".icd") == 0;
}

static int drivers_add_folder(DriverList *drivers, const char *folder) {
    CLEANUP(free) struct dirent **entries = NULL;
    const char *slash = folder[strlen(folder) - 1] == '/' ? "" : "/";
    char file[PATH_MAX];
    int r = 0;

    int count = scandir(folder, &entries, NULL, alphasort);
    if (count < 0 && errno != ENOENT)
        return drivers_add(drivers, folder, NULL, strerror(errno));
    for (int i = 0; i < count; i++) {
        snprintf(file, sizeof file, "%s%s%s", folder, slash, entries[i]->d_name);
        if (r == 0 && is_icd_name(file))
            r = drivers_add_file(drivers, file);
        free(entries[i]);
    }
    return r;
}

static const char *environment_or(const char *name, const char *otherwise) {
    const char *value = getenv(name);

    return value && value[0] ? value : otherwise;
}

/* OCL_ICD_VENDORS is a folder, an .icd file or a library. */
static int drivers_add_vendors(DriverList *drivers) {
    const char *folder = environment_or("OPENCL_VENDOR_PATH", DEFAULT_VENDOR_FOLDER);
    const char *vendors = environment_or("OCL_ICD_VENDORS", folder);
    char file[PATH_MAX];
    struct stat status;

    if (vendors == folder || (stat(vendors, &status) == 0 && S_ISDIR(status.st_mode)))
        return drivers_add_folder(drivers, vendors);
    if (!is_icd_name(vendors))
        return drivers_add(drivers, vendors, NULL, NULL);
    snprintf(file, sizeof file, "%s/%s", folder, vendors);
    return drivers_add_file(drivers, stat(file, &status) == 0 ? file : vendors);
}

int drivers_discover(DriverList *ret) {
    CLEANUP(free) char *libraries = strdup(environment_or("OCL_ICD_FILENAMES", ""));
    char *rest = libraries;
    int r = libraries ? 0 : fail_memory();

    *ret = (DriverList){.fingerprint = HASH_START};
    /* It changes with any packaged library, such as the compiler that a driver loads. */
    fingerprint_add(ret, "/etc/ld.so.cache");
    for (const char *library; r == 0 && (library = strsep(&rest, ":"));)
        if (library[0])
            r = drivers_add(ret, library, NULL, NULL);
    if (r == 0)
        r = drivers_add_vendors(ret);
    if (r < 0)
        drivers_clear(ret);
    return r;
}

void drivers_clear(DriverList *drivers) {
    for (size_t i = 0; i < drivers->count; i++) {
        free(drivers->items[i].library);
        free(drivers->items[i].resolved);
        free(drivers->items[i].file);
        free(drivers->items[i].error);
    }
    free(drivers->items);
    *drivers = (DriverList){0};
}

void driver_set_error(Driver *driver, const char *error) {
    if (!driver->error)
        driver->error = strdup(error);
}

json_t *drivers_to_json(const DriverList *drivers) {
    json_t *list = json_array();

    for (size_t i = 0; i < drivers->count; i++) {
        const Driver *driver = &drivers->items[i];

        json_array_append_new(list, json_pack("{s:o,s:o*,s:i,s:o*}", "library",
                                              text_to_json(driver->library), "file",
                                              driver->file ? text_to_json(driver->file) : NULL,
                                              "devices", (int)driver->n_devices, "error",
                                              driver->error ? text_to_json(driver->error) : NULL));
    }
    return list;
}
