/* What is asked: a workload's name, the array it runs over, and the layouts the caller accepts. */
#pragma once

#include "schema/model/index_map.h"
#include "schema/model/types.h"

#define MAX_CHANNELS 32
#define MAX_ARRAY_BYTES (UINT64_C(1) << 44)
#define MAX_VECTOR_WIDTH 16
#define NAME_SIZE 65

typedef enum {
    STORAGE_BUFFER,
    STORAGE_IMAGE,
    STORAGE_IMAGE_BUFFER,
    STORAGE_IMAGE_FROM_BUFFER,
    STORAGE_COUNT
} Storage;

typedef enum { ORDER_INTERLEAVED, ORDER_PADDED, ORDER_PLANAR, ORDER_COUNT } Order;

/* How hard a problem is searched, and what an answer rests on: the surest first. */
typedef enum { EFFORT_QUICK, EFFORT_NORMAL, EFFORT_EXHAUSTIVE, EFFORT_COUNT } Effort;
typedef enum {
    SOURCE_MEASURED,
    SOURCE_ESTIMATED,
    SOURCE_STALE,
    SOURCE_DEFAULT,
    SOURCE_COUNT
} Source;

/* What a caller can run beyond the frozen macro header and plain strides. Every problem is tuned
 * with all of them, and each caller gets the best that was measured with its own. */
typedef enum {
    FEATURE_GENERATED_KERNELS = 1 << 0,
    FEATURE_CHANNEL_BLOCKS = 1 << 1,
    FEATURE_TILES = 1 << 2,
    FEATURE_SWAPPED_AXES = 1 << 3,
    FEATURES_ALL = (1 << 4) - 1
} Feature;

extern const Names feature_names; /* by the number of the bit */
extern const Names storage_names, order_names, effort_names, source_names;

/* Fastest axis first. Extents past the rank are 1. */
typedef struct {
    unsigned rank;
    uint64_t extent[MAX_RANK];
} Shape;

/* An array's contents, whatever its layout. */
typedef struct {
    ElementType type;
    unsigned channels;
    Shape shape;
} Format;

#define ANY_PADDING UINT32_MAX

typedef struct {
    unsigned storages;            /* bit per Storage */
    unsigned orders;              /* bit per Order */
    unsigned vector_widths;       /* the widths themselves, or-ed: 1 | 4 */
    unsigned max_padding_percent; /* of the packed size, a padded channel included */
    uint64_t pins;                /* see pins.h */
} Constraints;

/* What a caller that names nothing accepts. Later storages and orders never join it. */
#define CONSTRAINTS_ANY ((Constraints){0xf, 0x7, 0x1f, ANY_PADDING, 0})

typedef struct {
    char pattern[NAME_SIZE];
    char source_hash[HASH_TEXT_SIZE]; /* empty: the name's latest source */
    Format format;
    Constraints accept;
    unsigned features; /* a set of Feature; no part of a result's key */
} Problem;

uint64_t shape_pixels(const Shape *shape);
void format_extents(const Format *format, uint64_t ret[N_AXES]);
uint64_t format_packed_bytes(const Format *format);
bool format_equal(const Format *a, const Format *b);

/* Each names the limit that is broken. */
int format_check(const Format *format);
int pattern_name_check(const char *name);
int problem_check(const Problem *problem);

/* A checked format from a caller's extents, or from "elementType", "channels" and "shape". */
int format_make(ElementType type, unsigned channels, unsigned rank, const uint64_t *extents,
                Format *ret);
int format_from_json(const json_t *json, Format *ret);
void format_print_fields(Text *text, const Format *format);

/* Varlink type Problem. The reader checks the result. The writer leaves out what is the default. */
int problem_from_json(const json_t *json, Problem *ret);
json_t *problem_to_json(const Problem *problem);
void problem_print(Text *text, const Problem *problem); /* an empty pattern is left out */

/* As people type them: 1920X1080, 1920×1080; float32, uchar; "buffer, image". */
int shape_parse(const char *text, Shape *ret);
int type_parse(const char *text, ElementType *ret);
int name_list_parse(const Names *names, const char *text, unsigned *ret_bits);

/* "1920x1080" and "stencil u8x3 1920x1080". Each returns `ret`. */
#define SHAPE_TEXT_SIZE 64
#define PROBLEM_TEXT_SIZE 160
const char *shape_format(const Shape *shape, char ret[SHAPE_TEXT_SIZE]);
const char *problem_format(const Problem *problem, char ret[PROBLEM_TEXT_SIZE]);
