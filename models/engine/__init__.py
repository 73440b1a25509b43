"""The compiler, which turns a `Learner`'s steps into machine code. docs/compiler.md follows a model through it.

1. `recording` runs one trial on stand-ins for arrays (`symbols`), which note each operation in a `graph`.
2. `kernel_plan` decides when each operation runs, and where its result is kept.
3. `trial_loop` and `operation_writer` write the plan as LLVM instructions, with the help of `vector_builder`.
4. `machine` has LLVM turn those into machine code, keeps that on disk, and calls it.
"""
