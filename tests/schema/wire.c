#include "schema/protocol/wire.h"
#include "tests/schema/listener.h"

#include "tests/support/check.h"

#define SAY(text) assert_int_equal(write(peer, text, sizeof(text) - 1), sizeof(text) - 1)

static Listener listener;
static Connection *connection;
static int peer;

static int connect_both(void **state) {
    (void)state;
    if (listener_open(&listener) < 0 ||
        connection_open(listener.address.sun_path, NO_DEADLINE, &connection) < 0)
        return -1;
    peer = accept(listener.fd, NULL, NULL);
    return 0;
}

static int close_both(void **state) {
    (void)state;
    connection_close(connection);
    close(peer);
    return listener_close(&listener);
}

static uint64_t soon(void) {
    return now_ns() + 10000000;
}

static void replies_are_split_at_each_nul(void **state) {
    const char call[] = "{\"method\":\"" INTERFACE ".Rescan\",\"more\":true}";
    json_auto_t *first = NULL, *second = NULL;
    char received[sizeof call];

    (void)state;
    assert_ok(connection_send(connection, "Rescan", NULL, true, NO_DEADLINE));
    assert_int_equal(read(peer, received, sizeof received), sizeof call);
    assert_memory_equal(received, call, sizeof call);

    SAY("{\"continues\":true}\0{\"parameters\":{\"n\"");
    assert_int_equal(connection_receive(connection, NO_DEADLINE, &first), 1);
    assert_true(json_is_object(first));
    assert_fails(connection_receive(connection, soon(), &second), ETIMEDOUT, "in time");
    SAY(":7}}\0");
    assert_int_equal(connection_receive(connection, NO_DEADLINE, &second), 0);
    assert_int_equal(json_integer_value(json_object_get(second, "n")), 7);
}

static void errors_become_codes_and_sentences(void **state) {
    json_t *reply;

    (void)state;
    SAY("{\"error\":\"" INTERFACE ".DeviceBusy\",\"parameters\":{\"message\":\"100%s busy\"}}\0"
        "{\"error\":\"org.varlink.service.InvalidParameter\",\"parameters\":{\"parameter\":\"x\"}}"
        "\0"
        "HTTP/1.1 400\0");
    shutdown(peer, SHUT_RDWR);
    assert_ok(connection_send(connection, "Query", NULL, false, NO_DEADLINE));
    assert_fails(connection_receive(connection, NO_DEADLINE, &reply), EBUSY, "100%s busy");
    assert_fails(connection_receive(connection, NO_DEADLINE, &reply), EINVAL, "\"x\"");
    assert_fails(connection_receive(connection, NO_DEADLINE, &reply), EPROTO, "Varlink");
    assert_fails(connection_receive(connection, NO_DEADLINE, &reply), ECONNRESET, "closed");
    assert_int_equal(wire_error_code(wire_error_name(-ENOEXEC)), ENOEXEC);
    assert_string_equal(wire_error_name(ENOMEM), INTERFACE ".Failed");
}

static void a_daemon_that_takes_nothing_costs_only_the_deadline(void **state) {
    CLEANUP(free) char *text = memset(malloc(MAX_MESSAGE_BYTES), 'x', MAX_MESSAGE_BYTES);
    json_auto_t *large = json_stringn(text, MAX_MESSAGE_BYTES - 100);
    json_auto_t *too_large = json_stringn(text, MAX_MESSAGE_BYTES);
    int result = 0;

    (void)state;
    assert_fails(connection_send(connection, "Tune", too_large, false, soon()), E2BIG, "1 MiB");
    for (unsigned i = 0; i < 64 && result == 0; i++)
        result = connection_send(connection, "Tune", large, false, soon());
    assert_fails(result, ETIMEDOUT, "in time");
    result = 0;
    for (unsigned i = 0; i < 64 && result == 0; i++) {
        CLEANUP(connection_close) Connection *waiting = NULL;
        result = connection_open(listener.address.sun_path, soon(), &waiting);
    }
    assert_fails(result, ETIMEDOUT, "in time");
}

static void the_users_paths_follow_xdg(void **state) {
    char path[SOCKET_PATH_SIZE], long_path[200] = {0};

    (void)state;
    setenv("HOME", "/home/u", 1);
    setenv("XDG_STATE_HOME", "relative", 1);
    setenv("XDG_RUNTIME_DIR", "", 1);
    assert_ok(user_socket_path(path));
    assert_string_equal(path, "/home/u/.local/state/layouttune/socket");
    setenv("XDG_RUNTIME_DIR", "/run/user/7", 1);
    assert_ok(user_socket_path(path));
    assert_string_equal(path, "/run/user/7/layouttune.socket");
    setenv("XDG_RUNTIME_DIR", memset(long_path, '/', sizeof long_path - 1), 1);
    assert_fails(user_socket_path(path), ENAMETOOLONG, "XDG_RUNTIME_DIR");
}

#define CONNECTED(test) cmocka_unit_test_setup_teardown(test, connect_both, close_both)

int main(void) {
    const struct CMUnitTest tests[] = {
        CONNECTED(replies_are_split_at_each_nul),
        CONNECTED(errors_become_codes_and_sentences),
        CONNECTED(a_daemon_that_takes_nothing_costs_only_the_deadline),
        cmocka_unit_test(the_users_paths_follow_xdg),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
