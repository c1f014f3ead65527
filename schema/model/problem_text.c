/* Problems as people type and read them. */
#include "schema/model/problem.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* The length of a space at `text`, the no-break one of pasted text included, or 0. */
static size_t space_length(const char *text) {
    if (*text && strchr(" \t\r\n", *text))
        return 1;
    return strncmp(text, "\u00a0", 2) == 0 ? 2 : 0;
}

static const char *skip_spaces(const char *text) {
    while (space_length(text))
        text += space_length(text);
    return text;
}

static size_t times_sign_length(const char *text) {
    if (*text == 'x' || *text == 'X' || *text == '*')
        return 1;
    return strncmp(text, "\u00d7", 2) == 0 ? 2 : 0;
}

int shape_parse(const char *text, Shape *ret) {
    Shape shape = {0, {1, 1, 1, 1}};

    for (const char *at = skip_spaces(text); *at >= '0' && *at <= '9';) {
        char *end;
        uint64_t extent = strtoull(at, &end, 10);

        if (shape.rank == MAX_RANK)
            return fail(EINVAL, "the shape \"%.64s\" has more than %d extents", text, MAX_RANK);
        if (extent == 0)
            return fail(EINVAL, "the shape \"%.64s\" has an extent of 0", text);
        if (extent > MAX_ARRAY_BYTES)
            return fail(E2BIG, "the shape \"%.64s\" is beyond the limit of 2^44 bytes for an array",
                        text);
        shape.extent[shape.rank++] = extent;
        at = skip_spaces(end);
        if (!*at) {
            *ret = shape;
            return 0;
        }
        if (!times_sign_length(at))
            break;
        at = skip_spaces(at + times_sign_length(at));
    }
    return fail(EINVAL, "\"%.64s\" is not a shape; write 1 to %d whole numbers, as in 1920x1080",
                text, MAX_RANK);
}

/* Copies the text up to `end` without its outer spaces, in lower case and with _ for -. */
static void word_normalize(const char *text, const char *end, char ret[NAME_SIZE]) {
    size_t length = 0;

    for (text = skip_spaces(text); skip_spaces(text) < end && length < NAME_SIZE - 1; text++) {
        int letter = *text == '-' ? '_' : *text;

        ret[length++] = (char)(letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter);
    }
    ret[length] = 0;
}

int type_parse(const char *text, ElementType *ret) {
    char word[NAME_SIZE];

    word_normalize(text, text + strlen(text), word);
    int type = type_find(word);
    TRY(type);
    *ret = (ElementType)type;
    return 0;
}

int name_list_parse(const Names *names, const char *text, unsigned *ret_bits) {
    unsigned bits = 0;
    const char *end;

    do {
        char word[NAME_SIZE];

        end = strchrnul(text, ',');
        word_normalize(text, end, word);
        int value = names_find(names, word);
        TRY(value);
        bits |= 1U << value;
        text = end + 1;
    } while (*end);
    *ret_bits = bits;
    return 0;
}

const char *shape_format(const Shape *shape, char ret[SHAPE_TEXT_SIZE]) {
    size_t length = 0;

    ret[0] = 0;
    for (unsigned axis = 0; axis < shape->rank && length < SHAPE_TEXT_SIZE; axis++)
        length += (size_t)snprintf(ret + length, SHAPE_TEXT_SIZE - length, "%s%" PRIu64,
                                   axis ? "x" : "", shape->extent[axis]);
    return ret;
}

const char *problem_format(const Problem *problem, char ret[PROBLEM_TEXT_SIZE]) {
    const Format *format = &problem->format;
    char shape[SHAPE_TEXT_SIZE];

    snprintf(ret, PROBLEM_TEXT_SIZE, "%s %sx%u %s", problem->pattern,
             type_names.names[format->type], format->channels, shape_format(&format->shape, shape));
    return ret;
}
