/* Shapes, types and lists as they are typed on the command line. */
#include "schema/model/problem.h"
#include "tests/fuzz/target.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    CLEANUP(free) char *text = strndup((const char *)data, size);
    Format format = {.channels = 1};
    char printed[SHAPE_TEXT_SIZE];
    Shape again;
    unsigned bits;

    if (ACCEPTS(type_parse(text, &format.type)))
        REQUIRE(format.type < TYPE_COUNT);
    if (ACCEPTS(name_list_parse(&storage_names, text, &bits)))
        REQUIRE(bits > 0 && bits < 1U << STORAGE_COUNT);
    if (ACCEPTS(shape_parse(text, &format.shape)) && ACCEPTS(format_check(&format))) {
        REQUIRE(format_packed_bytes(&format) > 0);
        REQUIRE(format_packed_bytes(&format) <= MAX_ARRAY_BYTES);
        REQUIRE(shape_parse(shape_format(&format.shape, printed), &again) == 0);
        REQUIRE(again.rank == format.shape.rank);
        REQUIRE(memcmp(again.extent, format.shape.extent, sizeof again.extent) == 0);
    }
    return 0;
}
