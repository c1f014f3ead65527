/* An ordinary kernel's result in words: the Varlink type KernelResult. */
#pragma once

#include "client/tunectl/print/phrase.h"

/* "blur@3fa2c1", which tells one case from the others of that name. */
Phrase kernel_full_name(const json_t *kernel);

/* "1920x1080" */
Phrase kernel_describe_grid(const json_t *kernel);

/* An OrdinaryRecipe: "group 16x8, constants, block 1x4, planar". */
Phrase kernel_describe_recipe(const json_t *recipe);

/* The winner's recipe, or "left alone: " and the reason. */
Phrase kernel_describe_change(const json_t *kernel);

/* The command that tunes it again. */
Phrase kernel_renewing_command(const json_t *kernel);

/* Drops all that kernels_print() and the report do not show. */
void kernel_keep_shown(json_t *kernel);

/* A table of them, then their notes and how to renew those that are stale. */
void kernels_print(const json_t *kernels, bool with_age);
