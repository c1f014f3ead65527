#include "tuner/replay/original.h"

#include "schema/base/text.h"
#include "schema/ordinary/source.h"

#include <ftw.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>

/* The included files are written out below this, as if it were both the root and the current
 * folder. Its depth leaves room for names that start with "../". */
#define BASE "/d/d/d/d/d/d/d/d"
#define BASE_DEPTH 8
#define BLANKS " \t\r\n"

static int entry_remove(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static void folder_remove(const char *folder) {
    nftw(folder, entry_remove, 16, FTW_DEPTH | FTW_PHYS);
}
DEFINE_CLEANUP(char *, folder_remove)

static int file_write(const char *folder, const char *name, const char *text) {
    char path[PATH_MAX];
    unsigned climbs = 0;

    for (const char *at = name; (at = strstr(at, "..")); at += 2)
        climbs++;
    if (climbs > BASE_DEPTH ||
        (size_t)snprintf(path, sizeof path, "%s" BASE "/%s", folder, name) >= sizeof path)
        return fail(ENOTSUP, "it includes a file whose path is too long");
    for (char *slash = path + strlen(folder) + 1; (slash = strchr(slash, '/')); slash++) {
        *slash = 0;
        mkdir(path, 0700);
        *slash = '/';
    }
    FILE *file = fopen(path, "we");
    bool written = file && fputs(text, file) >= 0;
    if (!file || fclose(file) != 0 || !written)
        return fail(EIO, "writing %s: %s", path, strerror(errno));
    return 0;
}

/* Points each -I into the folder. The caller frees the text. */
static char *options_redirect(const char *options, const char *folder) {
    Text text = {0};

    text_printf(&text, "%s", "");
    for (const char *at = options; *at;) {
        bool starts_word = at == options || strchr(BLANKS, at[-1]);

        if (!folder || !starts_word || strncmp(at, "-I", 2) != 0) {
            text_printf(&text, "%c", *at++);
            continue;
        }
        at += 2 + strspn(at + 2, BLANKS);
        text_printf(&text, "-I %s%s" BASE "/", *at == '"' ? "\"" : "", folder);
        at += *at == '"';
    }
    if (folder)
        text_printf(&text, " -I %s" BASE, folder);
    return text_take(&text);
}

static int unit_compile(const Session *session, SourceUnit unit, const char *folder, bool alone,
                        cl_program *ret) {
    CLEANUP(free) char *options = options_redirect(unit.options, folder);
    cl_int status;

    if (!options)
        return fail_memory();
    if (alone)
        return program_compile(session->queue, unit.text, options, ret);
    *ret = clCreateProgramWithSource(session->context, 1, &unit.text, NULL, &status);
    TRY(opencl_check(status, "creating a program"));
    return opencl_check(clCompileProgram(*ret, 0, NULL, options, 0, NULL, NULL, NULL, NULL),
                        "compiling a program");
}

static int units_link(const Session *session, const json_t *source, const char *folder,
                      cl_program *ret) {
    size_t count = program_source_unit_count(source);
    CLEANUP(free) cl_program *units = calloc(count, sizeof(cl_program));
    int r = units ? 0 : fail_memory();
    cl_int status;

    for (size_t i = 0; i < count && r == 0; i++)
        r = unit_compile(session, program_source_unit(source, i), folder, false, &units[i]);
    if (r == 0) {
        *ret = clLinkProgram(session->context, 0, NULL, program_source_link_options(source), count,
                             units, NULL, NULL, &status);
        r = opencl_check(status, "linking a program");
    }
    for (size_t i = 0; units && i < count && units[i]; i++)
        clReleaseProgram(units[i]);
    return r;
}

int original_build(const Session *session, const json_t *source, cl_program *ret) {
    const char *temporary = getenv("TMPDIR"), *name;
    char template[PATH_MAX];
    CLEANUP(folder_remove) char *folder = NULL;
    json_t *text;

    snprintf(template, sizeof template, "%s/layouttune-XXXXXX", temporary ? temporary : "/tmp");
    if (json_object_size(program_source_files(source)) > 0 && !(folder = mkdtemp(template)))
        return fail(EIO, "making %s: %s", template, strerror(errno));
    json_object_foreach (program_source_files(source), name, text)
        TRY(file_write(template, name, json_string_value(text)));
    if (program_source_unit_count(source) == 1 && !*program_source_link_options(source))
        return unit_compile(session, program_source_unit(source, 0), folder, true, ret);
    return units_link(session, source, folder, ret);
}
