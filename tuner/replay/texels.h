/* Finds which of the rewriter's formulas convert a format's pixels exactly as the driver does.
 * Recorded data could not show that, since they hold few of the values that round differently. */
#pragma once

#include "tuner/replay/batch.h"
#include "tuner/replay/kernel_meter.h"

/* None match if the trial cannot be run. What is found stays in the user's cache. */
TexelFormulas texel_formulas_find(const Session *session, VariantTarget *target, Batcher *batcher,
                                  const ImageDescription *format);
