"""Tags the operands of each site while Triton generates code, and notes their types.

A tag is the pseudo-instruction fpin.tag.N, as in a CUDA probe: side S of site K has N = 2K + S.
"""

import ast
import math
import os
from collections import defaultdict
from typing import Any

import triton
import triton.language as tl
from fpin_ancestry import TypeSources, names_behind
from fpin_blocks import block_pointers_in
from fpin_locals import Locals, is_constexpr, locals_of, parameters_of
from fpin_operands import Types, is_accumulator, library_call
from fpin_patterns import matches_in
from fpin_releases import change_between
from fpin_sites import Site, describe, sites_of
from fpin_source import Source, source_of
from fpin_values import Json, file_of, spell
from triton.compiler.code_generator import CodeGenerator
from triton.runtime.jit import JITFunction

_CONSTRAINTS = {"fp16": "=h,h", "bf16": "=h,h", "fp32": "=r,r", "fp64": "=l,l"}


class Probe:
    """Changes this process for good, so it is for a fork to make."""

    def __init__(self) -> None:
        self._sites: list[Site] = []
        self._functions: dict[ast.FunctionDef, Source] = {}
        self._tags: dict[ast.AST, int] = {}
        self._origins: list[tuple[Source, ast.expr | ast.stmt]] = []
        self._types: dict[str, Types] = defaultdict(lambda: defaultdict(set))
        # The most elements of an expression that each thread holds.
        self._shares: dict[ast.AST, int] = defaultdict(int)
        self._warps = 0
        parse, visit = JITFunction.parse, CodeGenerator.visit
        JITFunction.parse = lambda function: self._annotate(function, parse(function))
        CodeGenerator.visit = lambda generator, node: self._see(generator, node, visit)

    def _annotate(self, function: Any, tree: ast.Module) -> ast.Module:
        path = file_of(function)
        if path.startswith(os.path.realpath(os.path.dirname(triton.__file__)) + os.sep):
            return tree
        source = source_of(path)
        written = source.function_at(function.fn.__code__.co_firstlineno)
        parsed = tree.body[0]
        if not written or not isinstance(parsed, ast.FunctionDef):
            return tree
        ours, theirs = ([n for s in f.body for n in ast.walk(s)] for f in (written, parsed))
        # A decorator may have rewritten the function.
        if list(map(type, ours)) != list(map(type, theirs)):
            return tree
        if written not in self._functions:
            self._functions[written] = source
            body = locals_of(written)
            for site in sites_of(source, written):
                for side, operand in site.operands.items() if site.may_fuse() else ():
                    # Triton makes `dot(a, b) + c` into `dot(a, b, c)`, which a tag would stop.
                    if site.form == "operator" and is_accumulator(source, body, operand):
                        continue
                    # LLVM may move a sum into the arms of a choice, which a tag would stop.
                    name, arguments = library_call(source, operand)
                    for each in arguments[1:] if name == "where" else [operand]:
                        self._tags[each] = 2 * len(self._sites) + side
                self._sites.append(site)
        for own, other in zip(ours, theirs, strict=True):
            if isinstance(own, ast.expr | ast.AugAssign):
                # A number, because Triton copies nodes deeply.
                vars(other)["fpin_origin"] = len(self._origins)
                self._origins.append((source, own))
        return tree

    def _see(self, generator: Any, node: Any, visit: Any) -> Any:
        value = visit(generator, node)
        if not hasattr(node, "fpin_origin"):
            return value
        source, own = self._origins[node.fpin_origin]
        seen = self._types[source.path][source.span(own)]
        if not isinstance(value, tl.tensor):
            seen.add("constant")
            return value
        kind = str(value.dtype)
        seen.update([kind, "block"] if value.type.is_block() else [kind])
        builder = generator.builder
        share = math.prod(value.type.get_block_shapes()) if value.type.is_block() else 1
        self._warps = builder.options.num_warps
        self._shares[own] = max(self._shares[own], share // (32 * self._warps))
        if own not in self._tags or kind not in _CONSTRAINTS:
            return value
        text = f"fpin.tag.{self._tags[own]} $0, $1;"
        results = [value.type.to_ir(builder)]
        tag = builder.create_inline_asm(text, _CONSTRAINTS[kind], [value.handle], results, True, 1)
        return type(value)(tag.get_result(0), value.type)

    def matches(self, patterns: list[ast.expr | None]) -> list[Json]:
        return [
            match
            for function, source in (self._functions.items() if patterns else ())
            for match in matches_in(source, function, patterns, self._types[source.path])
        ]

    def block_pointers(self) -> list[Json]:
        functions = self._functions.items()
        return [each for own, source in functions for each in block_pointers_in(source, own)]

    def sites(self, kernel: Any, spec: Json, new_release: str) -> list[Json | None]:
        """In the order of their tags; None for those that this specialisation does not have."""
        known = {
            function: TypeSources(source, locals_of(function), self._types[source.path])
            for function, source in self._functions.items()
        }
        home = source_of(file_of(kernel)).function_at(kernel.fn.__code__.co_firstlineno)
        described: list[Json | None] = []
        for site in self._sites:
            types = self._types[site.source.path]
            seen = types.get(site.source.span(site.node), set())
            if all(kind in ("constant", "block") or "pointer" in kind for kind in seen):
                described.append(None)
                continue
            body = known[site.function].body
            about = describe(site, known[site.function])
            products = [each["side"] for each in about["operands"] if "origin" in each]
            is_home = site.function is home
            tests = _tests_on(site, body, products, spec["arguments"]) if is_home else []
            # Which of two products the compiler fuses can turn on the layout alone.
            if is_home and site.form == "sum" and (language := about["language"]):
                name = f"{language}.extra.cuda.num_warps()"
                tests.append({"name": name, "value": str(self._warps), "number": self._warps})
            change = change_between(
                triton.__version__, new_release, site, types, self._shares[site.operands[1]]
            )
            described.append(about | {"tests": tests, "change_in_release": change})
        return described


def _tests_on(site: Site, body: Locals, products: list[int], arguments: Json) -> list[Json]:
    """What the kernel can ask, while it compiles, about the specialisation that it is in. The
    parameters that the operands on the sides `products` come from are first."""
    language = site.source.language_alias(site.function)
    sides = sorted(site.operands, key=lambda side: side not in products)
    behind = names_behind(site.source, body, [site.operands[side] for side in sides])
    ranks = {name: rank for rank, name in enumerate(behind)}
    tests = []
    for parameter in sorted(
        parameters_of(site.function), key=lambda p: ranks.get(p.arg, len(ranks))
    ):
        name, argument = parameter.arg, arguments[parameter.arg]
        if is_constexpr(parameter):
            value = argument.get("value")
            spelled = spell(argument).replace("tl.", f"{language}.")
            tests.append({"name": name, "value": spelled, "number": value})
        elif isinstance(argument, str) and argument.startswith("*"):
            element = tl.str_to_ty(argument.removesuffix(":16"), None).element_ty
            spelled = f"{language}.{element.codegen_name()}"
            guard = f"{name} is not None and " if _may_be_none(name, site, body) else ""
            tests.append({"name": f"{guard}{name}.dtype.element_ty", "value": spelled})
    return tests


def _may_be_none(pointer: str, site: Site, body: Locals) -> bool:
    """Whether each use of it is under a test that the site is not under."""
    around = set(site.source.ancestors(site.node))
    return all(
        any(
            isinstance(n, ast.If | ast.IfExp) and n not in around
            for n in site.source.ancestors(use)
        )
        for use in body.readers[site.function, pointer]
    )
