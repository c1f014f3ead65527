#include "daemon/varlink/message.h"

#include "schema/base/fields.h"
#include "schema/protocol/wire.h"

#include <string.h>

/* Parsed, an empty object takes about eighty times the bytes that it took on the wire. */
#define MAX_CONTAINERS 65536

int framer_feed(Framer *framer, const char *bytes, size_t size) {
    if (framer->skipping) {
        const char *end = memchr(bytes, 0, size);

        if (!end)
            return 0;
        framer->skipping = false;
        size -= (size_t)(end + 1 - bytes);
        bytes = end + 1;
    }
    return buffer_append(&framer->bytes, bytes, size);
}

int framer_peek(Framer *framer, const char **ret_text, size_t *ret_size) {
    if (framer->bytes.size == 0)
        return 0;

    const char *text = buffer_bytes(&framer->bytes);
    framer->searched += strnlen(text + framer->searched, framer->bytes.size - framer->searched);
    bool complete = framer->searched < framer->bytes.size;

    if (framer->searched > MAX_MESSAGE_BYTES) {
        framer->skipping = !complete;
        framer_pop(framer);
        return fail(E2BIG, "a message is limited to 1 MiB (%d bytes)", MAX_MESSAGE_BYTES);
    }
    *ret_text = text;
    *ret_size = framer->searched;
    return complete;
}

void framer_pop(Framer *framer) {
    buffer_consume(&framer->bytes, MIN(framer->searched + 1, framer->bytes.size));
    framer->searched = 0;
}

static size_t count_containers(const char *text, size_t size) {
    size_t count = 0;
    bool quoted = false;

    for (size_t i = 0; i < size; i++)
        if (text[i] == '\\')
            i++;
        else if (text[i] == '"')
            quoted = !quoted;
        else if (!quoted && (text[i] == '{' || text[i] == '['))
            count++;
    return count;
}

int message_parse(const char *text, size_t size, Message *ret) {
    json_error_t error;
    bool upgrade = false;

    *ret = (Message){0};
    if (count_containers(text, size) > MAX_CONTAINERS)
        return fail(E2BIG, "a message is limited to %d objects and arrays", MAX_CONTAINERS);
    ret->json = json_loadb(text, size, JSON_REJECT_DUPLICATES, &error);
    if (!ret->json)
        return fail(EINVAL, "the message is not valid JSON at byte %d: %s", error.position,
                    error.text);
    if (!json_is_object(ret->json))
        return fail(EINVAL, "a message must be a JSON object with a \"method\"");

    TRY(field_bool(ret->json, "oneway", OPTIONAL, &ret->oneway));
    TRY(field_bool(ret->json, "more", OPTIONAL, &ret->more));
    TRY(field_bool(ret->json, "upgrade", OPTIONAL, &upgrade));
    TRY(field_string(ret->json, "method", REQUIRED, &ret->method));
    TRY(field_object(ret->json, "parameters", OPTIONAL, &ret->parameters));
    if (upgrade)
        return fail(EOPNOTSUPP, "no method upgrades the connection; leave out \"upgrade\"");
    return 0;
}
