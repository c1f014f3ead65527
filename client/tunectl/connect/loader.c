#include "client/tunectl/connect/loader.h"

#include "client/layer/base/shared_report.h"
#include "schema/base/text.h"
#include "schema/recording/cache.h"

#include <libgen.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

struct LayerRun {
    char **environment;
    size_t n_variables;
    int fd;
    SharedReport *shared;
    char *messages[REPORT_MAX_MESSAGES];
};

static int layer_find(char ret[PATH_MAX]) {
    static const char *const folders[] = {"../layer", LAYER_FROM_BINDIR};
    CLEANUP(free) char *self = realpath("/proc/self/exe", NULL);
    char path[PATH_MAX];

    if (!self)
        return fail(EIO, "cannot find tunectl's own file: %m");
    const char *home = dirname(self);
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        snprintf(path, sizeof path, "%s/%s/" LAYER_FILE_NAME, home, folders[i]);
        if (!realpath(path, ret))
            continue;
        if (strchr(ret, ':'))
            return fail(EINVAL, "OpenCL cannot load %s, since its path holds a colon", ret);
        return 0;
    }
    return fail(ENOENT, "%s is missing; install layouttune again", path);
}

/* A NULL value removes the variable. */
static int variable_set(LayerRun *run, const char *name, const char *value) {
    size_t length = strlen(name), kept = 0;

    for (size_t i = 0; i < run->n_variables; i++) {
        char *variable = TAKE(run->environment[i]);

        if (strncmp(variable, name, length) == 0 && variable[length] == '=')
            free(variable);
        else
            run->environment[kept++] = variable;
    }
    run->n_variables = kept;
    if (!value)
        return 0;

    char **grown = reallocarray(run->environment, kept + 2, sizeof *grown);
    if (!grown)
        return fail_memory();
    run->environment = grown;
    if (asprintf(&grown[kept], "%s=%s", name, value) < 0)
        return fail_memory();
    grown[++run->n_variables] = NULL;
    return 0;
}

static int environment_copy(LayerRun *run) {
    size_t count = 0;

    while (environ[count])
        count++;
    run->environment = calloc(count + 1, sizeof *run->environment);
    if (!run->environment)
        return fail_memory();
    for (; run->n_variables < count; run->n_variables++)
        if (!(run->environment[run->n_variables] = strdup(environ[run->n_variables])))
            return fail_memory();
    return 0;
}

/* The variable's list with the layer at its end, in place of any other copy of it. */
static int list_with_layer(const char *name, const char *layer, char **ret) {
    CLEANUP(free) char *old = strdup(getenv(name) ?: "");
    CLEANUP(text_clear) Text list = {0};
    char *rest = old;

    for (const char *item; (item = strsep(&rest, ":"));)
        if (item[0] && !strstr(item, LAYER_FILE_NAME))
            text_append(&list, item, ":");
    text_append(&list, layer);
    *ret = text_take(&list);
    return old && *ret ? 0 : fail_memory();
}

/* The last layer is called first, so ours sees the devices as the program and the tuner do. A
 * loader without layers takes the same library for a driver, which then has no platform. */
static int layer_name(LayerRun *run) {
    CLEANUP(free) char *layers = NULL, *drivers = NULL;
    char layer[PATH_MAX];

    TRY(layer_find(layer));
    TRY(list_with_layer("OPENCL_LAYERS", layer, &layers));
    TRY(list_with_layer("OCL_ICD_FILENAMES", layer, &drivers));
    TRY(variable_set(run, "OPENCL_LAYERS", layers));
    TRY(variable_set(run, LAYERS_VARIABLE, strchr(layers, ':') ? layers : NULL));
    TRY(variable_set(run, DRIVERS_VARIABLE, drivers));
    return variable_set(run, "OCL_ICD_FILENAMES", drivers);
}

/* OpenCV keeps binaries without their source. In a folder of its own, each was built in sight of
 * the layer. */
static int binary_caches_redirect(LayerRun *run) {
    CLEANUP(free) char *folder = NULL;

    if (cache_folder("opencv", &folder) < 0)
        return 0;
    return variable_set(run, "OPENCV_OPENCL_CACHE_DIR", folder);
}

/* Children open it by name, since a program may close the descriptors that it inherits. */
static int report_share(LayerRun *run) {
    char path[64];

    run->fd = memfd_create("layouttune-report", MFD_CLOEXEC);
    if (run->fd < 0 || ftruncate(run->fd, sizeof *run->shared) < 0)
        return fail(EIO, "cannot share memory with the command: %m");
    void *shared = mmap(NULL, sizeof *run->shared, PROT_READ | PROT_WRITE, MAP_SHARED, run->fd, 0);
    if (shared == MAP_FAILED)
        return fail_memory();
    run->shared = shared;
    run->shared->magic = REPORT_MAGIC;
    snprintf(path, sizeof path, "/proc/%d/fd/%d", (int)getpid(), run->fd);
    return variable_set(run, REPORT_VARIABLE, path);
}

/* Absolute, since the program may change its folder. */
static int path_set(LayerRun *run, const char *name, const char *path) {
    CLEANUP(free) char *absolute = path && path[0] != '/' ? realpath(path, NULL) : NULL;

    return variable_set(run, name, absolute ?: path);
}

int layer_run_new(const LayerOptions *options, LayerRun **ret) {
    CLEANUP(layer_run_free) LayerRun *run = calloc(1, sizeof *run);

    if (!run)
        return fail_memory();
    run->fd = -1;
    TRY(environment_copy(run));
    TRY(layer_name(run));
    TRY(binary_caches_redirect(run));
    TRY(report_share(run));
    TRY(path_set(run, RECORD_VARIABLE, options->recording));
    TRY(variable_set(run, CHECK_VARIABLE, options->check ? "1" : NULL));
    if (options->socket)
        TRY(path_set(run, PRIVATE_SOCKET_VARIABLE, options->socket));
    *ret = TAKE(run);
    return 0;
}

void layer_run_free(LayerRun *run) {
    if (!run)
        return;
    for (size_t i = 0; i < run->n_variables; i++)
        free(run->environment[i]);
    for (size_t i = 0; i < REPORT_MAX_MESSAGES; i++)
        free(run->messages[i]);
    if (run->shared)
        munmap(run->shared, sizeof *run->shared);
    if (run->fd >= 0)
        close(run->fd);
    free(run->environment);
    free(run);
}

char *const *layer_run_environment(const LayerRun *run) {
    return run->environment;
}

int layer_run_report(LayerRun *run, LayerReport *ret) {
    SharedReport *shared = run->shared;

    *ret = (LayerReport){.processes = shared->processes,
                         .launches = shared->launches,
                         .tuned_launches = shared->tuned_launches,
                         .conversions = shared->conversions,
                         .saved_ns = shared->saved_ns,
                         .checked_launches = shared->checked_launches,
                         .differing_launches = shared->differing_launches,
                         .messages = run->messages};
    for (size_t i = 0; i < REPORT_MAX_KERNELS; i++) {
        ret->kernels += shared->kernels[i] != 0;
        ret->tuned_kernels += shared->tuned_kernels[i] != 0;
    }
    for (size_t i = 0; i < REPORT_MAX_MESSAGES && shared->messages[i][0]; i++) {
        free(run->messages[i]);
        run->messages[i] = strndup(shared->messages[i], REPORT_MESSAGE_SIZE);
        if (!run->messages[i])
            return fail_memory();
        ret->n_messages++;
    }
    return 0;
}
