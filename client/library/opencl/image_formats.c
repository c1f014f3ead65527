#include "client/library/opencl/image_formats.h"

static const cl_channel_order orders[] = {[1] = CL_R, [2] = CL_RG, [4] = CL_RGBA};

static const ImageElement elements[] = {
    {CL_UNSIGNED_INT8, TYPE_U8, TEXELS_UNSIGNED},   {CL_UNSIGNED_INT16, TYPE_U16, TEXELS_UNSIGNED},
    {CL_UNSIGNED_INT32, TYPE_U32, TEXELS_UNSIGNED}, {CL_SIGNED_INT8, TYPE_I8, TEXELS_SIGNED},
    {CL_SIGNED_INT16, TYPE_I16, TEXELS_SIGNED},     {CL_SIGNED_INT32, TYPE_I32, TEXELS_SIGNED},
    {CL_HALF_FLOAT, TYPE_F16, TEXELS_FLOAT},        {CL_FLOAT, TYPE_F32, TEXELS_FLOAT},
    {CL_UNORM_INT8, TYPE_U8, TEXELS_UNORM},         {CL_UNORM_INT16, TYPE_U16, TEXELS_UNORM},
    {CL_SNORM_INT8, TYPE_I8, TEXELS_SNORM},         {CL_SNORM_INT16, TYPE_I16, TEXELS_SNORM},
};

cl_channel_order image_channel_order(unsigned channels) {
    return channels < COUNT_OF(orders) ? orders[channels] : 0;
}

cl_channel_type image_channel_type(ElementType type, bool normalized) {
    for (const ImageElement *row = elements; row < elements + COUNT_OF(elements); row++)
        if (row->type == type &&
            (row->texels == TEXELS_FLOAT || normalized == (row->texels >= TEXELS_UNORM)))
            return row->channel_type;
    return 0;
}

cl_channel_type image_unsigned_type(unsigned element_bytes) {
    for (const ImageElement *row = elements; row < elements + COUNT_OF(elements); row++)
        if (row->texels == TEXELS_UNSIGNED && type_bytes(row->type) == element_bytes)
            return row->channel_type;
    return 0;
}

unsigned image_channels(cl_channel_order order) {
    for (unsigned channels = 1; order && channels < COUNT_OF(orders); channels++)
        if (orders[channels] == order)
            return channels;
    return 0;
}

const ImageElement *image_element(cl_channel_type channel_type) {
    for (const ImageElement *row = elements; row < elements + COUNT_OF(elements); row++)
        if (row->channel_type == channel_type)
            return row;
    return NULL;
}
