/* What becomes of the database's file. */
#include "daemon/store/database.h"
#include "tests/store/crafted.h"

#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <sys/fsuid.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static uint64_t hash_file(const char *name) {
    FILE *file = fopen(name, "r");
    uint64_t hash = HASH_START;
    char block[4096];

    assert_non_null(file);
    for (size_t size; (size = fread(block, 1, sizeof block, file));)
        hash = hash_bytes(hash, block, size);
    fclose(file);
    return hash;
}

static void assert_refused(const char *sql, const char *words) {
    sqlite3 *handle;

    store_close(TAKE(store));
    assert_int_equal(sqlite3_open(path, &handle), SQLITE_OK);
    assert_int_equal(sqlite3_exec(handle, sql, NULL, NULL, NULL), SQLITE_OK);
    sqlite3_close(handle);
    uint64_t before = hash_file(path);
    assert_fails(store_open(path, CHECK_ALWAYS, &store), EINVAL, words);
    assert_int_equal(hash_file(path), before);
}

TEST(a_foreign_file_is_refused_untouched) {
    assert_refused("PRAGMA application_id = 0", "another program");
}

TEST(a_newer_file_is_refused_untouched) {
    assert_refused("PRAGMA user_version = 99", "upgrade");
}

TEST(a_second_opener_is_refused_under_any_name) {
    char other[80];
    Store *second;

    snprintf(other, sizeof other, "%s/link", folder);
    assert_int_equal(link(path, other), 0);
    assert_fails(store_open(path, CHECK_ALWAYS, &second), EBUSY, path);
    assert_fails(store_open(other, CHECK_ALWAYS, &second), EBUSY, "another layouttuned");
    assert_fails(store_open(folder, CHECK_ALWAYS, &second), EIO, "directory");
}

TEST(a_damaged_file_is_set_aside_each_time) {
    static const char junk[3000] = "not what was here";
    static const off_t places[] = {0, 100, 8192, -1};
    char pattern[80];

    snprintf(pattern, sizeof pattern, "%s/*.damaged-??????", folder);
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        bool intact = false;
        glob_t found;

        put(result_with("", "", 4));
        store_close(TAKE(store));
        int fd = open(path, O_WRONLY);
        assert_true(
            (places[i] < 0 ? ftruncate(fd, 9000) : pwrite(fd, junk, sizeof junk, places[i])) >= 0);
        close(fd);
        uint64_t damaged = hash_file(path);
        reopen();
        assert_non_null(strstr(store_error(store), ".damaged-"));
        assert_int_equal(store_count_results(store), 0);
        assert_int_equal(glob(pattern, 0, NULL, &found), 0);
        assert_int_equal(found.gl_pathc, i + 1);
        for (size_t j = 0; j < found.gl_pathc; j++)
            intact |= hash_file(found.gl_pathv[j]) == damaged;
        globfree(&found);
        assert_true(intact);
    }
}

TEST(nothing_is_acknowledged_into_a_deleted_file) {
    unlink(path);
    assert_fails(store_put_result(store, result_with("", "", 4)), EROFS, "deleted");
}

/* Root ignores permissions, so it acts as nobody meanwhile. */
static void reopen_read_only(void) {
    store_close(TAKE(store));
    chmod(path, 0444);
    chmod(folder, 0555);
    setfsuid(65534);
    int status = store_open(path, CHECK_ALWAYS, &store);
    setfsuid(getuid());
    chmod(folder, 0700);
    assert_ok(status);
}

static void assert_served_but_not_written(void) {
    assert_text(ask("", ""), "source", "measured");
    assert_fails(store_put_result(store, result_with("'shape': [8, 8]", "", 4)), EROFS, path);
    assert_non_null(strstr(store_error(store), path));
}

TEST(a_read_only_file_is_served) {
    put(result_with("", "", 4));
    reopen_read_only();
    assert_served_but_not_written();
}

TEST(what_a_killed_writer_acknowledged_is_read_from_its_log) {
    json_t *result = result_with("", "", 4);
    int status;

    store_close(TAKE(store));
    mode_t mask = umask(0);
    chmod(path, 0644);
    if (fork() == 0)
        _exit(store_open(path, CHECK_ALWAYS, &store) < 0 || store_put_result(store, result) < 0);
    umask(mask);
    wait(&status);
    assert_int_equal(status, 0);
    reopen_read_only();
    assert_served_but_not_written();
}

static void complain(const char *sentence) {
    fail_msg("%s", sentence);
}

TEST(drop_ins_are_served_beside_a_read_only_file) {
    json_t *records =
        parse("[{'header': {'format': 'layouttune', 'version': 1}}, {}, {'end': {}}]");
    char name[80];

    json_object_set(at(records, "1"), "result", result_with("'channels': 2", "", 8));
    snprintf(name, sizeof name, "%s/shipped.jsonl", folder);
    FILE *file = fopen(name, "w");
    for (size_t i = 0; i < json_array_size(records); i++) {
        json_dumpf(json_array_get(records, i), file, 0);
        fputc('\n', file);
    }
    fclose(file);

    put(result_with("", "", 4));
    reopen_read_only();
    import_folder(store, folder, false, complain);
    assert_text(ask("'channels': 2", ""), "source", "measured");
    assert_served_but_not_written();

    unlink(path);
    reopen_read_only();
    import_folder(store, folder, false, complain);
    assert_text(ask("'channels': 2", ""), "source", "measured");
    assert_fails(store_check_writable(store), EROFS, path);
}

static void limit_files(rlim_t bytes) {
    struct rlimit limit;

    signal(SIGXFSZ, SIG_IGN);
    getrlimit(RLIMIT_FSIZE, &limit);
    limit.rlim_cur = MIN(bytes, limit.rlim_max);
    setrlimit(RLIMIT_FSIZE, &limit);
}

TEST(a_full_disk_fails_writes_until_there_is_room) {
    json_t *next = result_with("'shape': [8, 8]", "", 4);

    put(result_with("", "", 4));
    limit_files(0);
    int status = store_put_result(store, next);
    limit_files(RLIM_INFINITY);
    assert_fails(status, EROFS, path);
    assert_non_null(store_error(store));
    assert_text(ask("", ""), "source", "measured");
    put(next);
    assert_null(store_error(store));

    store_close(TAKE(store));
    limit_files(0);
    status = store_open(path, CHECK_ALWAYS, &store);
    limit_files(RLIM_INFINITY);
    assert_ok(status);
    assert_served_but_not_written();
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CRAFTED_TEST(a_foreign_file_is_refused_untouched),
        CRAFTED_TEST(a_newer_file_is_refused_untouched),
        CRAFTED_TEST(a_second_opener_is_refused_under_any_name),
        CRAFTED_TEST(a_damaged_file_is_set_aside_each_time),
        CRAFTED_TEST(nothing_is_acknowledged_into_a_deleted_file),
        CRAFTED_TEST(a_read_only_file_is_served),
        CRAFTED_TEST(what_a_killed_writer_acknowledged_is_read_from_its_log),
        CRAFTED_TEST(drop_ins_are_served_beside_a_read_only_file),
        CRAFTED_TEST(a_full_disk_fails_writes_until_there_is_room),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
