/* The fields of a recipe. Reading, printing, comparing and describing all follow from the tables
 * in recipe_fields.c, so a new field is a member in recipe.h and a row there. */
#pragma once

#include "schema/model/recipe.h"

typedef enum {
    RECIPE_FLAG,         /* a bool */
    RECIPE_CHOICE,       /* an enum with `names` */
    RECIPE_NUMBER,       /* an unsigned */
    RECIPE_POWER_OF_TWO, /* the same, and 0 if `least` allows it */
    RECIPE_EXTENTS,      /* three unsigneds; those left out are 1 */
    RECIPE_RECORD,       /* a struct of `fields` that starts with a bool: whether it is there */
    RECIPE_LIST,         /* `least` to `most` structs of `fields` */
} RecipeFieldKind;

/* What people compare recipes by. Each field belongs to one. */
typedef enum {
    ASPECT_STORAGE,
    ASPECT_ORDER,
    ASPECT_PITCH,
    ASPECT_WIDTH,
    ASPECT_GROUP,
    ASPECT_TILE,
    ASPECT_TRANSFER,
    ASPECT_COUNT
} Aspect;

typedef struct {
    const char *key;   /* in JSON output */
    const char *title; /* in prose */
    const char *usual; /* its description when nothing was chosen, or NULL */
} AspectInfo;

typedef struct RecipeField RecipeField;

/* Rows end with one that has no key. */
struct RecipeField {
    const char *key;
    size_t offset;
    RecipeFieldKind kind;
    Presence presence; /* an optional field is left out when it is `least` */
    unsigned least, most;
    const Names *names;
    const RecipeField *fields;
    size_t entry_size, count_offset; /* of a list */
    Feature feature;                 /* that a caller needs if the field is used */
    Aspect aspect;
    const char *label; /* goes before the value; NULL for the field that leads its aspect */
    bool relabels;     /* a flag whose label replaces that of the field before it */
};

extern const RecipeField recipe_fields[], array_recipe_fields[], kernel_recipe_fields[];
extern const AspectInfo aspects[ASPECT_COUNT];

/* Adds words such as "odd 128" or "4 loop". Where arrays or kernels differ, their words are joined
 * by " / ". It takes JSON, so that a client can also show values that only its daemon knows. */
void recipe_describe(Text *text, const json_t *recipe, Aspect aspect);
