#include "tuner/rewrite/parse/unit.h"

static enum CXVisitorResult field_add(CXCursor cursor, CXClientData data) {
    APPEND(*(Cursors *)data, cursor);
    return CXVisit_Continue;
}

static bool is_in_function(CXCursor cursor) {
    while (clang_isDeclaration(cursor.kind) && cursor.kind != CXCursor_FunctionDecl)
        cursor = clang_getCursorLexicalParent(cursor);
    return cursor.kind == CXCursor_FunctionDecl;
}

/* Inlining moves code out of its function, so a record declared there moves to the top level. */
static const char *record_hoist(Unit *unit, CXCursor declaration, bool is_union) {
    size_t first = unit_first_token(unit, declaration), last = unit_last_token(unit, declaration);
    const char *name = format("lt_record_%zu", unit->known.count);

    if (clang_Cursor_hasAttrs(declaration))
        unit_refuse(unit, declaration, "the struct with attributes");
    while (first < last && !token_is(&unit->tokens.items[first], "{"))
        first++;
    text_printf(&unit->local_records, "typedef %s %s %s;\n", is_union ? "union" : "struct",
                tokens_spell(unit->tokens.items + first, last + 1 - first), name);
    return name;
}

static const Type *import_record(Unit *unit, CXType type) {
    CXCursor declaration = clang_getTypeDeclaration(type);
    Type *made = unit_recall(unit, declaration);
    Cursors fields = {0};

    if (made)
        return made;
    Record *record = NEW(Record, .is_union = declaration.kind == CXCursor_UnionDecl);
    made = NEW(Type, .kind = TYPE_RECORD, .bytes = MAX(clang_Type_getSizeOf(type), 1),
               .record = record,
               .name = string_take(clang_getTypeSpelling(clang_getCursorType(declaration))));
    APPEND(unit->known, (Known){declaration, made});
    if (is_in_function(declaration))
        made->name = record_hoist(unit, declaration, record->is_union);
    clang_Type_visitFields(type, field_add, &fields);
    EACH (field, fields) {
        CXType field_type = clang_getCanonicalType(clang_getCursorType(*field));
        long long offset = clang_Cursor_getOffsetOfField(*field) / 8;
        long long alignment = MAX(clang_Type_getAlignOf(field_type), 1);
        const char *name = cursor_name(*field);
        record->packed |= offset % alignment || clang_Type_getAlignOf(type) < alignment;
        APPEND(record->fields, (Field){strchr(name, '(') ? "" : name,
                                       import_type(unit, field_type, *field), offset});
    }
    return made;
}

static const Type *import_builtin(CXType type) {
    const char *spelling = string_take(clang_getTypeSpelling(type));
    const char *space = strrchr(spelling, ' '), *name = space ? space + 1 : spelling;

    if (type.kind == CXType_OCLSampler)
        return NEW(Type, .kind = TYPE_SAMPLER, .name = "sampler_t", .bytes = 8);
    if (type.kind == CXType_OCLEvent)
        return NEW(Type, .kind = TYPE_OTHER, .name = "event_t", .bytes = 8);
    if (type.kind < CXType_OCLImage1dRO || type.kind > CXType_OCLImage3dRW)
        return NULL;
    const char *access = type.kind < CXType_OCLImage1dWO   ? "__read_only"
                         : type.kind < CXType_OCLImage1dRW ? "__write_only"
                                                           : "__read_write";
    return NEW(Type, .kind = TYPE_IMAGE, .name = format("%s %s", access, name), .bytes = 8);
}

static const Type *import_atomic(Unit *unit, CXType type, CXCursor user) {
    const Type *value = import_type(unit, clang_Type_getValueType(type), user);
    return NEW(Type, .kind = TYPE_OTHER, .name = format("atomic_%s", value->name),
               .bytes = value->bytes);
}

static const Type *import_unqualified(Unit *unit, CXType type, CXCursor user) {
    switch (type.kind) {
    case CXType_Void:
        return type_void;
    case CXType_Bool:
        return type_bool;
    case CXType_Char_S:
    case CXType_SChar:
    case CXType_Short:
    case CXType_Int:
    case CXType_Long:
        return type_integer(clang_Type_getSizeOf(type), true);
    case CXType_UChar:
    case CXType_UShort:
    case CXType_UInt:
    case CXType_ULong:
        return type_integer(clang_Type_getSizeOf(type), false);
    case CXType_Half:
    case CXType_Float:
    case CXType_Double:
        return type_floating(clang_Type_getSizeOf(type));
    case CXType_Enum:
        return import_type(unit, clang_getEnumDeclIntegerType(clang_getTypeDeclaration(type)),
                           user);
    case CXType_ExtVector:
        return type_vector(import_type(unit, clang_getElementType(type), user),
                           clang_getNumElements(type));
    case CXType_Pointer:
        return type_pointer(import_type(unit, clang_getPointeeType(type), user));
    case CXType_ConstantArray:
    case CXType_IncompleteArray:
        return type_array(import_type(unit, clang_getElementType(type), user),
                          MAX(clang_getNumElements(type), 0));
    case CXType_Record:
        return import_record(unit, type);
    case CXType_Atomic:
        return import_atomic(unit, type, user);
    default:
        return import_builtin(type);
    }
}

const Type *import_type(Unit *unit, CXType type, CXCursor user) {
    type = clang_getCanonicalType(type);
    const Type *made = import_unqualified(unit, type, user);

    if (!made)
        unit_refuse(unit, user, format("the type `%s`", string_take(clang_getTypeSpelling(type))));
    /* Clang numbers global, local and constant as Space does. */
    unsigned space = clang_getAddressSpace(type);
    if (made->kind == TYPE_IMAGE || made->kind == TYPE_SAMPLER || space > SPACE_CONSTANT)
        space = SPACE_PRIVATE;
    return type_qualified(made, &(Type){.space = space,
                                        .is_const = clang_isConstQualifiedType(type),
                                        .is_volatile = clang_isVolatileQualifiedType(type),
                                        .is_restrict = clang_isRestrictQualifiedType(type)});
}
