/* Element types. A new one is a row here, at the end: the values are those of ltune_type. */
#pragma once

#include "schema/base/fields.h"

/* The constant, the name, then the fields of TypeInfo in order. */
#define ELEMENT_TYPES(ROW) \
    ROW(TYPE_U8, "u8", 1, NUMBER_INTEGER, false, "uchar", "uchar", "uchar", TYPE_U32, \
        {"uint8", "uint8_t"}) \
    ROW(TYPE_U16, "u16", 2, NUMBER_INTEGER, false, "ushort", "ushort", "ushort", TYPE_U32, \
        {"uint16", "uint16_t"}) \
    ROW(TYPE_U32, "u32", 4, NUMBER_INTEGER, false, "uint", "uint", "uint", TYPE_U32, \
        {"uint32", "uint32_t"}) \
    ROW(TYPE_F16, "f16", 2, NUMBER_FLOAT, true, "half", "float", "ushort", TYPE_F32, \
        {"float16", "fp16"}) \
    ROW(TYPE_F32, "f32", 4, NUMBER_FLOAT, true, "float", "float", "uint", TYPE_F32, \
        {"float32", "fp32"}) \
    ROW(TYPE_F64, "f64", 8, NUMBER_FLOAT, true, "double", "double", "ulong", TYPE_F64, \
        {"float64", "fp64"})

#define TYPE_CONSTANT(constant, ...) constant,
typedef enum { ELEMENT_TYPES(TYPE_CONSTANT) TYPE_COUNT } ElementType;

typedef enum { NUMBER_INTEGER, NUMBER_FLOAT } NumberKind;

typedef struct {
    const char *name;
    unsigned bytes;
    NumberKind kind;
    bool is_signed;
    const char *opencl;       /* in memory */
    const char *opencl_value; /* what a kernel computes with */
    const char *opencl_bits;  /* the unsigned integer of the same size */
    ElementType total;        /* what it is summed in, unless a manifest says otherwise */
    const char *aliases[2];   /* what people type, besides `name` and `opencl` */
} TypeInfo;

extern const TypeInfo element_types[TYPE_COUNT];
extern const Names type_names;

static inline unsigned type_bytes(ElementType type) {
    return element_types[type].bytes;
}

static inline bool type_is_float(ElementType type) {
    return element_types[type].kind == NUMBER_FLOAT;
}

/* The type with exactly that name, OpenCL spelling or alias, or -EINVAL with the choices. */
int type_find(const char *word);
