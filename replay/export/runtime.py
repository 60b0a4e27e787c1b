"""The helpers of an exported PyOpenCL script.

A line "#: NAMES" starts a section, which is exported only if one of its names is used. The section "(never)" stands
in for what the exporter writes above the helpers.
"""

#: cl np os sys ctypes Any Bytes NoReturn leave give_up
import ctypes
import os
import sys
import traceback
from typing import Any, NoReturn


def leave(status: int) -> NoReturn:
    """Skips Python's clean-up, which would wait for commands that the application never let run."""
    sys.stdout.flush()
    ctypes.CDLL(None).fflush(None)
    os._exit(status)


def give_up(problem: str) -> NoReturn:
    print("cannot run the test:", problem, file=sys.stderr)
    leave(2)


os.environ["PYOPENCL_NO_CACHE"] = "1"  # The cache adds to the source, and hides the compiler.
os.chdir(os.path.dirname(os.path.abspath(__file__)))
try:
    import numpy as np
    import pyopencl as cl
except ImportError as missing:
    give_up(str(missing))
Bytes = Any  # A NumPy array of uint8.


def report_exception(kind: type[BaseException], error: BaseException, trace: Any) -> None:
    traceback.print_exception(kind, error, trace)
    if not isinstance(error, cl.Error):
        give_up(str(error))
    print("WRONG: the driver refused a call.")
    leave(1)


sys.excepthook = report_exception


#: (never)
reported_platform = reported_device = reported_driver = expected_origin = ""


#: choose_device device added_options
def choose_device(wanted: str) -> Any:
    """Takes the device with this number or with this in its name; by default, the one most like the reported one."""
    def listed(query: Any) -> list[Any]:
        try:
            return list(query())
        except cl.Error:
            return []

    devices = [each for platform in listed(cl.get_platforms) for each in listed(platform.get_devices)]
    scores = []
    for number, each in enumerate(devices):
        label = f"{each.name}, driver {each.driver_version} ({each.platform.name}, {each.platform.version})"
        print(f"device {number}: {label}")
        likeness = 1 + (each.name == reported_device) + 2 * (each.driver_version == reported_driver)
        if wanted:
            scores.append(int(int(wanted) == number if wanted.isdecimal() else wanted.lower() in label.lower()))
        else:
            scores.append(1 + (each.platform.name == reported_platform) * likeness)
    if not any(scores):
        give_up(f"there is no OpenCL device {wanted}".strip())
    chosen = scores.index(max(scores))
    remark = "" if wanted or scores[chosen] == 5 else ", which is not the reported device and driver"
    print(f"Using device {chosen}{remark}.", flush=True)
    return devices[chosen]


is_named = len(sys.argv) > 1 and not sys.argv[1].startswith("-")
added_options = sys.argv[1 + is_named:]
device = choose_device(sys.argv[1] if is_named else os.environ.get("REPRO_DEVICE", ""))


#: Image
# Older versions of enqueue_copy() take a 1D image for no image.
cl._IMAGE_MEM_OBJ_TYPES = [*getattr(cl, "_IMAGE_MEM_OBJ_TYPES", []), cl.mem_object_type.IMAGE1D,
                           cl.mem_object_type.IMAGE1D_BUFFER]


#: load
def load(path: str, size: int) -> Bytes:
    data = np.fromfile(path, np.uint8)
    if data.size != size:
        give_up(f"this file has the wrong size: {path}")
    return data


#: from_source
def from_source(owner: Any, path: str) -> Any:
    with open(path, "rb") as file:
        return cl.Program(cl._cl._Program(owner, file.read()))


#: try_to
def try_to(build: Any) -> None:
    try:
        build()
    except cl.Error:
        pass


#: placed
host_pointers: list[Bytes] = []


def placed(size: int, page_offset: int) -> Bytes:
    """Memory that starts this far into a page, as the application's did: drivers act on a host pointer's alignment."""
    block = np.zeros(size + 2 * 4096, np.uint8)
    host_pointers.append(block)
    return block[-block.ctypes.data % 4096 + page_offset:][:size]


#: bytes_at
def bytes_at(address: int, size: int) -> Bytes:
    return np.frombuffer((ctypes.c_uint8 * size).from_address(address), np.uint8)


#: pitched
def pitched(start: Bytes, layout: tuple[int, int, int, int], size: int) -> Bytes:
    """The slices and rows at `start` that cover `size` bytes. `layout` is row length, row count, and the pitches."""
    length, count, row_pitch, slice_pitch = layout
    shape = (-(-size // (length * count)), count, length)
    return np.lib.stride_tricks.as_strided(start, shape, (slice_pitch, row_pitch, 1))


#: transfer
in_flight: list[Any] = []


def transfer(queue: Any, to: Any, source: Any, **options: Any) -> Any:
    """Keeps the event of a transfer until it is complete, since PyOpenCL waits for one that it drops."""
    while in_flight and in_flight[0].command_execution_status == cl.command_execution_status.COMPLETE:
        in_flight.pop(0)
    in_flight.append(cl.enqueue_copy(queue, to, source, **options))
    return in_flight[-1]


#: rebase
def rebase(to: Bytes, source: Bytes, first: int, recorded: int, actual: Bytes) -> None:
    """The data holds pointers into an allocation that lay at `recorded`. They are made to point into `actual`."""
    end = first + (source.size - first) // 8 * 8
    offsets = source[first:end].view(np.uint64) - np.uint64(recorded)
    inside = offsets <= actual.size
    to[first:end].view(np.uint64)[inside] = offsets[inside] + np.uint64(actual.ctypes.data)


#: allocate_svm allocations
allocations: dict[int, Any] = {}


def allocate_svm(owner: Any, flags: int, size: int, alignment: int) -> Bytes:
    kinds = cl.device_svm_capabilities
    needed = kinds.FINE_GRAIN_BUFFER if flags & cl.svm_mem_flags.SVM_FINE_GRAIN_BUFFER else kinds.COARSE_GRAIN_BUFFER
    if device.version.startswith("OpenCL 1.") or not device.svm_capabilities & needed:
        give_up("the device lacks this kind of SVM")
    allocation = cl.SVMAllocation(owner, size, alignment, flags)
    allocations[allocation.svm_ptr] = allocation
    return bytes_at(allocation.svm_ptr, size)


#: enqueue_free
def enqueue_free(queue: Any, memories: list[Bytes], wait_for: Any = None) -> Any:
    freed = [allocations.pop(each.ctypes.data).enqueue_release(queue, wait_for) for each in memories]
    return cl.enqueue_marker(queue, [event for event in freed if event is not None] or wait_for)


#: totals
totals = {"compared": 0, "wrong": 0}


#: allow_outliers
totals_before = dict(totals)


def allow_outliers(fraction: float) -> None:
    """Forgives the wrong values of the last read-back if they are at most this fraction of it."""
    wrong = totals["wrong"] - totals_before["wrong"]
    if 0 < wrong <= fraction * (totals["compared"] - totals_before["compared"]):
        print(f"{wrong} outliers are allowed.")
        totals["wrong"] -= wrong
    totals_before.update(totals)


#: compare
def compare(name: str, member: str, actual: Bytes, expected: Bytes, dtype: Any, count: int, offset: int = 0,
            stride: int = 0, index: int = 0, command: int = 0, packing: int = 0, **tolerance: float) -> None:
    """Compares `count` values that start at byte `offset`. `index` and `command` are for messages."""
    size = np.dtype(dtype).itemsize
    a, e = (np.ndarray(count, dtype, data, offset, stride or size).copy() for data in (actual, expected))
    wrong = np.flatnonzero((a.view(f"u{size}") != e.view(f"u{size}")) & ~is_close(e, a, **tolerance))
    if packing:  # It has a byte for the width of each channel. The bits above them are undefined.
        widths = [width for width in packing.to_bytes(4, "little") if width]
        first, second = ([x.astype(int) >> sum(widths[:i]) & (1 << w) - 1 for i, w in enumerate(widths)]
                         for x in (a, e))
        wrong = np.flatnonzero(abs(np.array(first) - second).max(axis=0) > tolerance.get("absolute", 0))
    for i in wrong[:max(0, 10 - totals["wrong"])]:
        print(f"command {command}: " * (command != 0) + f"{name}[{index + i}]{member}: expected {e[i]!s}, "
              f"actual {a[i]!s}")
    totals["compared"] += count
    totals["wrong"] += wrong.size


def is_close(expected: Any, actual: Any, relative: float | None = None, absolute: float = 0,
             ulp: float | None = None) -> Any:
    if relative is None and absolute == 0:
        return np.zeros(expected.size, bool)
    with np.errstate(all="ignore"):
        e, a = expected.astype(float), actual.astype(float)
        error, larger = abs(e - a), np.maximum(abs(e), abs(a))
        close = (error <= absolute) | (error <= (relative or 0) * larger)
        if ulp is not None:
            first, second = (x.view(f"i{x.itemsize}").astype(object) for x in (expected, actual))
            sign = 1 << (8 * expected.itemsize - 1)
            first, second = (np.where(bits < 0, -sign - bits, bits) for bits in (first, second))
            close |= abs(first - second) <= ulp
        elif relative is not None:  # Devices may flush the smallest numbers to zero, or round them coarsely.
            limits = np.finfo(expected.dtype)
            close |= (larger <= limits.tiny) & ((e == 0) | (a == 0) | (error <= 4 * float(limits.tiny * limits.eps)))
        return np.where(np.isfinite(larger), close, np.isnan(e) & np.isnan(a))


#: conclude
def conclude() -> NoReturn:
    compared, wrong = totals["compared"], totals["wrong"]
    if wrong:
        print(f"WRONG: {wrong} of {compared} values differ.")
    elif compared:
        print(f"OK: all {compared} values are as expected.")
    else:
        print("OK: every call succeeded. There were no values to compare.")
    if compared:
        print(expected_origin)
    leave(1 if wrong else 0)
