"""The compiler's last stage: turn a program into machine code, keep that on disk, and call it."""

import contextlib
import ctypes
import math
import os
import threading
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cache
from pathlib import Path

import llvmlite.binding as llvm
import numpy as np
from platformdirs import user_cache_path

from ...experiment.files import write_whole
from ..core.fingerprint import DIGITS, fingerprint, source_fingerprint
from ..core.quantities import CUE, DIVERGED
from .graph import Program
from .kernel_plan import KernelPlan
from .trial_loop import FUNCTION_NAME, NUMBERS, arrays_of, write_kernel

FEWEST_LANES = 8
MOST_CUES_FOR_WIDE_VECTORS = 32
"""With more cues, or nodes on bars, the wide kernel's tables no longer fit in the processor's fastest cache."""
_LONG_CALL = 1_000_000_000
"""A call with fewer trials x numbers in its tables takes under a second, and is not worth the cost of a thread."""
_SECONDS_BETWEEN_LOOKS = 0.1
_LOCK = threading.Lock()
_KERNELS: dict[tuple[str, int], "Kernel"] = {}


def lanes_for(sets: int, cues: int) -> int:
    """Choose how many learners a kernel runs at once. The results are the same with any number.

    Each step of a trial waits for the one before it, so the processor is mostly idle on one register of learners.
    It can work on four in about the same time, provided that they are one person's, and so skip the same cues.
    """
    wide = 32 if "+avx512f" in _processor()[1] else 16
    return wide if sets >= wide and cues <= MOST_CUES_FOR_WIDE_VECTORS else FEWEST_LANES


def kernel_for(program: Program, lanes: int) -> "Kernel":
    """Compile a program, unless this process has done so already."""
    key = (program.key, lanes)
    with _LOCK:
        if key not in _KERNELS:
            _KERNELS[key] = Kernel(program, lanes)
        return _KERNELS[key]


class Kernel:
    """A compiled program. Other threads run while it does."""

    def __init__(self, program: Program, lanes: int) -> None:
        self.lanes = lanes
        self.plan = KernelPlan(program)
        self._array_names = arrays_of(self.plan)
        self._engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), _target_machine())
        self._engine.add_object_file(llvm.ObjectFileRef.from_data(_machine_code(self.plan, lanes)))
        self._engine.finalize_object()
        signature = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_void_p)
        self._function = signature(self._engine.get_function_address(FUNCTION_NAME))

    def __call__(self, arrays: Mapping[object, np.ndarray], numbers: Mapping[str, int], outputs: int) -> None:
        """Run the kernel, which writes its results into some of the arrays.

        Parameters
        ----------
        arrays : those of `arrays_of`, but for the working space and ``stop``, which are made here
        numbers : the `NUMBERS`
        outputs : how many numbers a trial returns
        """
        vectors: dict[object, int] = {}
        for axes, width in self.plan.table_widths.items():
            vectors[axes] = width * math.prod(numbers[axis] for axis in axes)
        vectors["outputs"] = outputs
        vectors["present"] = numbers[CUE]
        numbers_a_trial = sum(vectors.values()) * self.lanes
        if self.plan.skips_repeats:
            vectors["trial_likelihoods"] = numbers["trials"]

        # The space has a vector to spare, because vectors must start at a multiple of their own size.
        space = np.zeros((sum(vectors.values()) + 1) * self.lanes)
        vector_bytes = self.lanes * space.itemsize
        start = space.ctypes.data
        free = start + -start % vector_bytes
        stop = ctypes.c_int64(0)
        working: dict[object, int] = {"stop": ctypes.addressof(stop)}
        for name, count in vectors.items():
            working[name] = free
            free += count * vector_bytes

        addresses = [working[name] if name in working else arrays[name].ctypes.data for name in self._array_names]
        integers = [numbers[name] for name in NUMBERS]
        arguments = ((ctypes.c_void_p * len(addresses))(*addresses), (ctypes.c_int64 * len(integers))(*integers))
        groups = math.ceil(numbers["learners"] / self.lanes)
        if groups * numbers["trials"] * numbers_a_trial < _LONG_CALL:
            self._function(*arguments)
        else:
            self._run_interruptibly(arguments, stop)

    def _run_interruptibly(self, arguments: tuple, stop: ctypes.c_int64) -> None:
        """Python sees Ctrl-C only between its own steps, so it waits here while another thread runs the kernel."""
        with ThreadPoolExecutor(1) as thread:  # Leaving this block waits for the kernel, which uses our arrays.
            try:
                running = thread.submit(self._function, *arguments)
                while not running.done():
                    wait([running], _SECONDS_BETWEEN_LOOKS)  # On Windows, Ctrl-C cannot end an endless wait.
            finally:
                stop.value = 1


def _machine_code(plan: KernelPlan, lanes: int) -> bytes:
    """Load the machine code from the cache, or else compile and save it.

    A saved file starts with a digest of the rest. One that is damaged or cannot be saved costs only time.
    """
    folder = Path(os.environ.get("IBRE_CACHE") or user_cache_path("ibre", appauthor=False))
    path = folder / "kernels" / _compiler_fingerprint() / f"{plan.program.key}-{lanes}"
    with contextlib.suppress(OSError):
        saved = path.read_bytes()
        code = saved[DIGITS:]
        if saved[:DIGITS] == fingerprint(code).encode():
            return code
    code = _compile(plan, lanes)
    with contextlib.suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        write_whole(path, fingerprint(code).encode() + code, contested=True)
    return code


def _compile(plan: KernelPlan, lanes: int) -> bytes:
    machine = _target_machine()
    module = llvm.parse_assembly(write_kernel(plan, lanes))
    module.triple = machine.triple
    module.data_layout = str(machine.target_data)
    module.verify()
    return machine.emit_object(module)


def _target_machine() -> llvm.TargetMachine:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    target = llvm.Target.from_triple(llvm.get_process_triple())
    relocation = "static" if target.name.startswith("x86") else "default"  # as LLVM's loader needs
    return target.create_target_machine(*_processor(), opt=2, reloc=relocation, codemodel="jitdefault", jit=True)


@cache
def _processor() -> tuple[str, str]:
    """Give the name and the features of this computer's processor."""
    try:
        features = llvm.get_host_cpu_features().flatten()
    except RuntimeError:  # LLVM cannot list every processor's features
        features = ""
    return llvm.get_host_cpu_name(), features


@cache
def _compiler_fingerprint() -> str:
    """Digest all that machine code depends on, apart from the program."""
    target = (llvm.llvm_version_info, llvm.get_process_triple(), _processor())
    return fingerprint(target, source_fingerprint("models/engine"), DIVERGED)
