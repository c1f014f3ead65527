#include "tuner/compile/compiler.h"

#include "tuner/worker/session.h"

#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

struct Compiler {
    pid_t pid;
    int socket;
};

/* A message is its size and then its bytes. */
static int message_send(int socket, const void *bytes, size_t size) {
    if (send(socket, &size, sizeof size, MSG_NOSIGNAL) != sizeof size ||
        (size > 0 && send(socket, bytes, size, MSG_NOSIGNAL) != (ssize_t)size))
        return fail(EPIPE, "a compiling process has gone");
    return 0;
}

/* The bytes end in an extra NUL. */
static int message_receive(int socket, char **ret, size_t *ret_size) {
    size_t size;

    if (recv(socket, &size, sizeof size, MSG_WAITALL) != sizeof size)
        return fail(EPIPE, "a compiling process has gone");
    CLEANUP(free) char *bytes = calloc(size + 1, 1);
    if (!bytes)
        return fail_memory();
    if (size > 0 && recv(socket, bytes, size, MSG_WAITALL) != (ssize_t)size)
        return fail(EPIPE, "a compiling process has gone");
    *ret = TAKE(bytes);
    *ret_size = size;
    return 0;
}

static int signal_await(int socket) {
    CLEANUP(free) char *nothing = NULL;
    size_t size;

    return message_receive(socket, &nothing, &size);
}

int compiler_start(unsigned device_index, Compiler **ret) {
    CLEANUP(free) Compiler *compiler = malloc(sizeof *compiler);
    posix_spawn_file_actions_t actions;
    char index[16];
    int pair[2];

    if (!compiler || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) < 0)
        return fail(EIO, "starting a compiling process: %s", strerror(errno));
    snprintf(index, sizeof index, "%u", device_index);
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, pair[1], STDIN_FILENO);
    int error =
        posix_spawn(&compiler->pid, "/proc/self/exe", &actions, NULL,
                    (char *[]){program_invocation_name, COMPILER_FLAG, index, NULL}, environ);
    posix_spawn_file_actions_destroy(&actions);
    close(pair[1]);
    if (error) {
        close(pair[0]);
        return fail(EIO, "starting a compiling process: %s", strerror(error));
    }
    compiler->socket = pair[0];
    *ret = TAKE(compiler);
    return 0;
}

int compiler_open(Compiler *compiler) {
    TRY(message_send(compiler->socket, NULL, 0));
    return signal_await(compiler->socket);
}

void compiler_stop(Compiler *compiler) {
    if (!compiler)
        return;
    close(compiler->socket);
    kill(compiler->pid, SIGKILL);
    waitpid(compiler->pid, NULL, 0);
    free(compiler);
}

int compiler_compile(void *userdata, cl_command_queue queue, const char *source,
                     const char *options, cl_program *ret) {
    const Compiler *compiler = userdata;
    CLEANUP(free) char *binary = NULL;
    cl_context context;
    cl_device_id device;
    cl_int status;
    size_t size;

    TRY(queue_owners(queue, &context, &device));
    TRY(message_send(compiler->socket, source, strlen(source)));
    TRY(message_send(compiler->socket, options, strlen(options)));
    TRY(message_receive(compiler->socket, &binary, &size));
    if (size == 0)
        return fail(ENOEXEC, "the kernel does not compile");

    CLEANUP(clReleaseProgram)
    cl_program program =
        clCreateProgramWithBinary(context, 1, &device, &size,
                                  &(const unsigned char *){(unsigned char *)binary}, NULL, &status);
    TRY(opencl_check(status, "loading a compiled program"));
    TRY(opencl_check(clBuildProgram(program, 1, &device, options, NULL, NULL),
                     "loading a compiled program"));
    *ret = TAKE(program);
    return 0;
}

static int serve_one(const Session *session) {
    const char *doing = "reading a compiled program";
    CLEANUP(clReleaseProgram) cl_program program = NULL;
    CLEANUP(free) char *source = NULL;
    CLEANUP(free) char *options = NULL;
    size_t size;

    TRY(message_receive(STDIN_FILENO, &source, &size));
    TRY(message_receive(STDIN_FILENO, &options, &size));
    if (program_compile(session->queue, source, options, &program) < 0)
        return message_send(STDIN_FILENO, NULL, 0);
    TRY(opencl_check(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL),
                     doing));
    CLEANUP(free) char *binary = malloc(size);
    if (!binary)
        return fail_memory();
    TRY(opencl_check(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL),
                     doing));
    return message_send(STDIN_FILENO, binary, size);
}

int compiler_serve(unsigned device_index) {
    CLEANUP(session_close) Session *session = NULL;
    Device device;

    TRY(device_look_up(device_index, &device));
    TRY(signal_await(STDIN_FILENO));
    TRY(session_open(device_index, &session));
    TRY(message_send(STDIN_FILENO, NULL, 0));
    for (;;)
        TRY(serve_one(session));
}
