#include "schema/model/recipe_fields.h"

const Names handoff_names = {"handoff", HANDOFF_COUNT,
                             (const char *const[]){"direct", "copy", "view", "read_write"}};
static const Names lanes_names = {"lanes", LANES_COUNT, (const char *const[]){"unrolled", "loop"}};
static const Names unpack_names = {"unpack", UNPACK_COUNT,
                                   (const char *const[]){"shift", "vector", "permute"}};
const Names transfer_names = {"transfer", TRANSFER_COUNT,
                              (const char *const[]){"auto", "rect", "whole", "repack"}};

const AspectInfo aspects[ASPECT_COUNT] = {
    [ASPECT_STORAGE] = {"storage", "storage", NULL},
    [ASPECT_ORDER] = {"order", "order", NULL},
    [ASPECT_PITCH] = {"pitch", "pitch", "tight"},
    [ASPECT_WIDTH] = {"vectorWidth", "width", NULL},
    [ASPECT_GROUP] = {"workGroup", "group", NULL},
    [ASPECT_TILE] = {"tile", "tile", "none"},
    [ASPECT_TRANSFER] = {"transfer", "transfer", "auto"},
};

/* Rows are printed in this order. A new one must be optional, since stored recipes lack it, and
 * needs a feature, since older callers would ignore it. */

const RecipeField array_recipe_fields[] = {
    {"storage", offsetof(ArrayRecipe, storage), RECIPE_CHOICE, REQUIRED, .names = &storage_names,
     .aspect = ASPECT_STORAGE},
    {"order", offsetof(ArrayRecipe, order), RECIPE_CHOICE, REQUIRED, .names = &order_names,
     .aspect = ASPECT_ORDER},
    {"alignBytes", offsetof(ArrayRecipe, align_bytes), RECIPE_POWER_OF_TWO, .most = MAX_ALIGN_BYTES,
     .aspect = ASPECT_PITCH, .label = " align "},
    {"oddPitch", offsetof(ArrayRecipe, odd_pitch), RECIPE_FLAG, .aspect = ASPECT_PITCH,
     .label = " odd ", .relabels = true},
    {"foldTexels", offsetof(ArrayRecipe, fold_texels), RECIPE_POWER_OF_TWO, .most = MAX_FOLD_TEXELS,
     .aspect = ASPECT_PITCH, .label = " fold "},
    {"packedTexels", offsetof(ArrayRecipe, packed_texels), RECIPE_FLAG, .aspect = ASPECT_STORAGE,
     .label = " packed"},
    {"handoff", offsetof(ArrayRecipe, handoff), RECIPE_CHOICE, .names = &handoff_names,
     .aspect = ASPECT_STORAGE, .label = " via "},
    {"channelBlock", offsetof(ArrayRecipe, channel_block), RECIPE_POWER_OF_TWO,
     .most = MAX_CHANNELS / 2, .feature = FEATURE_CHANNEL_BLOCKS, .aspect = ASPECT_ORDER,
     .label = " blocks of "},
    {"tileWidth", offsetof(ArrayRecipe, tile_width), RECIPE_POWER_OF_TWO, .most = MAX_TILE_SIDE,
     .feature = FEATURE_TILES, .aspect = ASPECT_ORDER, .label = " tiles "},
    {"tileHeight", offsetof(ArrayRecipe, tile_height), RECIPE_POWER_OF_TWO, .most = MAX_TILE_SIDE,
     .feature = FEATURE_TILES, .aspect = ASPECT_ORDER, .label = "x"},
    {"swapAxes", offsetof(ArrayRecipe, swap_axes), RECIPE_FLAG, .feature = FEATURE_SWAPPED_AXES,
     .aspect = ASPECT_ORDER, .label = " swapped"},
    {0},
};

static const RecipeField tile_recipe_fields[] = {
    {"order", offsetof(TileRecipe, order), RECIPE_CHOICE, REQUIRED, .names = &order_names,
     .aspect = ASPECT_TILE},
    {"paddingElements", offsetof(TileRecipe, padding_elements), RECIPE_NUMBER, REQUIRED,
     .most = MAX_TILE_PADDING, .aspect = ASPECT_TILE, .label = "+"},
    {0},
};

const RecipeField kernel_recipe_fields[] = {
    {"vectorWidth", offsetof(KernelRecipe, vector_width), RECIPE_POWER_OF_TWO, REQUIRED, .least = 1,
     .most = MAX_VECTOR_WIDTH, .aspect = ASPECT_WIDTH},
    {"workGroup", offsetof(KernelRecipe, work_group), RECIPE_EXTENTS, REQUIRED, .least = 1,
     .most = MAX_WORK_GROUP, .aspect = ASPECT_GROUP},
    {"lanes", offsetof(KernelRecipe, lanes), RECIPE_CHOICE, .names = &lanes_names,
     .aspect = ASPECT_WIDTH, .label = " "},
    {"steps", offsetof(KernelRecipe, steps), RECIPE_NUMBER, .least = 1, .most = MAX_STEPS,
     .aspect = ASPECT_GROUP, .label = " by "},
    {"tile", offsetof(KernelRecipe, tile), RECIPE_RECORD, .fields = tile_recipe_fields,
     .aspect = ASPECT_TILE},
    {"blockY", offsetof(KernelRecipe, block_y), RECIPE_NUMBER, .most = MAX_BLOCK_PIXELS,
     .feature = FEATURE_GENERATED_KERNELS, .aspect = ASPECT_WIDTH, .label = " rows "},
    {"blockZ", offsetof(KernelRecipe, block_z), RECIPE_NUMBER, .most = MAX_BLOCK_PIXELS,
     .feature = FEATURE_GENERATED_KERNELS, .aspect = ASPECT_WIDTH, .label = " slices "},
    {"blockChannels", offsetof(KernelRecipe, block_channels), RECIPE_POWER_OF_TWO,
     .most = MAX_CHANNELS / 2, .feature = FEATURE_GENERATED_KERNELS, .aspect = ASPECT_WIDTH,
     .label = " channels "},
    {"unpack", offsetof(KernelRecipe, unpack), RECIPE_CHOICE, .names = &unpack_names,
     .feature = FEATURE_GENERATED_KERNELS, .aspect = ASPECT_WIDTH, .label = " unpack "},
    {"prefetch", offsetof(KernelRecipe, prefetch), RECIPE_NUMBER, .most = MAX_PREFETCH,
     .feature = FEATURE_GENERATED_KERNELS, .aspect = ASPECT_WIDTH, .label = " ahead "},
    {"split", offsetof(KernelRecipe, split), RECIPE_POWER_OF_TWO, .most = MAX_SPLIT,
     .feature = FEATURE_GENERATED_KERNELS, .aspect = ASPECT_GROUP, .label = " split "},
    {"relay", offsetof(KernelRecipe, relay), RECIPE_FLAG, .feature = FEATURE_GENERATED_KERNELS,
     .aspect = ASPECT_GROUP, .label = " in turns"},
    {"copies", offsetof(KernelRecipe, copies), RECIPE_NUMBER, .most = MAX_COPIES,
     .feature = FEATURE_GENERATED_KERNELS, .aspect = ASPECT_GROUP, .label = " copies "},
    {"backwards", offsetof(KernelRecipe, backwards), RECIPE_FLAG,
     .feature = FEATURE_GENERATED_KERNELS, .aspect = ASPECT_GROUP, .label = " backwards"},
    {0},
};

const RecipeField recipe_fields[] = {
    {"arrays", offsetof(Recipe, arrays), RECIPE_LIST, REQUIRED, .least = 1, .most = MAX_ARRAYS,
     .fields = array_recipe_fields, .entry_size = sizeof(ArrayRecipe),
     .count_offset = offsetof(Recipe, n_arrays)},
    {"kernels", offsetof(Recipe, kernels), RECIPE_LIST, REQUIRED, .most = MAX_KERNELS,
     .fields = kernel_recipe_fields, .entry_size = sizeof(KernelRecipe),
     .count_offset = offsetof(Recipe, n_kernels)},
    {"transfer", offsetof(Recipe, transfer), RECIPE_CHOICE, .names = &transfer_names,
     .aspect = ASPECT_TRANSFER},
    {"pinned", offsetof(Recipe, pinned), RECIPE_FLAG, .aspect = ASPECT_TRANSFER,
     .label = " pinned"},
    {0},
};
