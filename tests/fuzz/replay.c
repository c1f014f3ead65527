/* Runs a fuzz target, with no fuzzer, on every file that matches a pattern. Prints TAP. */
#include "tests/fuzz/target.h"

#include <glob.h>

static void replay(const char *path) {
    FILE *file = fopen(path, "rbe");

    REQUIRE(file && fseek(file, 0, SEEK_END) == 0);
    size_t size = (size_t)ftell(file);
    CLEANUP(free) uint8_t *data = malloc(MAX(size, 1));
    rewind(file);
    REQUIRE(data && fread(data, 1, size, file) == size);
    fclose(file);
    LLVMFuzzerTestOneInput(data, size);
}

int main(int argc, char **argv) {
    glob_t found;

    REQUIRE(argc == 2 && glob(argv[1], 0, NULL, &found) == 0);
    setlinebuf(stdout);
    printf("1..%zu\n", found.gl_pathc);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        replay(found.gl_pathv[i]);
        printf("ok %zu %s\n", i + 1, basename(found.gl_pathv[i]));
    }
    globfree(&found);
    return 0;
}
