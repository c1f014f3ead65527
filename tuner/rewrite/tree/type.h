/* The types of OpenCL C, with typedefs resolved. */
#pragma once

#include "tuner/rewrite/tree/support.h"

typedef enum {
    TYPE_VOID,
    TYPE_INTEGER, /* bool and enums too */
    TYPE_FLOAT,
    TYPE_VECTOR,
    TYPE_POINTER,
    TYPE_ARRAY,
    TYPE_RECORD,
    TYPE_IMAGE,
    TYPE_SAMPLER,
    TYPE_OTHER, /* events, atomic types, ... */
} TypeKind;

typedef enum { SPACE_PRIVATE, SPACE_GLOBAL, SPACE_LOCAL, SPACE_CONSTANT } Space;

typedef struct Type Type;

typedef struct {
    const char *name;
    const Type *type;
    uint64_t offset;
} Field;

typedef struct {
    LIST(Field) fields;
    bool is_union;
    bool packed; /* it may lie at any address */
} Record;

struct Type {
    TypeKind kind;
    const char *name; /* not of pointers and arrays */
    uint64_t bytes;
    bool is_signed;
    uint64_t count;      /* of lanes or elements */
    const Type *element; /* or what is pointed to */
    const Record *record;
    Space space;
    bool is_const, is_volatile, is_restrict; /* an array's are on its elements */
};

extern const Type *const type_void, *const type_bool, *const type_int, *const type_long,
                                                                           *const type_float;

const Type *type_integer(unsigned bytes, bool is_signed);
const Type *type_floating(unsigned bytes);
const Type *type_vector(const Type *element, unsigned lanes); /* the element itself for 1 */
const Type *type_pointer(const Type *target);
const Type *type_array(const Type *element, uint64_t count);

/* With no address space or qualifier of its own. */
const Type *type_plain(const Type *type);
/* With those of `model` instead. */
const Type *type_qualified(const Type *type, const Type *model);
/* An array's innermost element, or else the type itself. */
const Type *type_innermost(const Type *type);
/* A vector's element, or else the type itself. */
const Type *type_lane(const Type *type);

/* Apart from their own qualifiers. */
bool type_equal(const Type *a, const Type *b);
bool type_is_bool(const Type *type);
/* A pointer into global or constant memory. */
bool type_is_buffer(const Type *type);

Wide type_least(const Type *type);
Wide type_most(const Type *type);
/* What an integer becomes when it is converted to the type. */
Wide type_wrap(const Type *type, Wide value);

/* "__global const float *name". `name` may be empty. */
const char *type_declare(const Type *type, const char *name);
