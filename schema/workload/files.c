#include "schema/workload/files.h"

#include "schema/base/fields.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

static int fail_to_read(const char *path, int code) {
    char text[128];

    return fail(code, "cannot read %s: %s", path, strerror_r(code, text, sizeof text));
}

int text_file_read(const char *path, size_t max_bytes, char **ret) {
    CLEANUP(free) char *text = malloc(max_bytes + 1);

    if (!text)
        return fail_memory();
    FILE *file = fopen(path, "re");
    if (!file)
        return fail_to_read(path, errno);
    size_t size = fread(text, 1, max_bytes + 1, file);
    int error = ferror(file) ? errno : 0;
    fclose(file);
    if (error)
        return fail_to_read(path, error);
    if (size > max_bytes)
        return fail(E2BIG, "%s is over the limit of %zu KiB for kernel source", path,
                    max_bytes / 1024);
    if (memchr(text, 0, size))
        return fail(EINVAL, "%s holds a NUL byte; save it as UTF-8 text", path);
    *ret = strndup(text, size);
    return *ret ? 0 : fail_memory();
}

int text_clean(const char *text, char **ret) {
    json_auto_t *json = text_to_json(text_skip_bom(text));
    char *to = *ret = json ? strdup(json_string_value(json)) : NULL;

    if (!to)
        return fail_memory();
    for (const char *from = to; *from; from++)
        if (from[0] != '\r' || from[1] != '\n')
            *to++ = (char)(*from == '\r' ? '\n' : *from);
    *to = 0;
    return 0;
}

char option_next(const char *const **options, const char **ret_value) {
    const char *option = *options ? **options : NULL;

    if (!option)
        return 0;
    ++*options;
    *ret_value = option;
    if (option[0] != '-' || (option[1] != 'I' && option[1] != 'D') || (!option[2] && !**options))
        return '?';
    *ret_value = option[2] ? option + 2 : *(*options)++;
    return option[1];
}

/* Returns 1 if the folder has that file. */
static int folder_has(const char *folder, size_t length, const char *name, char **ret) {
    struct stat status;

    if (asprintf(ret, "%.*s%s%s", (int)length, folder,
                 length > 0 && folder[length - 1] != '/' ? "/" : "", name) < 0) {
        *ret = NULL;
        return fail_memory();
    }
    if (stat(*ret, &status) == 0 && S_ISREG(status.st_mode))
        return 1;
    free(TAKE(*ret));
    return 0;
}

int include_find(const char *name, const char *includer, const char *const *options, char **ret) {
    const char *slash = includer ? strrchr(includer, '/') : NULL, *folder;
    int found = 0;

    if (name[0] == '/')
        found = folder_has("", 0, name, ret);
    else if (includer)
        found = folder_has(includer, slash ? (size_t)(slash + 1 - includer) : 0, name, ret);
    for (char kind; !found && name[0] != '/' && (kind = option_next(&options, &folder));)
        if (kind == 'I')
            found = folder_has(folder, strlen(folder), name, ret);
    return found ? MIN(found, 0) : fail(ENOENT, "cannot find %s", name);
}
