#include "tuner/rewrite/parse/unit.h"

static enum CXChildVisitResult kid_add(CXCursor cursor, CXCursor parent, CXClientData data) {
    (void)parent;
    APPEND(*(Cursors *)data, cursor);
    return CXChildVisit_Continue;
}

Cursors cursor_kids(CXCursor cursor) {
    Cursors kids = {0};

    clang_visitChildren(cursor, kid_add, &kids);
    return kids;
}

const char *string_take(CXString string) {
    const char *text = clang_getCString(string), *copy = format("%s", text ? text : "");

    clang_disposeString(string);
    return copy;
}

const char *cursor_name(CXCursor cursor) {
    return string_take(clang_getCursorSpelling(cursor));
}

static unsigned offset_of(CXSourceLocation location) {
    unsigned offset;

    clang_getExpansionLocation(location, NULL, NULL, NULL, &offset);
    return offset;
}

static size_t token_holding(const Unit *unit, unsigned offset) {
    size_t low = 0, high = unit->tokens.count;

    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        *(unit->offsets[middle] <= offset ? &low : &high) = middle;
    }
    return low;
}

size_t unit_token_at(const Unit *unit, CXSourceLocation location) {
    return token_holding(unit, offset_of(location));
}

size_t unit_first_token(const Unit *unit, CXCursor cursor) {
    return unit_token_at(unit, clang_getRangeStart(clang_getCursorExtent(cursor)));
}

size_t unit_last_token(const Unit *unit, CXCursor cursor) {
    return token_holding(unit, offset_of(clang_getRangeEnd(clang_getCursorExtent(cursor))) - 1);
}

bool unit_declares(const Unit *unit, CXCursor cursor) {
    return offset_of(clang_getCursorLocation(cursor)) >= unit->offsets[0];
}

void *unit_recall(const Unit *unit, CXCursor cursor) {
    for (size_t i = unit->known.count; i-- > 0;)
        if (unit->known.items[i].cursor.data[0] == cursor.data[0])
            return unit->known.items[i].made;
    return NULL;
}

void unit_refuse(const Unit *unit, CXCursor cursor, const char *what) {
    refuse("%s at %s cannot be followed", what,
           place_text(unit->tokens.items[unit_first_token(unit, cursor)].place));
}
