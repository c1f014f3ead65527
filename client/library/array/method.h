/* Which kernel of copy.cl does a copy. */
#pragma once

#include "client/library/array/geometry.h"
#include "schema/model/device.h"

/* Of a square work-group. */
#define GROUP_SIDE 16

typedef struct {
    char options[256];
    unsigned item_width;  /* how much of the first axis a work-item covers */
    unsigned item_height; /* the same for the second; 0 is 1 */
    unsigned lead_width;  /* how far before a row its first work-item may start */
    unsigned channels;    /* how many one launch covers */
    bool splits_pixels;   /* a work-item covers one channel */
    uint32_t last_arguments[2];
} Method;

/* Also restates the copy as that kernel takes it. */
Method method_choose(const Device *device, Copy *copy);
