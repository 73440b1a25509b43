"""Turning a program into machine code, keeping that on disk, and calling it."""

import contextlib
import ctypes
import hashlib
import math
import os
import threading
from collections.abc import Mapping
from functools import cache
from pathlib import Path

import llvmlite.binding as llvm
import numpy as np
from platformdirs import user_cache_path

from ...experiment.files import write_whole
from .driver import NAME, NUMBERS, arrays_of, write_kernel
from .graph import Program
from .lanes import WIDTH
from .schedule import Schedule

_LOCK = threading.Lock()
_KERNELS: dict[str, "Kernel"] = {}


def is_compiled(program: Program) -> bool:
    return program.key in _KERNELS


def kernel_for(program: Program) -> "Kernel":
    key = program.key
    with _LOCK:
        if key not in _KERNELS:
            _KERNELS[key] = Kernel(program)
        return _KERNELS[key]


class Kernel:
    """A compiled program. Other threads run while it does."""

    def __init__(self, program: Program) -> None:
        self.schedule = Schedule(program)
        self._arrays = arrays_of(self.schedule)
        self._engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), _machine())
        self._engine.add_object_file(llvm.ObjectFileRef.from_data(_machine_code(self.schedule)))
        self._engine.finalize_object()
        signature = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_void_p)
        self._function = signature(self._engine.get_function_address(NAME))

    def __call__(self, arrays: Mapping[object, np.ndarray], numbers: Mapping[str, int], outputs: int) -> None:
        """`arrays` are those of `arrays_of`, but for the working space, which is made here."""
        sizes = {axes: math.prod(numbers[each] for each in axes) * n for axes, n in self.schedule.widths.items()}
        sizes |= {"outputs": outputs, "present": numbers["cue"]}
        space, vector = np.zeros((sum(sizes.values()) + 1) * WIDTH), WIDTH * 8
        addresses, free = {}, -(-space.ctypes.data // vector) * vector
        for name, size in sizes.items():
            addresses[name], free = free, free + size * vector
        listed = [addresses[name] if name in addresses else arrays[name].ctypes.data for name in self._arrays]
        self._function(
            (ctypes.c_void_p * len(listed))(*listed),
            (ctypes.c_int64 * len(NUMBERS))(*(numbers[name] for name in NUMBERS)),
        )


def _machine_code(schedule: Schedule) -> bytes:
    """A saved file starts with a digest of the rest. One that is damaged or cannot be saved costs only time."""
    folder = Path(os.environ.get("IBRE_CACHE") or user_cache_path("ibre", appauthor=False))
    path = folder / "kernels" / _compiler() / schedule.program.key
    with contextlib.suppress(OSError):
        saved = path.read_bytes()
        if saved[:32] == hashlib.sha256(saved[32:]).digest():
            return saved[32:]
    module, machine = llvm.parse_assembly(write_kernel(schedule)), _machine()
    module.triple, module.data_layout = machine.triple, str(machine.target_data)
    module.verify()
    code = machine.emit_object(module)
    with contextlib.suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        write_whole(path, hashlib.sha256(code).digest() + code, contested=True)
    return code


def _machine() -> llvm.TargetMachine:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    target, processor = llvm.Target.from_triple(llvm.get_process_triple()), _processor()
    relocation = "static" if target.name.startswith("x86") else "default"  # as LLVM's loader needs
    return target.create_target_machine(*processor, opt=2, reloc=relocation, codemodel="jitdefault", jit=True)


def _processor() -> tuple[str, str]:
    try:
        return llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()
    except RuntimeError:  # LLVM cannot list every processor's features
        return llvm.get_host_cpu_name(), ""


@cache
def _compiler() -> str:
    """A digest of all, beside the program, that machine code depends on."""
    digest = hashlib.sha256(repr([llvm.llvm_version_info, llvm.get_process_triple(), _processor()]).encode())
    for path in sorted(Path(__file__).parent.glob("*.py")):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:16]
