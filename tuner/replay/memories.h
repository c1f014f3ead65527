/* A recorded launch's memory on the device: as it was before the launch, as plain leaves it, and
 * the copies that launches work on, in any layout. */
#pragma once

#include "client/variant/variant.h"
#include "schema/recording/recording.h"
#include "tuner/replay/compare.h"
#include "tuner/replay/kernel_meter.h"

typedef struct Memories Memories;

/* Borrows all of these. */
int memories_new(const Session *session, VariantTarget *target, const Comparer *comparer,
                 const KernelFacts *facts, Memories **ret);
void memories_free(Memories *memories);

/* About the most of the device's memory that they take. */
uint64_t memories_bytes(const KernelLaunch *launch);

/* Whether other values in this argument could not lead a launch astray. */
bool memory_may_be_made_up(const KernelFacts *facts, unsigned argument);

/* With `made_up`, such arguments get random values instead of the snapshot's. */
int memories_load(Memories *memories, const Recording *recording, const RecordedSnapshot *snapshot,
                  bool made_up);

typedef enum {
    RESET_STEERING, /* enough for a launch to stay on its path */
    RESET_INPUTS,   /* and to compute the same */
    RESET_ALL,      /* and to be compared */
} Reset;

/* Gives what to launch with, in the recipe's layouts, and undoes earlier launches that far. */
int memories_hand_out(Memories *memories, const OrdinaryRecipe *recipe, Reset reset,
                      void *ret_handles[LAUNCH_MAX_ARGUMENTS]);

/* After plain's launch: keeps its results. Returns whether they can prove anything. */
int memories_adopt(Memories *memories);

/* After any launch: -EBADMSG unless every byte of every memory object is as plain left it. */
int memories_compare(Memories *memories, const OrdinaryRecipe *recipe);

int memories_time_conversion(Memories *memories, unsigned argument, const MemoryLayout *layout,
                             ConversionTime *ret);
