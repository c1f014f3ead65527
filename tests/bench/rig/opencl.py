"""The few OpenCL calls that the benchmark makes itself."""

import ctypes
import functools
from collections.abc import Sequence
from ctypes import byref, c_char_p, c_int, c_size_t, c_uint, c_uint64, c_void_p

from . import BenchError

DEVICE_TYPE_ALL = 0xFFFFFFFF
DEVICE_TYPE, DEVICE_TYPE_CPU = 0x1000, 2
DEVICE_NAME = 0x102B
QUEUE_PROFILING_ENABLE = 2
MEM_READ_WRITE = 1
PROGRAM_BUILD_LOG = 0x1183
KERNEL_WORK_GROUP_SIZE = 0x11B0
PROFILING_START, PROFILING_END = 0x1282, 0x1283


@functools.cache
def loader() -> ctypes.CDLL:
    return ctypes.CDLL("libOpenCL.so.1")


def call(name: str, *arguments: object) -> None:
    if status := getattr(loader(), name)(*arguments):
        raise BenchError(f"{name} failed with {status}")


def create(name: str, *arguments: object) -> c_void_p:
    function, status = getattr(loader(), name), c_int()
    function.restype = c_void_p
    handle = c_void_p(function(*arguments, byref(status)))
    if status.value:
        raise BenchError(f"{name} failed with {status.value}")
    return handle


def text(name: str, *arguments: object) -> str:
    buffer = ctypes.create_string_buffer(1 << 16)
    call(name, *arguments, c_size_t(len(buffer)), buffer, None)
    return buffer.value.decode(errors="replace")


def number(name: str, *arguments: object) -> int:
    value = c_uint64()
    call(name, *arguments, c_size_t(8), byref(value), None)
    return value.value


def handles(name: str, *arguments: object) -> list[c_void_p]:
    """A failure, such as a platform with no device, gives none."""
    found, count = (c_void_p * 64)(), c_uint()
    getattr(loader(), name)(*arguments, len(found), found, byref(count))
    return [c_void_p(handle) for handle in found[: count.value]]


def event_times(event: c_void_p) -> tuple[int, int]:
    """Waits for the event, releases it, and returns its start and end."""
    call("clWaitForEvents", 1, byref(event))
    start = number("clGetEventProfilingInfo", event, PROFILING_START)
    end = number("clGetEventProfilingInfo", event, PROFILING_END)
    call("clReleaseEvent", event)
    return start, end


def find_device(name: str) -> tuple[int, int, c_void_p]:
    for p, platform in enumerate(handles("clGetPlatformIDs")):
        for d, device in enumerate(handles("clGetDeviceIDs", platform, c_uint64(DEVICE_TYPE_ALL))):
            if name in text("clGetDeviceInfo", device, DEVICE_NAME):
                return p, d, device
    raise BenchError(f"the OpenCL loader does not show {name}; check OCL_ICD_VENDORS")


class Queue:
    """Programs and kernels live until the section's process ends."""

    def __init__(self, name: str, profiled: bool = True) -> None:
        self.platform_index, self.device_index, self.device = find_device(name)
        self.is_cpu = bool(number("clGetDeviceInfo", self.device, DEVICE_TYPE) & DEVICE_TYPE_CPU)
        self.context = create("clCreateContext", None, 1, byref(self.device), None, None)
        profiling = c_uint64(QUEUE_PROFILING_ENABLE * profiled)
        self.handle = create("clCreateCommandQueue", self.context, self.device, profiling)

    def buffer(self, size: int) -> c_void_p:
        return create(
            "clCreateBuffer", self.context, c_uint64(MEM_READ_WRITE), c_size_t(size), None
        )

    def copy(self, source: c_void_p, target: c_void_p, size: int) -> c_void_p:
        event, region = c_void_p(), map(c_size_t, (0, 0, size))
        call("clEnqueueCopyBuffer", self.handle, source, target, *region, 0, None, byref(event))
        return event

    def compile(self, source: str, **macros: object) -> c_void_p:
        pointer = c_char_p(source.encode())
        program = create("clCreateProgramWithSource", self.context, 1, byref(pointer), None)
        options = " ".join(f"-D{name}={value}" for name, value in macros.items()).encode()
        if loader().clBuildProgram(program, 1, byref(self.device), options, None, None):
            raise BenchError(text("clGetProgramBuildInfo", program, self.device, PROGRAM_BUILD_LOG))
        return program


class Kernel:
    """A kernel with its arguments set. A Python int is passed as an int."""

    def __init__(
        self, queue: Queue, program: c_void_p, name: str, arguments: Sequence, items: Sequence[int]
    ) -> None:
        self.queue, self.items = queue, items
        self.handle = create("clCreateKernel", program, name.encode())
        for index, argument in enumerate(arguments):
            value = c_int(argument) if isinstance(argument, int) else argument
            call("clSetKernelArg", self.handle, index, c_size_t(ctypes.sizeof(value)), byref(value))
        about = (self.handle, queue.device, KERNEL_WORK_GROUP_SIZE)
        self.max_group = number("clGetKernelWorkGroupInfo", *about)

    def enqueue(self, group: Sequence[int]) -> c_void_p:
        """Rounds the work-items up to whole groups, so the kernel must guard its ends."""
        rank, event = len(self.items), c_void_p()
        local = [*group, 1, 1][:rank]
        total = [-(-items // size) * size for items, size in zip(self.items, local, strict=True)]
        sizes = ((c_size_t * rank)(*total), (c_size_t * rank)(*local))
        launch = (self.queue.handle, self.handle, rank, None, *sizes)
        call("clEnqueueNDRangeKernel", *launch, 0, None, byref(event))
        return event
