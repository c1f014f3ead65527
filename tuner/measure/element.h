/* One element's bits, on the host. */
#pragma once

#include "schema/model/types.h"

#define ELEMENT_TEXT_SIZE 32

/* As verify.cl takes a value: a half is passed as a float. */
uint64_t element_from_value(ElementType type, double value);

double element_value(ElementType type, const void *bytes);
void element_format(ElementType type, const void *bytes, char ret[ELEMENT_TEXT_SIZE]);
