"""Follows an operand back to the products that it may be. matchers/Origin.h names the fields."""

import ast
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import fpin_callees
from fpin_definitions import describe_definition, first_pass_test
from fpin_guards import is_settled, spell_test, tests_for
from fpin_locals import Locals, locals_of
from fpin_operands import Json, Obstacle, Types, describe_operand, library_call
from fpin_source import Source

# These put the elements of their first argument, or of their first two, in other places.
_MOVES = ("broadcast_to", "expand_dims", "flip", "gather", "permute", "ravel", "reshape", "trans")
_MERGES = ("join", "interleave")
_MAX_CALLS = 3


def _no_product() -> Obstacle:
    return Obstacle("no-product-in-source", "the operand is no product in the source")


@dataclass(frozen=True)
class Way:
    """What is known of the way so far."""

    # The statement in which the factors are wanted.
    at: ast.stmt
    # That statement can test which way a specialisation takes.
    may_fork: bool = True
    # The definitions that it has passed, and how many calls.
    passed: frozenset[ast.stmt] = frozenset()
    calls: int = 0


class FlowFinder:
    def __init__(self, source: Source, body: Locals, types: Types) -> None:
        self.source = source
        self.body = body
        self.types = types

    def operand(self, node: ast.expr, at: ast.stmt | None = None) -> Json:
        return describe_operand(self.source, self.body, self.types, node, at)

    def _within(self, function: ast.FunctionDef) -> "FlowFinder":
        return FlowFinder(self.source, locals_of(function), self.types)

    def _is_compiled(self, node: ast.expr | ast.stmt) -> bool:
        value = node.value if isinstance(node, ast.Assign | ast.AnnAssign) else node
        return (
            not value or isinstance(value, ast.FunctionDef) or self.source.span(value) in self.types
        )

    def _step(self, kind: str, parts: list[ast.expr], way: Way, *inner: Json) -> Json:
        return {"kind": kind, "inner": inner, "parts": [self.operand(p, way.at) for p in parts]}

    def follow(self, node: ast.expr, way: Way) -> Json:
        match node:
            case ast.BinOp(left, ast.Mult() | ast.Div() as operator, right):
                return self._step(_kind_of(operator), [left, right], way)
            case ast.UnaryOp(ast.USub(), inner):
                return self._step("negate", [], way, self.follow(inner, way))
            case ast.UnaryOp(ast.UAdd(), inner):
                return self.follow(inner, way)
            case ast.Subscript(inner, index) if _adds_axes(index):
                items = ast.unparse(index).strip("()")
                axes = [at for at, item in enumerate(items.split(", ")) if item == "None"]
                about = {"name": items, "axes": repr(tuple(axes))}
                return self._step("index", [], way, self.follow(inner, way)) | about
            case ast.Attribute(inner, "T"):
                return self._step("move", [], way, self.follow(inner, way)) | {"name": "trans"}
            case ast.Name():
                return self._follow_variable(node, way)
            case ast.IfExp(test, chosen, other):
                return self._follow_choice(test, chosen, other, way)
            case ast.Call():
                return self._follow_call(node, way)
        raise _no_product()

    def _any_of(self, ways: list[tuple[Callable[[], Json], Json]]) -> list[Json]:
        """Each is what its function finds, or else no product. One at least must be a product."""
        obstacles, found = [], []
        for find, about in ways:
            try:
                found.append(about | {"inner": [find()]})
            except Obstacle as obstacle:
                obstacles.append(obstacle)
                found.append(about | {"inner": []})
        if len(obstacles) == len(ways):
            raise max(obstacles, key=lambda each: each.code != _no_product().code)
        return found

    def _follow_choice(self, test: ast.expr, chosen: ast.expr, other: ast.expr, way: Way) -> Json:
        if not way.may_fork or not is_settled(test, self.body):
            raise Obstacle(
                "product-through-conditional",
                "the product comes through a conditional expression whose test cannot be "
                "repeated at the sum",
            )

        def arm(value: ast.expr, spelled: str) -> tuple[Callable[[], Json], Json]:
            about = {"kind": "arm", "test": spelled, "live": self._is_compiled(value)}
            return lambda: self.follow(value, way), about

        return {
            "kind": "fork",
            "inner": self._any_of([arm(chosen, spell_test(test)), arm(other, "")]),
        }

    def _follow_call(self, call: ast.Call, way: Way) -> Json:
        name, arguments = library_call(self.source, call)
        match name, arguments, call.keywords:
            case "to" | "cast", [value, dtype], []:
                return self._step("cast", [dtype], way, self.follow(value, way))
            case "fdiv", [_, _], []:
                return self._step("quotient", arguments, way)
            case "sigmoid", [_], []:
                return self._step("sigmoid", arguments, way)
            case "where", [test, chosen, other], []:
                try:
                    return self._step("where", [test, other], way, self.follow(chosen, way))
                except Obstacle:
                    found = self._step("where", [test, chosen], way, self.follow(other, way))
                    return found | {"name": "else"}
            case _, [value, *rest], named if name in _MOVES and all(
                each.arg in ("axis", "dim") for each in named
            ):
                rest += [each.value for each in named]
                return self._step("move", rest, way, self.follow(value, way)) | {"name": name}
            case _, [_, _], [] if name in _MERGES:
                plain = replace(way, may_fork=False)
                arms = self._any_of(
                    [(partial(self.follow, each, plain), {"kind": "arm"}) for each in arguments]
                )
                return self._step("merge", arguments, way, *arms) | {"name": name}
            case "softmax", _, _:
                raise Obstacle(
                    "product-in-callee", "the product is the division at the end of softmax"
                )
        if returned := fpin_callees.inlined(self.source, self.body, call):
            statement = self.body.statement_of[call]
            if all(self.body.is_intact(each, statement, way.at) for each in call.args):
                return self.follow(returned, way)
        return self._follow_result(call, None, way)

    def _follow_result(self, call: ast.Call, element: int | None, way: Way) -> Json:
        """`element` is the place in the tuple that it returns, if it returns one."""
        callee = fpin_callees.callee_of(self.source, call)
        last = callee and fpin_callees.sole_return(callee)
        value = last.value if last else None
        if isinstance(value, ast.Tuple) == (element is None):
            value = None
        statement = self.body.statement_of.get(call)
        if not (
            callee and last and value and statement and way.calls < _MAX_CALLS
            and fpin_callees.may_gain_parameter(callee)
            and self.source.has_own_lines(last)
            and fpin_callees.runs_first(self.source, self.body, call, statement)
        ):  # fmt: skip
            raise Obstacle(
                "product-in-callee", f"the product is computed inside {ast.unparse(call.func)}"
            )
        inside = Way(last, may_fork=False, calls=way.calls + 1)
        returned = value if element is None else getattr(value, "elts", [])[element]
        found = self._within(callee).follow(returned, inside)
        is_assigned = isinstance(statement, ast.Assign) and statement.value is call
        if element is not None and not is_assigned:
            raise _no_product()
        crossing = {
            "parameter": fpin_callees.fresh_name("with_factors", callee),
            "parameters_end": fpin_callees.end_of_parameters(self.source, callee),
            "call": self.source.span(call),
            "arguments_end": fpin_callees.end_of_arguments(self.source, call),
            "return": self.source.span(last),
            "returned": fpin_callees.span_of_items(self.source, value),
            "element": element or 0,
        }
        name = callee.name.strip("_")
        if isinstance(statement, ast.Assign) and is_assigned:
            targets = getattr(statement.targets[0], "elts", statement.targets)
            name = ast.unparse(targets[element or 0])
            crossing["targets"] = fpin_callees.span_of_items(self.source, statement.targets[0])
        about = {"name": name, "statement": self.source.span(statement), "crossing": crossing}
        return {"kind": "result", "inner": [found]} | about

    def _follow_parameter(self, name: str, way: Way) -> Json:
        callee = self.body.function
        obstacle = Obstacle(
            "product-in-caller", f"the product is computed by the caller, and passed as {name}"
        )
        if not way.may_fork or way.calls == _MAX_CALLS:
            raise obstacle
        parameter = fpin_callees.fresh_name(f"{name}_factors", callee)
        calls = fpin_callees.calls_of(self.source, callee)
        arguments = []
        for caller, call in calls if fpin_callees.may_gain_parameter(callee) else ():
            finder = self._within(caller)
            value = fpin_callees.argument_for(call, callee, name)
            try:
                there = Way(finder.body.statement_of[call], calls=way.calls + 1)
                found = [finder.follow(value, there)] if value else []
            except Obstacle:
                continue
            end = fpin_callees.end_of_arguments(self.source, call)
            about = {"crossing": {"arguments_end": end}, "live": self._is_compiled(call)}
            arguments += [{"kind": "argument", "inner": [each]} | about for each in found]
        if not arguments:
            raise obstacle
        end = fpin_callees.end_of_parameters(self.source, callee)
        crossing = {"parameter": parameter, "parameters_end": end}
        passed = {"kind": "parameter", "inner": arguments, "crossing": crossing}
        arms: list[Json] = [{"inner": [passed], "test": f"{parameter} is not None"}, {"inner": []}]
        return {"kind": "fork", "inner": [{"kind": "arm", "live": True} | each for each in arms]}

    def _follow_variable(self, name: ast.Name, way: Way) -> Json:
        definitions = self.body.definitions(name) if name in self.body.statement_of else []
        if not definitions:
            raise Obstacle(
                "product-through-variable", f"the product comes through {name.id} from outside"
            )
        tests = tests_for(self.source, self.body, name, definitions) if way.may_fork else None
        is_joined = len(definitions) > 1 and tests is None
        for each in definitions:
            if isinstance(each, ast.For | ast.With) or (is_joined and each is self.body.function):
                raise Obstacle(
                    "product-through-variable",
                    f"{name.id} is not assigned in a statement of its own",
                )

        def way_to(statement: ast.stmt) -> tuple[Callable[[], Json], Json]:
            further = replace(way, at=statement, may_fork=False) if is_joined else way
            about = describe_definition(self.source, self.body, statement, name, definitions)
            return lambda: self._value_of(statement, name.id, further), about

        inner = self._any_of([way_to(each) for each in definitions])
        if len(definitions) > 1 and tests:
            # The last to have run counts, and the first needs no test.
            ran = [each for each in definitions if self._is_compiled(each)]
            arms = [
                {"kind": "arm", "test": test, "live": [each] == ran[-1:], "inner": [found]}
                for each, test, found in zip(definitions, ["", *tests[1:]], inner, strict=True)
            ]
            inner = [{"kind": "fork", "inner": arms[::-1]}]
        read_at = self.source.span(name)[0]
        found = {"kind": "variable", "name": name.id, "read_at": read_at, "inner": inner}
        # The first pass cannot be the one that fuses if it sees no product.
        first_pass = first_pass_test(self.source, name, definitions) if inner[0]["inner"] else ""
        return found | {"first_pass": first_pass}

    def _value_of(self, statement: ast.stmt, name: str, way: Way) -> Json:
        if statement in way.passed:
            raise Obstacle("product-through-variable", "the product comes round a loop")
        way = replace(way, passed=way.passed | {statement})
        match statement:
            case ast.FunctionDef():
                return self._follow_parameter(name, way)
            case ast.AugAssign(target, ast.Mult() | ast.Div() as operator, value):
                return self._step(_kind_of(operator), [target, value], way)
            case ast.Assign([ast.Name(), *_], value) | ast.AnnAssign(
                ast.Name(), _, ast.expr() as value
            ):
                return self.follow(value, way)
            case ast.Assign([ast.Tuple(targets)], value):
                names = [ast.unparse(each) for each in targets]
                if names.count(name) == 1 and not any(each.startswith("*") for each in names):
                    return self._follow_element(value, names.index(name), way)
        raise _no_product()

    def _follow_element(self, value: ast.expr, element: int, way: Way) -> Json:
        match value, library_call(self.source, value):
            case ast.Tuple(items), _ if element < len(items):
                return self.follow(items[element], way)
            case _, ("split", [whole]):
                found = self._step("split", [], way, self.follow(whole, way))
                return found | {"name": str(element)}
            case ast.Call() as call, _:
                return self._follow_result(call, element, way)
        raise _no_product()


def _kind_of(operator: ast.operator) -> str:
    return "product" if isinstance(operator, ast.Mult) else "quotient"


def _adds_axes(index: ast.expr) -> bool:
    items = index.elts if isinstance(index, ast.Tuple) else [index]
    return all(ast.unparse(item) in (":", "None") for item in items)
