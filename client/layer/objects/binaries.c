#include "client/layer/objects/binaries.h"

#include "schema/ordinary/source.h"
#include "schema/recording/cache.h"
#include "schema/recording/file.h"

#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#define ORIGINS "origins"

typedef struct {
    uint64_t program_key, options_key;
} Origin;

void binary_remember(const void *bytes, size_t size, const Build *build) {
    json_auto_t *source = NULL;

    if (build_source(build, &source) == 0 && source_cache_store(source) == 0)
        cache_store(ORIGINS, checksum(0, bytes, size), &(Origin){build->key, build->options_key},
                    sizeof(Origin));
}

Build *binary_recall(const void *bytes, size_t size) {
    CLEANUP(free) char *entry = NULL;
    size_t entry_size;
    Origin origin;

    if (cache_load(ORIGINS, checksum(0, bytes, size), &entry, &entry_size) < 0 ||
        entry_size != sizeof origin)
        return NULL;
    memcpy(&origin, entry, sizeof origin);

    Build *build = build_new_unknown(NULL);
    if (build) {
        build->key = origin.program_key;
        build->options_key = origin.options_key;
    }
    return build;
}

void source_cut_pyopencl_mark(char *text) {
    char *mark = strstr(text, "\n\n__constant int pyopencl_defeat_cache_");

    if (mark && strlen(mark) < 100 && strchr(mark, ';') == mark + strlen(mark) - 1)
        *mark = '\0';
}

static int path_read(const char *path, size_t max_bytes, char **ret) {
    CLEANUP(close) int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

    return file_read_whole(fd, max_bytes, ret, NULL);
}

static bool file_holds(const char *path, const void *bytes, size_t size) {
    CLEANUP(free) char *contents = NULL;
    struct stat status;

    return stat(path, &status) == 0 && (size_t)status.st_size == size &&
           path_read(path, size, &contents) == 0 && memcmp(contents, bytes, size) == 0;
}

Build *binary_recall_from_pyopencl(const void *bytes, size_t size, const char *options) {
    CLEANUP(free) char *ours = NULL, *text = NULL;
    char path[PATH_MAX];
    glob_t found = {0};

    /* It always names its own folder of headers. */
    if (!options || !strstr(options, "pyopencl") || cache_folder(ORIGINS, &ours) < 0)
        return NULL;
    snprintf(path, sizeof path, "%s/../../pyopencl/*/*/binary", ours);
    glob(path, GLOB_NOSORT, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc && !text; i++) {
        const char *binary = found.gl_pathv[i];

        snprintf(path, sizeof path, "%.*s/source.cl", (int)(strrchr(binary, '/') - binary), binary);
        if (file_holds(binary, bytes, size))
            path_read(path, SOURCE_MAX_BYTES, &text);
    }
    globfree(&found);
    if (!text)
        return NULL;
    source_cut_pyopencl_mark(text);

    Build *build = build_new_from_text(text, options, 0, NULL, NULL);
    binary_remember(bytes, size, build);
    return build;
}
