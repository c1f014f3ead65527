#include "tuner/replay/compare.h"

#include <string.h>

#define MOST_ITEMS (1 << 18)

struct Comparer {
    const Session *session;
    double tolerance;
    cl_kernel kernel; /* NULL where the host can read the memory at no cost */
    cl_mem flag;
};

static const char source[] =
    "__kernel void lt_differ(__global const uint4 *a, __global const uint4 *b, ulong size,\n"
    "                        __global uint *flag) {\n"
    "    const ulong first = get_global_id(0), step = get_global_size(0);\n"
    "    for (ulong i = first; i < size / 16; i += step)\n"
    "        if (any(a[i] != b[i]))\n"
    "            *flag = 1;\n"
    "    for (ulong i = size / 16 * 16 + first; i < size; i += step)\n"
    "        if (((__global const uchar *)a)[i] != ((__global const uchar *)b)[i])\n"
    "            *flag = 1;\n"
    "}\n";

int comparer_new(const Session *session, double tolerance, Comparer **ret) {
    CLEANUP(comparer_free) Comparer *comparer = calloc(1, sizeof *comparer);
    CLEANUP(clReleaseProgram) cl_program program = NULL;
    cl_int status;

    if (!comparer)
        return fail_memory();
    *comparer = (Comparer){.session = session, .tolerance = tolerance};
    if (!session->runs_on_host) {
        TRY(program_compile(session->queue, source, "", &program));
        comparer->kernel = clCreateKernel(program, "lt_differ", &status);
        TRY(opencl_check(status, "creating a kernel"));
        TRY(buffer_new(session->queue, CL_MEM_READ_WRITE, sizeof(cl_uint), NULL, &comparer->flag));
    }
    *ret = TAKE(comparer);
    return 0;
}

void comparer_free(Comparer *comparer) {
    if (!comparer)
        return;
    if (comparer->kernel)
        clReleaseKernel(comparer->kernel);
    if (comparer->flag)
        clReleaseMemObject(comparer->flag);
    free(comparer);
}

static const char doing[] = "comparing results";

static int differ_on_device(const Comparer *comparer, cl_mem a, cl_mem b, cl_ulong size) {
    cl_command_queue queue = comparer->session->queue;
    size_t items = MIN(round_up(divide_up(size, 16), 256), MOST_ITEMS);
    static const cl_uint zero;
    cl_uint flag;

    TRY(opencl_check(clSetKernelArg(comparer->kernel, 0, sizeof(cl_mem), &a), doing));
    TRY(opencl_check(clSetKernelArg(comparer->kernel, 1, sizeof(cl_mem), &b), doing));
    TRY(opencl_check(clSetKernelArg(comparer->kernel, 2, sizeof size, &size), doing));
    TRY(opencl_check(clSetKernelArg(comparer->kernel, 3, sizeof(cl_mem), &comparer->flag), doing));
    TRY(opencl_check(
        clEnqueueWriteBuffer(queue, comparer->flag, CL_FALSE, 0, sizeof zero, &zero, 0, NULL, NULL),
        doing));
    TRY(opencl_check(
        clEnqueueNDRangeKernel(queue, comparer->kernel, 1, NULL, &items, NULL, 0, NULL, NULL),
        doing));
    TRY(opencl_check(
        clEnqueueReadBuffer(queue, comparer->flag, CL_TRUE, 0, sizeof flag, &flag, 0, NULL, NULL),
        doing));
    return flag != 0;
}

static int differ_on_host(const Comparer *comparer, const cl_mem buffers[2], size_t size,
                          const NumberType *type) {
    cl_command_queue queue = comparer->session->queue;
    cl_int status = CL_SUCCESS;
    void *bytes[2] = {0};

    for (int i = 0; i < 2 && status == CL_SUCCESS; i++)
        bytes[i] = clEnqueueMapBuffer(queue, buffers[i], CL_TRUE, CL_MAP_READ, 0, size, 0, NULL,
                                      NULL, &status);
    bool same = bytes[0] && bytes[1] &&
                (memcmp(bytes[0], bytes[1], size) == 0 ||
                 (type && data_is_close(bytes[0], bytes[1], size, *type, comparer->tolerance)));
    for (int i = 0; i < 2 && bytes[i]; i++)
        clEnqueueUnmapMemObject(queue, buffers[i], bytes[i], 0, NULL, NULL);
    TRY(opencl_check(status, doing));
    return !same;
}

int comparer_differ(const Comparer *comparer, cl_mem a, cl_mem b, size_t size,
                    const NumberType *type) {
    if (comparer->tolerance == 0 || (type && !type->floating))
        type = NULL;
    if (comparer->kernel) {
        int r = differ_on_device(comparer, a, b, size);

        if (r <= 0 || !type)
            return r;
    }
    return differ_on_host(comparer, (cl_mem[]){a, b}, size, type);
}
