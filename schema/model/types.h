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
        {"float64", "fp64"}) \
    ROW(TYPE_I8, "i8", 1, NUMBER_INTEGER, true, "char", "char", "uchar", TYPE_I64, \
        {"int8", "int8_t"}) \
    ROW(TYPE_I16, "i16", 2, NUMBER_INTEGER, true, "short", "short", "ushort", TYPE_I64, \
        {"int16", "int16_t"}) \
    ROW(TYPE_I32, "i32", 4, NUMBER_INTEGER, true, "int", "int", "uint", TYPE_I64, \
        {"int32", "int32_t"}) \
    ROW(TYPE_I64, "i64", 8, NUMBER_INTEGER, true, "long", "long", "ulong", TYPE_I64, \
        {"int64", "int64_t"}) \
    ROW(TYPE_U64, "u64", 8, NUMBER_INTEGER, false, "ulong", "ulong", "ulong", TYPE_U64, \
        {"uint64", "uint64_t"})

#define TYPE_CONSTANT(constant, ...) constant,
typedef enum { ELEMENT_TYPES(TYPE_CONSTANT) TYPE_COUNT } ElementType;

/* The frozen macro header knows only the first types. */
#define HEADER_TYPE_COUNT (TYPE_F64 + 1)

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

/* What a kernel adds a few values up in: lt_wide. */
static inline ElementType type_widened(ElementType type) {
    return type == TYPE_I8 || type == TYPE_I16 ? TYPE_I32 : element_types[type].total;
}

/* A total is kept with atomics, which take 32 or 64 bits. */
static inline bool type_holds_totals(ElementType type) {
    return type_bytes(type) >= 4;
}

/* The type with exactly that name, OpenCL spelling or alias, or -EINVAL with the choices. */
int type_find(const char *word);
