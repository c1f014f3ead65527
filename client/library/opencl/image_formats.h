/* OpenCL's image formats as element types and channels, and the reverse. */
#pragma once

#include "client/layouttune.h"
#include "schema/model/layout.h"

/* 0 if no image holds that. */
cl_channel_order image_channel_order(unsigned channels);
cl_channel_type image_channel_type(ElementType type, bool normalized);

/* What holds the bits of elements of that size. */
cl_channel_type image_unsigned_type(unsigned element_bytes);

/* 0 for an order that is not CL_R, CL_RG or CL_RGBA. */
unsigned image_channels(cl_channel_order order);

typedef struct {
    cl_channel_type channel_type;
    ElementType type;
    Texels texels;
} ImageElement;

/* NULL for channels that are packed into bits. */
const ImageElement *image_element(cl_channel_type channel_type);
