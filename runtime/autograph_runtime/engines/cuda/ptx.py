"""A kernel as PTX, by LLVM's NVPTX target. It needs no GPU."""

import functools
import re
from pathlib import Path

import llvmlite.binding as llvm
from cuda.pathfinder import find_bitcode_lib

from autograph_runtime.engines.cuda.kernel import TARGET, Kernel
from autograph_runtime.engines.llvm.assembly import Function, Module, Ref

ENTRY = "kernel"

_ARITHMETIC = re.compile(r"^\t(?:add|sub|mul|fma|setp)\.\S*f64\s.*;$", re.MULTILINE)
_LONG_FLOAT = re.compile(r"0d[0-9A-F]{8}(?!0{8})[0-9A-F]{8}")
_BANK_SIZE = 4096  # floats: half of constant memory


@functools.cache
def libdevice() -> bytes:
    """NVIDIA's `math.h`, as bitcode."""
    return Path(find_bitcode_lib("device")).read_bytes()


def to_ptx(kernel: Kernel) -> str:
    """No instruction carries a fast-math flag, so each is printed with `.rn` and is never fused."""
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    source = f"{kernel.module}\n{_entry(kernel)}"
    target = llvm.Target.from_triple(TARGET.triple)
    with (
        llvm.create_context() as context,
        target.create_target_machine(TARGET.cpu, "+ptx70", opt=3, codemodel="default") as machine,
        llvm.parse_assembly(source, context) as module,
    ):
        module.triple, module.data_layout = TARGET.triple, str(machine.target_data)
        if "@__nv_" in source:
            library = llvm.parse_bitcode(libdevice(), context)
            library.triple, library.data_layout = module.triple, module.data_layout
            module.link_in(library)
        for value in (*module.functions, *module.global_variables):
            if not value.is_declaration and value.name != ENTRY:
                value.linkage = "internal"
        module.verify()
        with (
            llvm.create_pipeline_tuning_options(speed_level=2) as options,
            llvm.create_pass_builder(machine, options) as builder,
            llvm.create_new_module_pass_manager() as unused,
            builder.getModulePassManager() as passes,
        ):
            unused.add_global_dead_code_eliminate_pass()  # nearly all of libdevice
            unused.run(module, builder)
            passes.run(module, builder)
        return _bank_constants(machine.emit_assembly(module))


def _bank_constants(ptx: str) -> str:
    """Read long floats from constant memory, which is done once before a loop.

    An instruction holds only the upper half of a float, so each use of another costs two more.
    """
    bank: dict[str, int] = {}

    def rewrite(instruction: re.Match[str]) -> str:
        text, loads = instruction[0], []
        for at, literal in enumerate(dict.fromkeys(_LONG_FLOAT.findall(text))):
            if (place := bank.setdefault(literal, len(bank))) < _BANK_SIZE:
                loads.append(f".reg .f64 %k{at}; ld.const.f64 %k{at}, [bank+{8 * place}];")
                text = text.replace(literal, f"%k{at}")
        return f"\t{{ {' '.join(loads)}{text} }}" if loads else text

    head, mark, code = _ARITHMETIC.sub(rewrite, ptx).partition(".address_size 64\n")
    if not (floats := [*bank][:_BANK_SIZE]):
        return ptx
    # The host could write to what is visible, so the assembler does not fold it back in.
    return f"{head}{mark}.visible .const .f64 bank[] = {{{', '.join(floats)}}};\n{code}"


def _entry(kernel: Kernel) -> str:
    """The function that is launched, in which each thread finds its lane."""
    f = Function(module := Module(), f"@{ENTRY}", "void", kernel.takes)
    f.head = f"ptx_kernel {f.head}"

    def register(name: str) -> Ref:
        return f.cast("zext", f.intrinsic("i32", f"nvvm.read.ptx.sreg.{name}.x"), "i64")

    index = f.binary("add", f.binary("mul", register("ctaid"), register("ntid")), register("tid"))
    with f.when(f.binary("icmp ult", index, f.parameters[1])):
        f.call("void", "@lane", *f.parameters, index)
    f.leave()
    return "\n".join([*module.globals.values(), str(f)])
