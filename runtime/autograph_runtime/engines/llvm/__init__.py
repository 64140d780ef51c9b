"""Writes a graph's operations as LLVM IR, in text. It is no engine, and needs no llvmlite.

An engine gives it a `Machine`, and writes the code that brings lanes to an `Emitter` and takes
their results away.
"""
