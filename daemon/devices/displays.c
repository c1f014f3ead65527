#include "daemon/devices/displays.h"

#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#define SYSFS_VARIABLE "LAYOUTTUNE_SYSFS"

/* Unlike "status", reading this file never makes the driver probe the connector. */
static bool says_enabled(const char *path) {
    FILE *file = fopen(path, "re");
    int first = file ? fgetc(file) : EOF;

    if (file)
        fclose(file);
    return first == 'e';
}

/* A GPU that gives no PCI address, as on a system on a chip, may be behind any screen. */
static bool drives_any(const Device *device, const glob_t *connectors) {
    char parent[PCI_ADDRESS_SIZE + sizeof "/drm/"], real[PATH_MAX];

    snprintf(parent, sizeof parent, "%s/drm/", device->pci_address);
    for (size_t i = 0; i < connectors->gl_pathc; i++)
        if (realpath(connectors->gl_pathv[i], real) && strstr(real, parent) && says_enabled(real))
            return true;
    return false;
}

bool survey_find_displays(Survey *survey) {
    const char *root = getenv(SYSFS_VARIABLE);
    char pattern[PATH_MAX];
    glob_t connectors = {0};
    bool changed = false;

    snprintf(pattern, sizeof pattern, "%s/class/drm/card*-*/enabled", root ? root : "/sys");
    glob(pattern, GLOB_NOSORT, NULL, &connectors);
    for (size_t i = 0; i < survey->n_devices; i++) {
        Device *device = &survey->devices[i];
        bool display = device->kind == DEVICE_GPU && drives_any(device, &connectors);

        changed |= display != device->display;
        device->display = display;
    }
    globfree(&connectors);
    return changed;
}
