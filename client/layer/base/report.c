#include "client/layer/base/report.h"

#include "schema/protocol/wire.h"
#include "schema/recording/file.h"

#include <ctype.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

static SharedReport unread;

Settings settings;
SharedReport *report = &unread;

static const char *variable(const char *name) {
    const char *value = secure_getenv(name);

    return value && value[0] ? value : NULL;
}

/* A program may change its environment later. */
static const char *variable_copy(const char *name) {
    const char *value = variable(name);

    return value ? strdup(value) : NULL;
}

static bool variable_is_on(const char *name) {
    const char *value = variable(name);

    return value && strcmp(value, "0") != 0;
}

/* If tunectl has ended, the path may name some other process's file by now. */
static void report_map(const char *path) {
    struct stat status;
    uint64_t magic;

    if (!path || stat(path, &status) < 0 || status.st_size != sizeof *report)
        return;
    CLEANUP(close) int fd = open(path, O_RDWR | O_CLOEXEC);
    if (fd < 0 || file_read_at(fd, &magic, sizeof magic, 0) < 0 || magic != REPORT_MAGIC)
        return;
    void *shared = mmap(NULL, sizeof *report, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (shared != MAP_FAILED)
        report = shared;
}

void report_open(void) {
    settings = (Settings){.recording = variable_copy(RECORD_VARIABLE),
                          .socket = variable_copy(SOCKET_VARIABLE),
                          .private_socket = variable_copy(PRIVATE_SOCKET_VARIABLE),
                          .check = variable_is_on(CHECK_VARIABLE),
                          .log = variable_is_on(LOG_VARIABLE)};
    report_map(variable(REPORT_VARIABLE));
    report->processes++;
}

/* The place that the hash takes, from `start` on, or -1 if it had one or none is free. */
static int set_add(_Atomic uint64_t *set, size_t capacity, size_t start, uint64_t hash) {
    hash |= 1;
    for (size_t i = 0; i < capacity; i++) {
        size_t place = (start + i) % capacity;
        uint64_t found = 0;

        if (atomic_compare_exchange_strong(&set[place], &found, hash))
            return (int)place;
        if (found == hash)
            break;
    }
    return -1;
}

void report_kernel(uint64_t key, bool tuned) {
    set_add(tuned ? report->tuned_kernels : report->kernels, REPORT_MAX_KERNELS, key >> 32, key);
}

/* Sentences hold the program's own text, which must not steer a terminal. */
static void line_print(char *text) {
    for (char *c = text; *c; c++)
        if (!isascii(*c) || iscntrl(*c))
            *c = '?';
    dprintf(STDERR_FILENO, "layouttune: %s\n", text);
}

void report_message(const char *format, ...) {
    char text[REPORT_MESSAGE_SIZE];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    int place =
        set_add(report->message_hashes, REPORT_MAX_MESSAGES, 0, hash_text(HASH_START, text));
    if (place < 0)
        return;
    memcpy(report->messages[place], text, strlen(text) + 1);
    if (report == &unread && (settings.log || settings.check))
        line_print(text);
}

void report_log(const char *format, ...) {
    char text[REPORT_MESSAGE_SIZE];
    va_list arguments;

    if (!settings.log)
        return;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    line_print(text);
}
