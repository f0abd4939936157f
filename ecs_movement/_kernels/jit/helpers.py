"""Compiles helpers only as far as LLVM's IR, and each only once.

Left to itself, numba optimises a function and makes machine code for it, together with a copy of
all that it calls. Only kernels are ever run, so in a deep chain of helpers nearly all of that is
wasted. It also compiles a function again for each constant that it is passed.
"""

from collections.abc import Callable
from typing import Any

import numba
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


class _UnoptimisedLibrary(JITCodeLibrary):  # type: ignore[misc]
    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _HelperCompiler(Compiler):  # type: ignore[misc]
    def compile_extra(self, function: Callable[..., Any]) -> Any:
        state = self.state
        state.library = _UnoptimisedLibrary(state.targetctx.codegen(), function.__qualname__)
        state.flags.no_compile = True
        result = super().compile_extra(function)._replace(entry_point=object().__sizeof__)
        # Callers look a helper up by its entry point, which need only be some unique built-in.
        state.targetctx.insert_user_function(result.entry_point, result.fndesc, [state.library])
        return result


def helper_dispatcher(function: Callable[..., Any], **options: Any) -> Any:
    dispatcher = numba.njit(pipeline_class=_HelperCompiler, **options)(function)
    template_for = dispatcher.get_call_template

    def without_literals(kinds: tuple[Any, ...], keywords: Any) -> Any:
        return template_for(tuple(map(numba.types.unliteral, kinds)), keywords)

    dispatcher.get_call_template = without_literals
    return dispatcher
