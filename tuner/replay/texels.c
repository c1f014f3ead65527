#include "tuner/replay/texels.h"

#include "client/variant/rewriter.h"
#include "schema/ordinary/source.h"
#include "schema/recording/cache.h"
#include "tuner/replay/data.h"

#include <math.h>
#include <string.h>

#define WIDTH 1024
#define HEIGHT 256
#define PIXELS ((size_t)WIDTH * HEIGHT)
#define VECTOR_BYTES 16

/* The rest of a read formula is about reads outside the image, which only a kernel's own run shows.
 */
#define READ_CONVERSIONS 2

enum { IN_IMAGE, READ_VALUES, VALUES_TO_WRITE, OUT_IMAGE, ARGUMENTS };

static const char source_text[] =
    "__kernel void texels(__read_only image2d_t in, __global T *read, __global const T *values,\n"
    "                     __write_only image2d_t out) {\n"
    "    const sampler_t edge = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;\n"
    "    const int2 at = (int2)(get_global_id(0), get_global_id(1));\n"
    "    read[at.y * 1024 + at.x] = READ(in, edge, at);\n"
    "    WRITE(out, at, values[at.y * 1024 + at.x]);\n"
    "}\n";

typedef struct {
    const Session *session;
    KernelLaunch launch;
    cl_mem pixels_in, pixels_out, image_in, image_out, read, values; /* pixels are in buffers */
    char *expected, *found; /* the values read, and then the pixels written */
} Trial;

static void trial_clear(Trial *trial) {
    const cl_mem handles[] = {trial->pixels_in, trial->pixels_out, trial->image_in,
                              trial->image_out, trial->read,       trial->values};

    for (size_t i = 0; i < COUNT_OF(handles); i++)
        if (handles[i])
            clReleaseMemObject(handles[i]);
    free(trial->expected);
    free(trial->found);
}

static const char *options_for(uint32_t type) {
    if (type == CL_SIGNED_INT8 || type == CL_SIGNED_INT16 || type == CL_SIGNED_INT32)
        return "-DT=int4 -DREAD=read_imagei -DWRITE=write_imagei";
    if (type == CL_UNSIGNED_INT8 || type == CL_UNSIGNED_INT16 || type == CL_UNSIGNED_INT32)
        return "-DT=uint4 -DREAD=read_imageui -DWRITE=write_imageui";
    return "-DT=float4 -DREAD=read_imagef -DWRITE=write_imagef";
}

/* The largest code of a normalised type, or 0. */
static unsigned largest_code(uint32_t type) {
    return type == CL_UNORM_INT8    ? UINT8_MAX
           : type == CL_UNORM_INT16 ? UINT16_MAX
           : type == CL_SNORM_INT8  ? INT8_MAX
           : type == CL_SNORM_INT16 ? INT16_MAX
                                    : 0;
}

/* Turns random words into values at and beside each tie, and leaves a quarter as they are. */
static void values_sharpen(uint32_t *words, uint32_t type) {
    static const float odd[] = {NAN, -NAN, INFINITY, -INFINITY, 0, -0.0F, 1, -1, 2, 1e10F, 1e-40F};
    unsigned largest = largest_code(type);

    for (size_t i = 0; i < 4 * PIXELS; i++) {
        size_t pixel = i / 4;
        float tie = (float)(((double)(pixel / 4 % (largest + 1)) + 0.5) / MAX(largest, 1));
        uint32_t random = words[i];

        if (pixel < 4 * COUNT_OF(odd) && pixel % 4 == 3)
            memcpy(&words[i], &odd[pixel / 4], sizeof *words);
        else if (pixel % 4 == 3)
            continue;
        else if (largest > 0) {
            memcpy(&words[i], &tie, sizeof *words);
            words[i] += pixel % 4 - 1;
            words[i] |= pixel / 4 / (largest + 1) % 2 << 31;
        } else if (type == CL_HALF_FLOAT)
            words[i] = (random & 0x8fffe000) + 0x33000000 + 0x1000 + pixel % 4 - 1;
        else
            words[i] = (uint32_t)((int32_t)random >> random % 32);
    }
}

static int trial_open(Trial *trial, const ImageDescription *format) {
    const ImageDescription image = {CL_MEM_OBJECT_IMAGE2D,
                                    format->channel_order,
                                    format->channel_type,
                                    format->pixel_bytes,
                                    {WIDTH, HEIGHT, 1}};
    const Session *session = trial->session;
    size_t image_bytes = PIXELS * format->pixel_bytes, value_bytes = PIXELS * VECTOR_BYTES;
    const NumberType any_bytes = {1, false};

    kernel_launch_set_grid(&trial->launch, 2, NULL, (size_t[]){WIDTH, HEIGHT}, NULL);
    trial->launch.argument_count = ARGUMENTS;
    for (unsigned i = 0; i < ARGUMENTS; i++)
        trial->launch.arguments[i] =
            i == IN_IMAGE || i == OUT_IMAGE
                ? (LaunchArgument){ARGUMENT_IMAGE, image_bytes, i, .image = image}
                : (LaunchArgument){ARGUMENT_BUFFER, value_bytes, .same_as = i};
    trial->expected = malloc(value_bytes + image_bytes);
    trial->found = malloc(value_bytes + image_bytes);
    if (!trial->expected || !trial->found)
        return fail_memory();
    data_make_up(trial->found, value_bytes, any_bytes, 0);
    values_sharpen((uint32_t *)(void *)trial->found, format->channel_type);
    TRY(buffer_new(session->queue, CL_MEM_COPY_HOST_PTR, value_bytes, trial->found,
                   &trial->values));
    data_make_up(trial->found, image_bytes, any_bytes, 1);
    for (size_t i = 0; i < PIXELS / 2; i++) /* every 16-bit code */
        ((uint16_t *)(void *)trial->found)[i] = (uint16_t)i;
    TRY(buffer_new(session->queue, CL_MEM_COPY_HOST_PTR, image_bytes, trial->found,
                   &trial->pixels_in));
    TRY(buffer_new(session->queue, CL_MEM_READ_WRITE, image_bytes, NULL, &trial->pixels_out));
    TRY(buffer_new(session->queue, CL_MEM_READ_WRITE, value_bytes, NULL, &trial->read));
    TRY(image_new(session->context, &image, &trial->image_in));
    return image_new(session->context, &image, &trial->image_out);
}

static int results_read(const Trial *trial, char *ret) {
    cl_command_queue queue = trial->session->queue;
    size_t value_bytes = PIXELS * VECTOR_BYTES;
    cl_int status =
        clEnqueueReadBuffer(queue, trial->read, CL_TRUE, 0, value_bytes, ret, 0, NULL, NULL);

    if (status == CL_SUCCESS)
        status = clEnqueueReadBuffer(queue, trial->pixels_out, CL_TRUE, 0,
                                     trial->launch.arguments[OUT_IMAGE].size_bytes,
                                     ret + value_bytes, 0, NULL, NULL);
    return opencl_check(status, "reading pixels");
}

static int driver_run(const Trial *trial, VariantTarget *target, const char *options) {
    const MemoryLayout pixels = {.kind = LAYOUT_BUFFER};
    const LaunchArgument *image = &trial->launch.arguments[IN_IMAGE];
    VariantGrid grid = variant_grid(&(Variant){.own_local = true}, &trial->launch);
    cl_command_queue queue = trial->session->queue;
    CLEANUP(clReleaseProgram) cl_program program = NULL;
    const CommandEvents none = {0};
    cl_int status;

    TRY(program_compile(queue, source_text, options, &program));
    CLEANUP(clReleaseKernel) cl_kernel kernel = clCreateKernel(program, "texels", &status);
    TRY(opencl_check(status, "creating a kernel"));
    TRY(shadow_restore(target, queue, &pixels, image, trial->pixels_in, trial->image_in, none));
    TRY(kernel_enqueue(kernel, &grid, queue, &trial->launch,
                       (void *[]){trial->image_in, trial->read, trial->values, trial->image_out},
                       none));
    TRY(shadow_fill(target, queue, &pixels, image, trial->pixels_out, trial->image_out, none));
    return results_read(trial, trial->expected);
}

static int variant_judge(const Trial *trial, const DerivedVariant *variant, TexelFormulas *found) {
    size_t value_bytes = PIXELS * VECTOR_BYTES;

    if (!variant->kernel)
        return fail(ENOEXEC, "it does not compile");
    TRY(variant_enqueue(variant, trial->session->queue, &trial->launch,
                        (void *[]){trial->pixels_in, trial->read, trial->values, trial->pixels_out},
                        (CommandEvents){0}));
    TRY(results_read(trial, trial->found));
    bool reads = memcmp(trial->expected, trial->found, value_bytes) == 0;
    for (unsigned formula = variant->recipe.read_formula; reads && formula < TEXEL_READ_FORMULAS;
         formula += READ_CONVERSIONS)
        found->read |= 1U << formula;
    if (memcmp(trial->expected + value_bytes, trial->found + value_bytes,
               trial->launch.arguments[OUT_IMAGE].size_bytes) == 0)
        found->write |= 1U << variant->recipe.write_formula;
    return 0;
}

static int formulas_try(const Session *session, VariantTarget *target, Batcher *batcher,
                        const ImageDescription *format, TexelFormulas *found) {
    __attribute__((cleanup(trial_clear))) Trial trial = {.session = session};
    json_auto_t *source = program_source_new(NULL), *reply = NULL;
    const char *options = options_for(format->channel_type);
    OrdinaryRecipe recipes[TEXEL_WRITE_FORMULAS] = {0};
    DerivedVariant *variants[TEXEL_WRITE_FORMULAS] = {0};
    int r = 0;

    for (unsigned i = 0; i < TEXEL_WRITE_FORMULAS; i++) {
        recipes[i].layouts[IN_IMAGE].kind = recipes[i].layouts[OUT_IMAGE].kind = LAYOUT_BUFFER;
        recipes[i].read_formula = i % READ_CONVERSIONS;
        recipes[i].write_formula = i;
    }
    TRY(program_source_add_unit(source, source_text, options));
    TRY(trial_open(&trial, format));
    TRY(variant_rewrite(target, &(KernelSubject){source, "texels", &trial.launch}, recipes,
                        COUNT_OF(recipes), false, &reply));
    TRY(driver_run(&trial, target, options));
    for (size_t i = 0; i < COUNT_OF(recipes) && r == 0; i++)
        r = variant_from_reply(reply, i, &recipes[i], &trial.launch, &variants[i]);
    if (r == 0)
        batcher_build(batcher, variants, COUNT_OF(variants));
    for (size_t i = 0; i < COUNT_OF(variants); variant_free(variants[i++]))
        r = r < 0 ? r : variant_judge(&trial, variants[i], found);
    return r;
}

TexelFormulas texel_formulas_find(const Session *session, VariantTarget *target, Batcher *batcher,
                                  const ImageDescription *format) {
    uint64_t facts[] = {format->channel_order, format->channel_type, 0};
    CLEANUP(free) char *kept = NULL;
    TexelFormulas found = {0};
    size_t size;

    if (rewriter_identify(&facts[2]) < 0 || format->pixel_bytes > VECTOR_BYTES)
        return found;
    uint64_t key = hash_bytes(HASH_START, facts, sizeof facts);
    key = hash_text(hash_text(key, session->device.model), session->device.driver);
    if (cache_load("texels", key, &kept, &size) == 0 && size == sizeof found)
        return *(TexelFormulas *)memcpy(&found, kept, size);
    if (formulas_try(session, target, batcher, format, &found) < 0)
        return (TexelFormulas){0};
    cache_store("texels", key, &found, sizeof found);
    return found;
}
