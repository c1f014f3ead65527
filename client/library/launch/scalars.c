/* The values of a kernel's LT_ARG parameters. */
#include "client/library/launch/kernel.h"

#include <string.h>

int kernel_start_scalars(ltune_kernel *kernel) {
    for (unsigned i = 0; i < kernel->workload->n_scalars; i++) {
        const Scalar *scalar = &kernel->workload->scalars[i];

        if (scalar->has_value)
            TRY(scalar_start(scalar, &kernel->scalars.values[i]));
        else
            kernel->scalars.unset |= 1U << i;
    }
    return 0;
}

/* A long double holds each of these exactly. */
static int number_read(const ltune_scalar *given, unsigned i, long double *ret) {
    switch (given->type) {
    case LTUNE_I32:
        *ret = ((const int32_t *)given->values)[i];
        return 0;
    case LTUNE_U32:
        *ret = ((const uint32_t *)given->values)[i];
        return 0;
    case LTUNE_I64:
        *ret = ((const int64_t *)given->values)[i];
        return 0;
    case LTUNE_U64:
        *ret = ((const uint64_t *)given->values)[i];
        return 0;
    case LTUNE_F32:
        *ret = ((const float *)given->values)[i];
        return 0;
    case LTUNE_F64:
        *ret = ((const double *)given->values)[i];
        return 0;
    default:
        return fail(EINVAL, "give %s in an ltune_type of 32 or 64 bits", given->name);
    }
}

int kernel_put_scalar(ltune_kernel *kernel, const ltune_scalar *given, Scalars *scalars) {
    const Workload *workload = kernel->workload;
    unsigned index = 0;
    long double number;

    if (!given->name || !given->values)
        return fail(EINVAL, "setting a scalar needs a name and values");
    while (index < workload->n_scalars && strcmp(workload->scalars[index].name, given->name) != 0)
        index++;
    if (index == workload->n_scalars)
        return fail(ENOENT, "no kernel of %s has an LT_ARG named %s", workload->name, given->name);
    const Scalar *scalar = &workload->scalars[index];
    ScalarValue value;

    if (given->count != scalar_count(scalar))
        return fail(EINVAL, "%s takes %u number%s, not %u", given->name, scalar_count(scalar),
                    scalar_count(scalar) > 1 ? "s" : "", given->count);
    memset(&value, 0, scalar_bytes(scalar));
    for (unsigned i = 0; i < given->count; i++) {
        TRY(number_read(given, i, &number));
        TRY(scalar_convert(scalar, i, number, &value));
    }
    memcpy(&scalars->values[index], &value, scalar_bytes(scalar));
    scalars->unset &= ~(1U << index);
    scalars->version = ++kernel->n_versions;
    return 0;
}

int ltune_kernel_set_values(ltune_kernel *kernel, const char *name, ltune_type type,
                            const void *values, unsigned count) {
    if (!kernel)
        return fail(EINVAL, "setting a scalar needs a kernel and a name");
    pthread_mutex_lock(&kernel->lock);
    int result =
        kernel_put_scalar(kernel, &(ltune_scalar){name, type, values, count}, &kernel->scalars);
    pthread_mutex_unlock(&kernel->lock);
    return result;
}

int ltune_kernel_set_integer(ltune_kernel *kernel, const char *name, int64_t value) {
    return ltune_kernel_set_values(kernel, name, LTUNE_I64, &value, 1);
}

int ltune_kernel_set_real(ltune_kernel *kernel, const char *name, double value) {
    return ltune_kernel_set_values(kernel, name, LTUNE_F64, &value, 1);
}

const char *ltune_kernel_scalar_name(const ltune_kernel *kernel, unsigned index) {
    return index < kernel->workload->n_scalars ? kernel->workload->scalars[index].name : NULL;
}
