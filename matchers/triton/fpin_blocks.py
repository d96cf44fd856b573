"""Matches the block pointers of a Triton function. matchers/BlockPointer.h names the fields."""

import ast
import re
from collections import Counter

from fpin_block_calls import Holder, Parameter, group_of, holder_of, makes_in, receiver_of, refuse
from fpin_callees import calls_of
from fpin_locals import locals_of, parameters_of
from fpin_operands import Json, Obstacle, library_call
from fpin_source import Source

_MAKE = ("base", "shape", "strides", "offsets", "block_shape", "order")
_SIMPLE = (ast.Assign, ast.AugAssign, ast.AnnAssign, ast.Expr, ast.Return)


def _arguments(source: Source, call: ast.Call, names: tuple[str, ...]) -> dict[str, ast.expr]:
    positional = library_call(source, call)[1]
    if any(isinstance(each, ast.Starred) for each in positional) or not all(
        each.arg for each in call.keywords
    ):
        raise refuse(call, "its arguments are unpacked")
    return dict(zip(names, positional, strict=False)) | {
        each.arg or "": each.value for each in call.keywords
    }


class _Variable:
    """All that one function does with the block pointers of one name."""

    def __init__(self, source: Source, holder: Holder, rank: int) -> None:
        self.source = source
        self.body = locals_of(holder.function)
        self.holder = holder
        self.rank = rank
        self.makes: list[Json] = []
        self.advances: list[Json] = []
        self.accesses: list[Json] = []
        self.types: list[int] = []
        self.additions: list[Json] = []
        self.is_passed = False
        self.parameter: Parameter | None = None
        self._uses: list[ast.Call] = []

    def text(self, node: ast.expr, *loose: type) -> str:
        """Fit to be an operand, beside an operator that binds more tightly than the `loose`."""
        begin, end = self.source.span(node)
        text = self.source.data[begin:end].decode(self.source.encoding)
        text = ast.unparse(node) if "\n" in text else text
        operator = getattr(node, "op", None)
        is_tight = isinstance(node, ast.Name | ast.Constant | ast.Call | ast.Attribute)
        is_tight |= isinstance(node, ast.Subscript) or isinstance(operator, (ast.USub, *loose))
        return text if is_tight else f"({text})"

    def items(self, node: ast.expr, *loose: type) -> list[str]:
        if isinstance(node, ast.Tuple | ast.List):
            return [self.text(each, *loose) for each in node.elts]
        if self.rank == 1 and isinstance(node, ast.Constant | ast.BinOp):
            return [self.text(node, *loose)]
        if self.rank == 1:
            raise refuse(node, f"`{ast.unparse(node)}` may be a number or a tuple")
        return [f"{self.text(node)}[{at}]" for at in range(self.rank)]

    def statement(self, node: ast.expr) -> ast.stmt:
        statement = self.body.statement_of[node]
        if not isinstance(statement, _SIMPLE) or not self.source.has_own_lines(statement):
            raise refuse(node, "it is not in a simple statement on lines of its own")
        if any(isinstance(each, ast.IfExp | ast.BoolOp) for each in self.source.ancestors(node)):
            raise refuse(node, "it stands in a conditional expression")
        return statement

    def describe_make(self, call: ast.Call, given: dict[str, ast.expr]) -> Json:
        arithmetic = (ast.Add, ast.Sub, ast.Mult, ast.FloorDiv, ast.Mod)
        begin, end = self.source.span(call)
        comments = re.findall(rb"#[^\r\n]*", self.source.data[begin:end])
        return {
            "statement": self.source.span(self.statement(call)),
            "text": (begin, end),
            "base": self.text(given["base"], ast.Add, ast.Sub),
            "shape": self.items(given["shape"], *arithmetic),
            "strides": self.items(given["strides"]),
            "offsets": self.items(given["offsets"], *arithmetic),
            "sizes": self.items(given["block_shape"], *arithmetic),
            "comments": [each.decode(self.source.encoding) for each in comments],
        }

    def add_use(self, pointer: ast.expr) -> None:
        parent = self.source.parents[pointer]
        if isinstance(parent, ast.Attribute) and parent.attr in ("dtype", "type"):
            element = self.source.parents[parent]
            is_last = not isinstance(self.source.parents[element], ast.Attribute)
            if getattr(element, "attr", "") == "element_ty" and is_last:
                end = self.source.span(parent)[1]
                self.types += [end - len("type")] * (parent.attr == "type")
                return
            raise refuse(pointer, "its own type is read")
        call = next(each for each in self.source.ancestors(pointer) if hasattr(each, "args"))
        if isinstance(call, ast.Call) and receiver_of(self.source, pointer):
            self.is_passed = True
            self._uses.append(call)
            return
        name, arguments = library_call(self.source, call)
        keywords = getattr(call, "keywords", [])
        first = [*arguments, *(each.value for each in keywords if each.arg in ("pointer", "base"))]
        if not isinstance(call, ast.Call) or first[:1] != [pointer]:
            raise refuse(pointer, "it is copied, returned, or passed out of its file")
        if name == "advance":
            self._add_advance(call, pointer)
        elif name in ("load", "store") and len(arguments) <= 1 + (name == "store"):
            self._add_access(call, pointer)
        else:
            raise refuse(pointer, "it goes to no load or store that names its options")

    def _add_advance(self, call: ast.Call, pointer: ast.expr) -> None:
        statement = self.statement(call)
        targets = [ast.unparse(each) for each in getattr(statement, "targets", [])]
        if targets != [ast.unparse(pointer)] or self.source.parents[call] is not statement:
            raise refuse(call, "it advances into another variable")
        steps = _arguments(self.source, call, ("base", "offsets"))["offsets"]
        arithmetic = (ast.Add, ast.Sub, ast.Mult, ast.FloorDiv, ast.Mod)
        span = self.source.span(statement)
        self.advances.append({"statement": span, "steps": self.items(steps, *arithmetic)})

    def _add_access(self, call: ast.Call, pointer: ast.expr) -> None:
        access: Json = {"pointer": self.source.span(pointer), "checked": [], "padding": ""}
        ends = [self.source.with_parentheses(each)[1] for each in call.args]
        ends += [self.source.span(each)[1] for each in call.keywords]
        for keyword in call.keywords:
            if keyword.arg not in ("boundary_check", "padding_option"):
                continue
            try:
                value = ast.literal_eval(keyword.value)
            except ValueError:
                # No dimension may be named twice.
                if len(getattr(keyword.value, "elts", ())) != self.rank:
                    raise refuse(call, f"{keyword.arg} is no literal") from None
                value = range(self.rank)
            begin, end = self.source.span(keyword)
            after = max((each for each in ends if each <= begin), default=begin)
            access[keyword.arg] = {"text": (begin, end), "with_comma": (after, end)}
            if keyword.arg == "padding_option":
                access["padding"] = value or ""
            else:
                access["checked"] = sorted([value] if type(value) is int else value or ())
        if not set(access["checked"]) <= set(range(self.rank)):
            raise refuse(call, "it checks a dimension that it does not have")
        statement = self.body.statement_of[call]
        self.accesses.append(access | {"statement": self.source.span(statement)})
        self._uses.append(call)

    def add_uses(self) -> None:
        name = self.holder.name
        for node in self.holder.reads(self.source):
            self.add_use(node)
            # Until the first block pointer takes it, the name may be a parameter's.
            seen = self.body.definitions(node) if isinstance(node, ast.Name) else []
            if self.body.function in seen and not self.parameter:
                raise refuse(node, f"{name} may be another kind of value")
        known = {tuple(each["statement"]) for each in self.makes + self.advances}
        for statement in self.body.writers[name]:
            if self.source.span(statement) not in known:
                raise refuse(statement, f"{name} is given another kind of value")

    def check_shapes(self, given: dict[ast.Call, dict[str, ast.expr]]) -> None:
        """For one whose accesses or calls spell the shape and the strides again."""
        parts = ("shape", "strides", "block_shape")
        does = "advances" if self.advances else "is passed on"
        # Only an access needs lines before its statement.
        readers = [
            self.statement(each)
            if library_call(self.source, each)[0]
            else self.body.statement_of[each]
            for each in self._uses
        ]
        if len({ast.dump(ast.Tuple([each[p] for p in parts])) for each in given.values()}) > 1:
            raise refuse([*given][-1], f"it {does}, and is made again with another shape")
        for call, arguments in given.items():
            for part in (arguments[each] for each in parts):
                made = self.body.statement_of[call]
                loads = any(library_call(self.source, n)[0] == "load" for n in ast.walk(part))
                if loads or not all(
                    self.body.is_intact(part, made, at) for at in readers if at.lineno > made.lineno
                ):
                    raise refuse(part, f"its shape or strides may change while it {does}")

    def is_carried(self, dimension: int) -> bool:
        if any(each["steps"][dimension] != "0" for each in self.advances):
            return True
        if not self.is_passed or self.parameter:
            return False
        # A call can repeat only what is the same wherever it stands.
        first, *others = {each["offsets"][dimension] for each in self.makes}
        return bool(others or self.body.writers[first]) or not re.fullmatch(r"\w+", first)

    def spell(self, part: str, dimension: int) -> str:
        """In this function's words, as it was made."""
        if self.parameter:
            return self.parameter.spell(part, dimension)
        return str(self.makes[0][part][dimension])

    def argument(self, part: str, dimension: int) -> str:
        """Empty if it is the variable that carries the offset."""
        is_carried = part == "offsets" and self.is_carried(dimension)
        return "" if is_carried else ast.unparse(ast.parse(self.spell(part, dimension)))

    def as_parameter(self) -> Json:
        """What stands for the call that made it. It asks for no more than the body needs."""
        assert self.parameter
        checked = {at for each in self.accesses for at in each["checked"]}
        used = set(range(self.rank) if self.accesses or not self.is_passed else ())
        moved = {*used, *filter(self.is_carried, range(self.rank))}
        needs = {"shape": checked, "strides": used, "offsets": moved, "sizes": used}
        start = self.parameter.start_of_body()
        return {"statement": (start, start), "base": self.holder.name} | {
            part: [self.spell(part, at) if at in wanted else "" for at in range(self.rank)]
            for part, wanted in needs.items()
        }

    def described(self) -> Json:
        names = {node.id for node in ast.walk(self.body.function) if isinstance(node, ast.Name)}
        return {
            "variable": self.holder.name,
            "stem": _stem_for(self.source, self.holder),
            "taken": sorted(names | {each.arg for each in parameters_of(self.body.function)}),
            "makes": self.makes,
            "advances": self.advances,
            "accesses": self.accesses,
            "types": self.types,
            "passed": self.is_passed,
            "additions": self.additions,
            "carried": [at for at in range(self.rank) if self.is_carried(at)],
        }


def _made(source: Source, holder: Holder) -> _Variable:
    given = {call: _arguments(source, call, _MAKE) for call in holder.makes(source)}
    first = next(iter(given))
    if any(set(each) != set(_MAKE) for each in given.values()):
        raise refuse(first, "it lacks an argument")
    written = [v for each in given.values() for v in each.values() if hasattr(v, "elts")]
    ranks = {len(getattr(each, "elts", ())) for each in written}
    if len(ranks) != 1:
        raise refuse(first, "its number of dimensions is not written out, or varies")
    variable = _Variable(source, holder, ranks.pop())
    variable.makes = [variable.describe_make(*each) for each in given.items()]
    variable.add_uses()
    if variable.advances or variable.is_passed:
        variable.check_shapes(given)
    return variable


def _received(source: Source, holder: Holder, known: dict[Holder, _Variable]) -> _Variable:
    """`known` has what each call gives it."""
    givers = {
        call: known[holder_of(source, caller, call, holder)]
        for caller, call in calls_of(source, holder.function)
    }
    ranks = {each.rank for each in givers.values()}
    if len(ranks) != 1:
        raise refuse(holder.function, f"the number of dimensions of {holder.name} varies")
    variable = _Variable(source, holder, ranks.pop())
    variable.parameter = Parameter(source, holder, _stem_for(source, holder), variable.rank, givers)
    variable.add_uses()
    return variable


def _describe(source: Source, group: list[Holder]) -> Json:
    variables: dict[Holder, _Variable] = {}
    for each in group:
        is_made = bool(each.makes(source))
        variables[each] = _made(source, each) if is_made else _received(source, each, variables)
    for variable in variables.values():
        if variable.parameter:
            variable.makes = [variable.as_parameter()]
    for variable in variables.values():
        if variable.parameter:
            variable.additions += variable.parameter.add_to_calls()
    first, *others = (each.described() for each in variables.values())
    return first | {"others": others}


def _stem_of(name: str) -> str:
    return re.sub(r"^p_(?=[^\W\d])|(?<=\w)(_block)?_(ptrs?|pointer)$", "", name)


def _stem_for(source: Source, holder: Holder) -> str:
    """No other block pointer of its function has it."""
    made = list(makes_in(source, holder.function))
    if not holder.name:
        return f"block{made.index(holder.key) + 1}"
    names = {each for each in made if isinstance(each, str)}
    if holder.name not in names:
        names |= {each.arg for each in parameters_of(holder.function)}
    stem = _stem_of(holder.name)
    return stem if Counter(map(_stem_of, names))[stem] == 1 else holder.name


def block_pointers_in(source: Source, function: ast.FunctionDef) -> list[Json]:
    found = []
    for key in makes_in(source, function):
        first = Holder(function, key)
        try:
            # Those that meet in a callee are one site, whichever kernel is built.
            group = group_of(source, first)
            first = group[0]
            about = _describe(source, group)
        except Obstacle as obstacle:
            about = {"variable": first.name} | obstacle.described()
        call = first.makes(source)[0]
        place = locals_of(first.function).statement_of[call] if first.name else call
        site = source.describe_place(place, first.function) | {"block_pointer": about}
        found += [site] * (site not in found)
    return found
