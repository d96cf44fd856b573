"""Follows block pointers into the functions of their file, and says what each call must add."""

import ast
import re
from collections import defaultdict
from collections.abc import Mapping
from functools import cache
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple, Protocol

from fpin_callees import (
    argument_for,
    callee_of,
    calls_of,
    end_of_arguments,
    end_of_parameters,
    fresh_name,
    may_gain_parameter,
)
from fpin_locals import locals_of, parameters_of
from fpin_operands import Json, Obstacle, library_call
from fpin_source import Source

# By the part, in the order of tl.make_block_ptr: a name in one dimension, and those in two.
_NAMES = {
    "shape": ("length", "num_rows", "num_cols"),
    "strides": ("stride", "row_stride", "col_stride"),
    "offsets": ("offset", "row_offset", "col_offset"),
    "sizes": ("BLOCK", "BLOCK_ROWS", "BLOCK_COLS"),
}


def refuse(node: ast.expr | ast.stmt, what: str) -> Obstacle:
    return Obstacle("no-exact-spelling", f"at line {node.lineno}, {what}")


@cache
def makes_in(source: Source, function: ast.FunctionDef) -> dict[str | ast.Call, list[ast.Call]]:
    """By their variable. One that is made where it is used stands for itself."""
    makes: dict[str | ast.Call, list[ast.Call]] = defaultdict(list)
    for node in locals_of(function).statement_of:
        if isinstance(node, ast.Call) and library_call(source, node)[0] == "make_block_ptr":
            match source.parents[node]:
                case ast.Assign([ast.Name(name)]):
                    makes[name].append(node)
                case _:
                    makes[node].append(node)
    return dict(makes)


class Holder(NamedTuple):
    """A variable or a parameter that holds block pointers, or a call that makes one in place."""

    function: ast.FunctionDef
    key: str | ast.Call

    @property
    def name(self) -> str:
        return self.key if isinstance(self.key, str) else ""

    def makes(self, source: Source) -> list[ast.Call]:
        return makes_in(source, self.function).get(self.key, [])

    def reads(self, source: Source) -> list[ast.expr]:
        """Without those of a plain parameter, whose name a block pointer takes later."""
        if isinstance(self.key, ast.Call):
            return [self.key]
        body = locals_of(self.function)
        return [
            node
            for node in body.statement_of
            if isinstance(node, ast.Name) and node.id == self.key and isinstance(node.ctx, ast.Load)
            if not self.makes(source) or set(body.definitions(node)) - {self.function}
        ]


def receiver_of(source: Source, pointer: ast.expr) -> Holder | None:
    """The parameter that it is the argument for, in a function of its file."""
    parent = source.parents[pointer]
    call = source.parents[parent] if isinstance(parent, ast.keyword) else parent
    if not isinstance(call, ast.Call) or not (callee := callee_of(source, call)):
        return None
    names = (each.arg for each in parameters_of(callee))
    return next(
        (Holder(callee, n) for n in names if argument_for(call, callee, n) is pointer), None
    )


def holder_of(source: Source, caller: ast.FunctionDef, call: ast.Call, receiver: Holder) -> Holder:
    """What `call` gives to `receiver`."""
    value = argument_for(call, receiver.function, receiver.name)
    if isinstance(value, ast.Name | ast.Call):
        holder = Holder(caller, value.id if isinstance(value, ast.Name) else value)
        is_parameter = any(each.arg == holder.name for each in parameters_of(caller))
        may_be_one = holder.makes(source) or (is_parameter and calls_of(source, caller))
        if may_be_one and value in holder.reads(source):
            return holder
    raise refuse(
        call, f"{receiver.function.name} is given another kind of value as {receiver.name}"
    )


def _check_receiver(source: Source, receiver: Holder) -> None:
    callee = receiver.function
    calls = {call.func for _, call in calls_of(source, callee)}
    for node in source.parents:
        if isinstance(node, ast.Name) and node.id == callee.name and node not in calls:
            raise refuse(node, f"{callee.name}, which takes it, is used other than in a plain call")
    if not may_gain_parameter(callee):
        raise refuse(callee, f"{callee.name}, which takes it, cannot be given more parameters")
    if not source.has_own_lines(callee.body[0]):
        raise refuse(callee, f"{callee.name}, which takes it, is written on one line")
    if makes := receiver.makes(source):
        raise refuse(makes[0], f"the parameter {receiver.name} is made again")


def group_of(source: Source, first: Holder) -> list[Holder]:
    """All that must change with `first`, each after those that are passed to it."""
    givers: dict[Holder, list[Holder]] = {}
    waiting = [first]
    for holder in waiting:
        if holder in givers:
            continue
        calls = [] if holder.makes(source) else calls_of(source, holder.function)
        givers[holder] = [holder_of(source, *each, holder) for each in calls]
        waiting += givers[holder]
        for receiver in filter(None, (receiver_of(source, each) for each in holder.reads(source))):
            _check_receiver(source, receiver)
            waiting.append(receiver)
    # The order must not depend on `first`.
    made = {each: each.makes(source) for each in givers}
    places = {each: source.span(made[each][0] if made[each] else each.function) for each in givers}
    ordered = sorted(givers, key=lambda each: (not made[each], places[each], each.name))
    try:
        return list(TopologicalSorter({each: givers[each] for each in ordered}).static_order())
    except CycleError:
        raise refuse(first.function, "it is passed round in a recursion") from None


class Giver(Protocol):
    holder: Holder
    additions: list[Json]

    def argument(self, part: str, dimension: int) -> str: ...


class Parameter:
    """A block pointer that a function takes. It becomes the base, and what else the function
    needs of it and has no other word for comes in new parameters. They are optional and
    last, as an edit must leave the positions of the others alone."""

    def __init__(
        self, source: Source, holder: Holder, stem: str, rank: int, givers: Mapping[ast.Call, Giver]
    ) -> None:
        self.source = source
        self.holder = holder
        self.callee = holder.function
        self.stem = stem
        self.rank = rank
        self.givers = givers
        # By its name: the part and the dimension, and the argument in each call.
        self._added: dict[str, tuple[str, int, list[str]]] = {}

    def spell(self, part: str, dimension: int) -> str:
        values = [each.argument(part, dimension) for each in self.givers.values()]
        if all(values) and (known := self._known_as(values)):
            return known
        one, *two = _NAMES[part]
        word = one if self.rank == 1 else two[dimension] if self.rank == 2 else f"{one}{dimension}"
        name = values[0] if self._may_borrow(values) else f"{self.stem}_{word}"
        name = fresh_name(name, self.callee)
        self._added[name] = part, dimension, values
        return name

    def _known_as(self, values: list[str]) -> str:
        """What the callee can already say for `values`; empty if nothing."""
        if len(set(values)) == 1 and values[0].isdigit():
            return values[0]
        for name in (each.arg for each in parameters_of(self.callee)):
            given = [argument_for(call, self.callee, name) for call in self.givers]
            is_same = [each and ast.unparse(each) for each in given] == values
            if is_same and not locals_of(self.callee).writers[name]:
                return name
        return next((name for name, each in self._added.items() if each[2] == values), "")

    def _may_borrow(self, values: list[str]) -> bool:
        """Whether the callers' name is free, and no other block pointer could want it too."""
        name = values[0]
        if len(set(values)) > 1 or not name.isidentifier() or fresh_name(name, self.callee) != name:
            return False
        for call, giver in self.givers.items():
            arguments = [*call.args, *(each.value for each in call.keywords)]
            own = argument_for(call, self.callee, self.holder.name)
            makes = makes_in(self.source, giver.holder.function)
            others = [
                make
                for each in arguments
                if each is not own and isinstance(each, ast.Name | ast.Call)
                for make in makes.get(each.id if isinstance(each, ast.Name) else each, [])
            ]
            names = {getattr(node, "id", "") for make in others for node in ast.walk(make)}
            if giver.holder.key not in makes or name in names:
                return False
        return True

    def start_of_body(self) -> int:
        """After the docstring, and above the comments on the first statement."""
        has_docstring = ast.get_docstring(self.callee) is not None
        first = (self.callee.body[has_docstring:] or self.callee.body)[0]
        at = self.source.span(first)[0]
        start = at - first.col_offset
        comment = self.source.data[start:at] + b"#"
        for line in reversed(self.source.data[:start].splitlines(keepends=True)):
            if not line.startswith(comment):
                break
            at -= len(line)
        return at

    def add_to_calls(self) -> list[Json]:
        """Gives each caller its new arguments, and returns the new parameters."""
        order = list(_NAMES)
        added = sorted(self._added.items(), key=lambda each: (order.index(each[1][0]), each[1][1]))
        for number, (call, giver) in enumerate(self.givers.items()):
            at = end_of_arguments(self.source, call)
            comma = self._comma_after(call.keywords[-1] if call.keywords else call.args[-1], at)
            for name, (_, dimension, values) in added:
                carried = {} if values[number] else {"dimension": dimension}
                text = f"{comma}{name}={values[number]}"
                giver.additions.append({"at": at, "text": text, **carried})
        at = end_of_parameters(self.source, self.callee)
        comma = self._comma_after(self.callee.args.args[-1], at)
        constexpr = f": {self.source.language_alias(self.callee)}.constexpr = None"
        return [
            {"at": at, "text": comma + name + (constexpr if part == "sizes" else "=None")}
            for name, (part, _, _) in added
        ]

    def _comma_after(self, last: ast.expr | ast.keyword | ast.arg, end: int) -> str:
        """With a line break, if the list has one item on each line."""
        begin = self.source.span(last)[0]
        lead = re.search(rb"\r?\n[ \t]*\Z", self.source.data[:begin])
        has_own_line = lead and re.match(rb",[ \t]*\r?\n", self.source.data[end:])
        return "," + (lead[0].decode() if lead and has_own_line else " ")
