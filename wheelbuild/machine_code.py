"""Turns a kernel's IR into an object file for one processor."""

import llvmlite.binding as llvm

from wheelbuild.narrow_pointers import with_wide_layout
from wheelbuild.targets import C_LIBRARY, Processor, Target

# LLVM's own functions that become calls into the C library, or that differ between processors.
_INEXACT = (
    "acos asin atan atan2 cos cosh exp exp10 exp2 fma fmuladd log log10 log2 maxnum minnum pow "
    "powi sin sincos sinh tan tanh"
)

# The arrays that an entry point makes have no owner, so there are no references to count.
_NO_COUNTING = """
define void @NRT_incref(ptr %owner) { ret void }
define void @NRT_decref(ptr %owner) { ret void }
"""

llvm.initialize_all_targets()
llvm.initialize_all_asmprinters()


def object_file(ir: str, entry: str, symbol: str, target: Target, processor: Processor) -> bytes:
    """Its one public symbol is the function with `entry` in its name, renamed to `symbol`.

    Raises ValueError if it calls anything that a wheel cannot rely on.
    """
    machine = llvm.Target.from_triple(target.llvm_triple).create_target_machine(
        processor.cpu, processor.features, opt=processor.effort, reloc="pic", codemodel="default"
    )
    # All targets lay out numbers alike, so only the size of an address can set one apart.
    if target.llvm_triple.startswith("wasm32"):
        ir = with_wide_layout(ir)
    context = llvm.create_context()
    module = llvm.parse_assembly(ir, context)
    module.link_in(llvm.parse_assembly(_NO_COUNTING, context))
    module.triple, module.data_layout = target.llvm_triple, str(machine.target_data)
    for value in (*module.functions, *module.global_variables):
        if entry in value.name and value.value_kind == llvm.ValueKind.function:
            value.name = symbol
        elif not value.is_declaration:
            value.linkage = "internal"

    tuning = llvm.create_pipeline_tuning_options(speed_level=processor.effort)
    tuning.loop_vectorization = tuning.slp_vectorization = True  # Neither reorders arithmetic.
    passes = llvm.create_pass_builder(machine, tuning)
    passes.getModulePassManager().run(module, passes)

    needed = (each.name for each in module.functions if each.is_declaration)
    if refused := sorted(name for name in needed if not _is_portable(name)):
        raise ValueError(f"it calls {', '.join(refused)}, which a wheel cannot rely on")
    code: bytes = machine.emit_object(module)
    return code


def _is_portable(name: str) -> bool:
    if name.startswith("llvm."):
        return name.split(".")[1] not in _INEXACT.split()
    return name in C_LIBRARY
