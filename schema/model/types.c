#include "schema/model/types.h"

#include <string.h>

#define TYPE_INFO(constant, ...) [constant] = {__VA_ARGS__},
#define TYPE_NAME(constant, name, ...) [constant] = (name),

const TypeInfo element_types[TYPE_COUNT] = {ELEMENT_TYPES(TYPE_INFO)};
const Names type_names = {"element type", TYPE_COUNT,
                          (const char *const[]){ELEMENT_TYPES(TYPE_NAME)}};

int type_find(const char *word) {
    for (int type = 0; type < TYPE_COUNT; type++) {
        const TypeInfo *info = &element_types[type];

        if (strcmp(word, info->opencl) == 0 || strcmp(word, info->aliases[0]) == 0 ||
            strcmp(word, info->aliases[1]) == 0)
            return type;
    }
    return names_find(&type_names, word);
}
