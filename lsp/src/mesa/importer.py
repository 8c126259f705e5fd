"""Reads the Python tables of a Mesa checkout, and prints them as JSON. See docs/reference/mesa-tables.md.

usage: importer.py tables|rules NIR_FOLDER [SECONDS]

nir-lsp holds a copy of this file, and tools/import_signatures.py runs it. A failure is explained on standard error.
"""

from __future__ import annotations

import ast
import json
import math
import os
import sys
import tempfile
import threading
import traceback
from pathlib import Path
from types import FrameType, ModuleType
from typing import Any, NoReturn

# Indices that `nir_print` spells differently from Mesa's source.
PRINTED_NAMES = {
    "cmat_signed_mask": "cmat_signed",
    "io_semantics": "io",
    "io_xfb": "xfb",
    "io_xfb2": "xfb2",
    "memory_modes": "mem_modes",
    "memory_semantics": "mem_semantics",
    "preamble_class": "class",
    "resource_access_intel": "resource_intel",
    "write_mask": "wrmask",
}


def fail(message: str) -> NoReturn:
    print(f"\n{message}", file=sys.stderr, flush=True)
    os._exit(1)


def place_in(folder: Path, stack: traceback.StackSummary) -> str:
    """The innermost top-level statement, since a failed assertion in `intrinsic()` is its caller's mistake."""
    own = [frame for frame in stack if Path(frame.filename).parent == folder]
    top = [frame for frame in own if frame.name == "<module>"] or own
    return f"{top[-1].filename}:{top[-1].lineno}" if top else str(folder)


def explain(error: BaseException, folder: Path) -> str:
    stack = traceback.extract_tb(error.__traceback__)
    if isinstance(error, ModuleNotFoundError) and error.name:
        missing = error.name.partition(".")[0]
        if missing == "mako":
            return f"{sys.executable} lacks Mako, which Mesa's rules need. Install it: python3 -m pip install mako"
    if isinstance(error, SyntaxError):
        return f"{error.filename}:{error.lineno}: SyntaxError: {error.msg}. Mend that line"
    if isinstance(error, OSError) and error.filename and Path(error.filename).parent == folder:
        return f"cannot read {error.filename}: {error.strerror}. Restore it"
    detail = str(error) or stack[-1].line
    if any(Path(frame.filename).parent == folder for frame in stack):
        return f"{place_in(folder, stack)}: {type(error).__name__}: {detail}. Mend that line"
    return (
        f"the Python files of {folder} are not laid out as in any release that nir-lsp knows "
        f"({type(error).__name__}: {detail}). Update nir-lsp, or name another checkout"
    )


def give_up_after(seconds: float, folder: Path) -> None:
    main_thread = threading.get_ident()

    def give_up() -> None:
        place = place_in(folder, traceback.extract_stack(sys._current_frames()[main_thread]))
        fail(f"{place}: still running after {seconds:g} s. Mend it, or allow more seconds with NIR_LSP_PYTHON_TIMEOUT")

    timer = threading.Timer(seconds, give_up)
    timer.daemon = True
    timer.start()


def top_level_line(path: Path) -> int:
    """The line of the file's top level that is running, which for an entry made by a helper is the helper's call."""
    frame: FrameType | None = sys._getframe()
    while frame and (frame.f_code.co_name, frame.f_code.co_filename) != ("<module>", str(path)):
        frame = frame.f_back
    return frame.f_lineno if frame else 1


def run_module(path: Path, tree: ast.Module | None = None, **names: Any) -> ModuleType:
    module = sys.modules[path.stem] = ModuleType(path.stem)
    vars(module).update(names, __file__=str(path))
    exec(compile(tree or path.read_bytes(), str(path), "exec"), vars(module))
    return module


class Definitions:
    """Runs a file, and notes the line that makes each of its objects."""

    def __init__(self, path: Path) -> None:
        self.lines: dict[int, int] = {}

        def note(frame: FrameType, _event: str, _argument: Any) -> None:
            if frame.f_code.co_name == "__init__" and frame.f_code.co_argcount:
                self.lines[id(frame.f_locals[frame.f_code.co_varnames[0]])] = top_level_line(path)

        sys.settrace(note)
        try:
            self.module = run_module(path)
        finally:
            sys.settrace(None)
        self.text = path.read_text("utf-8", "replace").split("\n")

    def place(self, entry: Any) -> dict[str, Any]:
        """Its line, and its description or else the comment just above it."""
        line = self.lines.get(id(entry), 1)
        comment: list[str] = []
        for above in reversed(self.text[: line - 1]):
            if not above.lstrip().startswith("#"):
                break
            comment.insert(0, above.lstrip("# \t"))
        description = getattr(entry, "description", "") or " ".join(comment)
        return {"line": line, "description": " ".join(description.split())}


def alu_facts(opcode: Any) -> dict[str, Any]:
    properties = opcode.algebraic_properties.split()
    return {
        "output": [opcode.output_type, opcode.output_size],
        "inputs": list(zip(opcode.input_types, opcode.input_sizes)),
        "commutative": "2src_commutative" in properties,
        "associative": "associative" in properties,
    }


def intrinsic_facts(intrinsic: Any) -> dict[str, Any]:
    flags = {flag.strip() for joined in intrinsic.flags for flag in joined.split("|")}
    return {
        "sources": intrinsic.src_components,
        "dest": intrinsic.dest_components if intrinsic.has_dest else None,
        "bit_sizes": sorted(set(intrinsic.bit_sizes)),
        "bit_size_of_source": intrinsic.bit_size_src if intrinsic.bit_size_src >= 0 else None,
        "indices": len(intrinsic.indices),
        "index_names": [index.name for index in intrinsic.indices],
        "can_eliminate": "NIR_INTRINSIC_CAN_ELIMINATE" in flags,
        "can_reorder": "NIR_INTRINSIC_CAN_REORDER" in flags,
        "subgroup": bool(flags & {"NIR_INTRINSIC_SUBGROUP", "NIR_INTRINSIC_QUADGROUP"}),
    }


def index_facts(index: Any) -> dict[str, Any]:
    return {"printed": PRINTED_NAMES.get(index.name, index.name), "c_type": index.c_data_type}


def read_tables(folder: Path) -> dict[str, Any]:
    alu, rest = Definitions(folder / "nir_opcodes.py"), Definitions(folder / "nir_intrinsics.py")
    return {
        "alu": {name: {**alu_facts(it), **alu.place(it)} for name, it in alu.module.opcodes.items()},
        "intrinsics": {name: {**intrinsic_facts(it), **rest.place(it)} for name, it in rest.module.INTR_OPCODES.items()},
        "indices": {it.name: {**index_facts(it), **rest.place(it)} for it in rest.module.INTR_INDICES},
    }


class TupleNoter(ast.NodeTransformer):
    """Passes each tuple through `_note_tuple(tuple, line)`, where the line is 0 in a function, and the result of each
    call outside functions through `_note_result(result, line)`."""

    def __init__(self) -> None:
        self.depth = 0

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        self.depth += 1
        self.generic_visit(node)
        self.depth -= 1
        return node

    def visit_Tuple(self, node: ast.Tuple) -> ast.AST:
        self.generic_visit(node)
        if not isinstance(node.ctx, ast.Load):
            return node
        return self.through("_note_tuple", node)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        return node if self.depth else self.through("_note_result", node)

    def through(self, function: str, node: ast.expr) -> ast.AST:
        line = ast.Constant(0 if self.depth else node.lineno)
        return ast.copy_location(ast.Call(ast.Name(function, ast.Load()), [node, line], []), node)


def spell(value: Any) -> str:
    """A part of a rule, with all that the file's loops and helpers fill in written out."""
    if isinstance(value, (tuple, list)):
        return f"({', '.join(map(spell, value))})"
    if hasattr(value, "sources"):
        return ("ignore_exact" if value.ignore_exact else "") + spell((value.opcode, *value.sources))
    if isinstance(value, float) and not math.isfinite(value):
        return f"float('{value}')"
    return repr(value)


def read_rules(folder: Path) -> list[dict[str, Any]]:
    path = folder / "nir_opt_algebraic.py"
    # Each tuple is kept, so that no other gets its id.
    noted: dict[int, tuple[Any, int]] = {}
    rules: list[dict[str, Any]] = []

    def note_tuple(value: tuple[Any, ...], line: int) -> tuple[Any, ...]:
        # Python shares equal constants between lines.
        own = (*value,) if value else value
        noted[id(own)] = (own, line or top_level_line(path))
        return own

    def note_result(result: Any, line: int) -> Any:
        for part in result if isinstance(result, list) else [result]:
            if isinstance(part, tuple):
                noted.setdefault(id(part), (part, line))
        return result

    class Collector:
        """Stands in for the class that would turn the rules into C."""

        def __init__(self, _name: str, transforms: Any, *_more: Any, **_options: Any) -> None:
            for rule in transforms:
                places = [noted[id(part)][1] for part in (rule, rule[0]) if id(part) in noted]
                rules.append({"line": (places or [top_level_line(path)])[0], "text": spell(rule[:3])})

        def render(self, *_more: Any, **_options: Any) -> str:
            return ""

    tree = ast.fix_missing_locations(TupleNoter().visit(ast.parse(path.read_bytes(), str(path))))
    vars(run_module(folder / "nir_algebraic.py"))["AlgebraicPass"] = Collector
    sys.argv = [str(path), "--out", os.devnull]
    run_module(path, tree, _note_tuple=note_tuple, _note_result=note_result)
    return rules


def main() -> None:
    job, folder = sys.argv[1], Path(sys.argv[2]).resolve()
    if sys.argv[3:]:
        give_up_after(float(sys.argv[3]), folder)
    # What the checkout prints must not mix with the answer.
    answer = os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    # No bytecode is written into the checkout, and none that is there, and may be stale, is read.
    sys.dont_write_bytecode = True
    sys.pycache_prefix = os.path.join(tempfile.gettempdir(), f"nir-lsp-{os.urandom(16).hex()}")
    sys.path.insert(0, str(folder))
    try:
        text = json.dumps({"tables": read_tables, "rules": read_rules}[job](folder))
    except BaseException as error:
        fail(explain(error, folder))
    answer.write(text)
    answer.flush()
    os._exit(0)


if __name__ == "__main__":
    main()
