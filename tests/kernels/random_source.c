#include "tests/kernels/random_source.h"

#include "tests/kernels/run.h"

#include "tests/support/check.h"

enum { PIXEL, TILED, TRANSPOSED, BLOCKS, IN_PLACE, ROW, COLUMN, SUM, GROUP };

static const char *const heads[RANDOM_FORMS] = {
    [PIXEL] = "LT_KERNEL(k, LT_IN(src), LT_IN(other), LT_OUT(dst)",
    [TILED] = "LT_KERNEL(k, LT_IN_TILED(src, 2, 1), LT_IN(other), LT_OUT(dst)",
    [TRANSPOSED] = "LT_KERNEL(k, LT_IN_TRANSPOSED(src), LT_IN(other), LT_OUT(dst)",
    [BLOCKS] = "LT_KERNEL(k, LT_IN_BLOCK(src, 3, 2), LT_IN(other), LT_OUT_BLOCK(dst, 3, 2)",
    [IN_PLACE] = "LT_KERNEL(k, LT_IN(src), LT_IN(other), LT_INOUT(dst)",
    [ROW] = "LT_ROW_KERNEL(k, uint, LT_IN(src), LT_IN(other), LT_OUT(dst)",
    [COLUMN] = "LT_COLUMN_KERNEL(k, uint, LT_IN(src), LT_IN(other), LT_OUT(dst)",
    [SUM] = "LT_SUM_KERNEL(k, LT_IN(src), LT_IN(other), LT_OUT(dst), LT_SUM(total)",
    [GROUP] = "LT_GROUP_KERNEL(k, LT_IN(src), LT_IN(other), LT_OUT(dst)",
};

static void read_add(Text *text, unsigned *seed) {
    const bool at = DRAW(seed, 0, 0, 0, 1);

    text_printf(text, "lt_read_%s(%s, %s", at ? "at" : "near",
                DRAW(seed, 0, 0, 1) ? "other" : "src", DRAW(seed, 0, 0, 1) ? "1" : "c");
    for (unsigned axis = 0, axes = DRAW(seed, 1, 2, 2, 3, 4); axis < axes; axis++)
        if (DRAW(seed, 1, 0, 0, 0, 0, 0))
            text_printf(text, ", (int)lt_read(src, 0) %% 7 - 3");
        else
            text_printf(text, ", %s%d", at ? (axis ? "lt_x / 3 + " : "lt_y * 2 + ") : "",
                        (int)DRAW(seed, 20, 20, 20, 19, 21, 18, 22, 15, 39) - 20);
    text_printf(text, ")");
}

static void body_add(Text *text, unsigned form, unsigned *seed) {
    const bool walks = form == ROW || form == COLUMN, only_adds = walks && DRAW(seed, 0, 1);

    text_printf(text, "uint v = lt_x + 3 * lt_y + 5 * lt_z + 7 * lt_w + gain;\n");
    if (only_adds)
        text_printf(text, "*lt_state += lt_read(src, 0) + lt_read_near(src, 1, 1, -1);\n");
    else if (walks)
        text_printf(text, "v += *lt_state = *lt_state * 3 + (uint)lt_read(src, 0);\n");
    text_printf(text, "LT_EACH_CHANNEL (dst, c) {\n");
    for (unsigned reads = DRAW(seed, 1, 2, 3); reads > 0; reads--) {
        text_printf(text, "v = v * 31 + (uint)");
        read_add(text, seed);
        text_printf(text, ";\n");
    }
    if (form == IN_PLACE)
        text_printf(text, "v += (uint)lt_read(dst, c);\n");
    if (form == SUM)
        text_printf(text, "lt_add(total, c, v);\n");
    if (form == BLOCKS)
        text_printf(text, "lt_write_block(dst, c, v %% 4, 1, v %% 241);\n");
    text_printf(text, "%slt_write(dst, c, (v%s) %% 251);\n}\n",
                DRAW(seed, 0, 1) ? "if (v % 8 == 0) return;\n" : "",
                only_adds ? " + *lt_state" : "");
}

Workload *random_workload(unsigned form, unsigned *seed) {
    CLEANUP(text_clear) Text source = {0};
    CLEANUP(text_clear) Text manifest = {0};
    Workload *workload;

    text_printf(&source, "%s, LT_ARG(int, gain)) {\n", heads[form]);
    body_add(&source, form, seed);
    text_printf(&source, "}\n");
    text_printf(
        &manifest,
        "{\"scalars\": {\"gain\": 9}, \"arrays\": {\"other\": {\"shape\": [%s]}, "
        "\"dst\": {\"type\": \"%s\", \"shape\": [%s\"...\"]}%s}}",
        (const char *[]){"\"...\"", "\"x/2\", \"...\"", "13, 2"}[DRAW(seed, 0, 1, 2)],
        type_names.names[DRAW(seed, TYPE_U8, TYPE_U8, TYPE_U16, TYPE_F16, TYPE_F32, TYPE_U32)],
        form == TRANSPOSED ? "\"y\", \"x\", " : "",
        form == SUM ? ", \"total\": {\"type\": \"u32\"}" : "");
    assert_ok(workload_parse(
        &(WorkloadText){"random", source.bytes, "random.cl", manifest.bytes, "random.json"},
        &workload));
    return workload;
}
