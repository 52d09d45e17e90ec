"""Calls libgrapnel: named arrays and settings in, named arrays out (grapnel/run.h)."""
from __future__ import annotations

import ctypes as c
import queue
import re
import sys
import threading
import warnings
import weakref
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Iterable, Mapping

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Arrays = dict[str, NDArray[Any]]


class GrapnelError(RuntimeError):
    """A job failed."""


class InputError(GrapnelError, ValueError):
    """The data or the settings are at fault."""


class GrapnelWarning(UserWarning):
    """A job went on, but its result may not be what was meant."""


class NotConvergedWarning(GrapnelWarning):
    """The sampler reached its cap before every edge was settled."""


# In the order of grn_status and grn_type.
OK, ERR_INPUT, ERR_USAGE, ERR_MEMORY, ERR_SYSTEM, NOT_CONVERGED = range(6)
TYPES: list[np.dtype[Any]] = [np.dtype(name) for name in ("i1", "i4", "i8", "f4", "f8", "u4")]
GENE, TEXT = 5, 6

Listen = c.CFUNCTYPE(None, c.c_void_p, c.c_int, c.c_char_p)
Progress = c.CFUNCTYPE(None, c.c_void_p, c.c_char_p, c.c_double, c.c_double)
Cancelled = c.CFUNCTYPE(c.c_bool, c.c_void_p)
Record = c.CFUNCTYPE(None, c.c_void_p, c.c_char_p, c.c_int, c.c_void_p)


class Context(c.Structure):
    _fields_ = [("listen", Listen), ("listener", c.c_void_p), ("progress", Progress), ("cancelled", Cancelled),
                ("record", Record), ("unused", c.c_void_p * 4)]


class Array(c.Structure):
    _fields_ = [("name", c.c_char_p), ("type", c.c_int), ("n_dims", c.c_size_t), ("dims", c.c_size_t * 3),
                ("data", c.c_void_p)]


class Setting(c.Structure):
    _fields_ = [(name, c.c_char_p) for name in ("name", "kind", "preset", "words", "help")]


lib = c.CDLL(str(Path(__file__).with_name("libgrapnel.so")))
lib.grn_result_at.restype = c.POINTER(Array)
lib.grn_setting_at.restype = c.c_bool


def decode(text: bytes) -> str:
    return text.decode(errors="replace")


def in_python(message: str) -> str:
    """Spells options as arguments."""
    return re.sub(r"(?<![\w-])--([a-z][a-z-]*)", lambda found: found[1].replace("-", "_"), message)


def describe(command: str) -> dict[str, dict[str, str]]:
    """The command's settings, by their names as arguments."""
    rows: dict[str, dict[str, str]] = {}
    row = Setting()
    while lib.grn_setting_at(command.encode(), c.c_size_t(len(rows)), c.byref(row)):
        name = decode(row.name).replace("-", "_").replace("from", "from_")
        rows[name] = {part: decode(getattr(row, part) or b"") for part in ("name", "kind", "preset", "words", "help")}
    return rows


def check(status: int, message: c.Array[c.c_char]) -> None:
    if status not in (OK, NOT_CONVERGED):
        kind = {ERR_INPUT: InputError, ERR_USAGE: InputError, ERR_MEMORY: MemoryError}.get(status, GrapnelError)
        raise kind(in_python(decode(message.value)))


def spell(name: str, value: object) -> str:
    if isinstance(value, Mapping):
        return ",".join(f"{key}={item}" for key, item in value.items())
    if isinstance(value, Iterable) and not isinstance(value, str):
        return (";" if name == "where" else ",").join(map(str, value))
    return str(value)


class Settings:
    def __init__(self, command: str, values: Mapping[str, object]) -> None:
        self.pointer = c.c_void_p()
        message = c.create_string_buffer(1024)
        check(lib.grn_settings_create(command.encode(), c.byref(self.pointer), message), message)
        weakref.finalize(self, lib.grn_settings_free, self.pointer)
        for name, value in values.items():
            is_flag = isinstance(value, (bool, np.bool_))
            if value is not None and (not is_flag or value):
                text = None if is_flag else spell(name, value).encode()
                check(lib.grn_settings_set(self.pointer, name.rstrip("_").replace("_", "-").encode(), text, message),
                      message)


def as_array(name: str, values: Any, held: list[object]) -> Array:
    """Numbers are lent as they are. Anything else goes as text, with each distinct word spelt once."""
    if isinstance(values, np.ndarray) and values.dtype.kind in "biuf":
        wanted = values.dtype if values.dtype in TYPES else "f4" if values.dtype.itemsize <= 2 else "f8"
        cells = np.ascontiguousarray(values, wanted)
        kind = TYPES.index(cells.dtype)
    else:
        codes, distinct = pd.factorize(values.ravel() if isinstance(values, np.ndarray) else values)
        words = [str(word).encode(errors="replace") + b"\0" for word in distinct]
        text = np.frombuffer(b"".join(words), np.uint8)
        starts = text.ctypes.data + np.cumsum([0, *map(len, words)], dtype=np.intp)
        starts[-1] = 0  # For the code of a missing value, -1.
        cells, kind = starts[codes], TEXT
        held.append(text)
    held.append(cells)
    return Array(name.encode(), kind, 1, (c.c_size_t * 3)(cells.size), cells.ctypes.data)


class Owner:
    """Frees a result once no array looks into it."""

    def __init__(self, pointer: c.c_void_p) -> None:
        weakref.finalize(self, lib.grn_result_free, pointer)


def take_arrays(result: c.c_void_p) -> Arrays:
    owner = Owner(result)
    arrays: Arrays = {}
    index = 0
    while found := lib.grn_result_at(result, c.c_size_t(index)):
        array, index = found.contents, index + 1
        shape = array.dims[:array.n_dims]
        count = int(np.prod(shape))
        cells: NDArray[Any]
        if array.type == TEXT:
            words: Any = (c.c_char_p * count).from_address(array.data)
            cells = np.array([None if word is None else decode(word) for word in words], dtype=object)
        else:
            memory: Any = c.cast(array.data, c.POINTER(c.c_char * (count * TYPES[array.type].itemsize))).contents
            memory.owner = owner
            cells = np.frombuffer(memory, TYPES[array.type])
        arrays[decode(array.name)] = cells.reshape(shape)
    return arrays


@dataclass
class Outcome:
    arrays: Arrays = field(default_factory=dict)
    record: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


class Call:
    """The job runs on a thread of its own, so that the caller's stays free to hear Ctrl-C."""

    def __init__(self, command: str, inputs: Mapping[str, Any], settings: Settings) -> None:
        self.command, self.settings = command, settings
        self.held: list[object] = []
        self.inputs = (Array * len(inputs))(*(as_array(name, values, self.held) for name, values in inputs.items()))
        self.outcome = Outcome()
        self.events: queue.SimpleQueue[tuple[str, str]] = queue.SimpleQueue()
        self.cancel = threading.Event()
        self.status, self.message = ERR_SYSTEM, c.create_string_buffer(b"the result could not be read", 1024)

    def keep(self, _: object, key: bytes, kind: int, value: int | None) -> None:
        if not value:
            self.outcome.record.pop(decode(key), None)
        elif kind == TEXT:
            self.outcome.record[decode(key)] = decode(c.c_char_p.from_address(value).value or b"")
        else:
            self.outcome.record[decode(key)] = np.frombuffer(c.string_at(value, 8), TYPES[kind]).item()

    def tell_progress(self, _: object, task: bytes, done: float, seconds: float) -> None:
        left = seconds * (1 - done) / done
        self.events.put(("progress", f"grapnel: {decode(task)}: {int(100 * done)}%, {left:.0f} s left" * (done < 1)))

    def work(self) -> None:
        try:
            listen = Listen(lambda _, level, text: self.events.put((("note", "warning")[level], decode(text))))
            context = Context(listen, None, Progress(self.tell_progress), Cancelled(lambda _: self.cancel.is_set()),
                              Record(self.keep))
            result = c.c_void_p()
            status = lib.grn_run(c.byref(context), self.command.encode(), self.inputs, c.c_size_t(len(self.inputs)),
                                 self.settings.pointer, c.byref(result), self.message)
            self.outcome.arrays = take_arrays(result) if result else {}
            self.status = status
        finally:
            self.held.clear()
            self.events.put(("end", ""))

    def follow(self, quiet: bool) -> None:
        width = 0
        while True:
            try:
                kind, text = self.events.get(timeout=0.1)
            except queue.Empty:
                continue
            if kind == "end":
                return
            text = in_python(text)
            if kind != "progress":
                (self.outcome.notes if kind == "note" else self.outcome.warnings).append(text)
            if kind == "warning":
                warn(text, GrapnelWarning)
            elif kind == "note" and not quiet:
                print("grapnel:", text, file=sys.stderr)
            elif not quiet:
                print(f"\r{text:{width}}", end="" if text else "\r", file=sys.stderr, flush=True)
                width = len(text)


def warn(text: str, category: type[Warning]) -> None:
    """In the name of the first caller outside this package."""
    frame: Any = sys._getframe()
    depth = 1
    while frame.f_back and frame.f_globals.get("__package__") == __package__:
        frame, depth = frame.f_back, depth + 1
    warnings.warn(text, category, stacklevel=depth)


def run(command: str, inputs: Mapping[str, Any], settings: Mapping[str, object], quiet: bool = True) -> Outcome:
    call = Call(command, inputs, Settings(command, settings))
    worker = threading.Thread(target=call.work)
    try:
        worker.start()
        call.follow(quiet)
    finally:
        call.cancel.set()
        if worker.is_alive():
            worker.join(0.7)  # A step that cannot be cut short ends, and cleans up, on its own.
    check(call.status, call.message)
    if call.status == NOT_CONVERGED:
        warn(in_python(decode(call.message.value)), NotConvergedWarning)
    return call.outcome
