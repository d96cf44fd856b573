"""Matches the block pointers of a Triton function. matchers/BlockPointer.h names the fields."""

import ast
import re
from collections import Counter, defaultdict

from fpin_locals import Locals
from fpin_operands import Json, Obstacle, library_call
from fpin_source import Source

_MAKE = ("base", "shape", "strides", "offsets", "block_shape", "order")
_SIMPLE = (ast.Assign, ast.AugAssign, ast.AnnAssign, ast.Expr, ast.Return)


def _refuse(node: ast.expr | ast.stmt, what: str) -> Obstacle:
    return Obstacle("no-exact-spelling", f"at line {node.lineno}, {what}")


def _arguments(source: Source, call: ast.Call, names: tuple[str, ...]) -> dict[str, ast.expr]:
    positional = library_call(source, call)[1]
    if any(isinstance(each, ast.Starred) for each in positional) or not all(
        each.arg for each in call.keywords
    ):
        raise _refuse(call, "its arguments are unpacked")
    return dict(zip(names, positional, strict=False)) | {
        each.arg or "": each.value for each in call.keywords
    }


class _Variable:
    """All that one function does with the block pointers of one name."""

    def __init__(self, source: Source, body: Locals, makes: list[ast.Call]) -> None:
        self.source = source
        self.body = body
        self.calls = makes
        self.given = [_arguments(source, call, _MAKE) for call in makes]
        if any(set(each) != set(_MAKE) for each in self.given):
            raise _refuse(makes[0], "it lacks an argument")
        written = [v for each in self.given for v in each.values() if hasattr(v, "elts")]
        ranks = {len(getattr(each, "elts", ())) for each in written}
        if len(ranks) != 1:
            raise _refuse(makes[0], "its number of dimensions is not written out, or varies")
        self.rank = ranks.pop()
        self.advances: list[Json] = []
        self.accesses: list[Json] = []
        self.types: list[int] = []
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
            raise _refuse(node, f"`{ast.unparse(node)}` may be a number or a tuple")
        return [f"{self.text(node)}[{at}]" for at in range(self.rank)]

    def statement(self, node: ast.expr) -> ast.stmt:
        statement = self.body.statement_of[node]
        if not isinstance(statement, _SIMPLE) or not self.source.has_own_lines(statement):
            raise _refuse(node, "it is not in a simple statement on lines of its own")
        if any(isinstance(each, ast.IfExp | ast.BoolOp) for each in self.source.ancestors(node)):
            raise _refuse(node, "it stands in a conditional expression")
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
            raise _refuse(pointer, "its own type is read")
        call = next(each for each in self.source.ancestors(pointer) if hasattr(each, "args"))
        name, arguments = library_call(self.source, call)
        keywords = getattr(call, "keywords", [])
        first = [*arguments, *(each.value for each in keywords if each.arg in ("pointer", "base"))]
        if not isinstance(call, ast.Call) or first[:1] != [pointer]:
            raise _refuse(pointer, "it is passed on, copied or returned")
        if name == "advance":
            self._add_advance(call, pointer)
        elif name in ("load", "store") and len(arguments) <= 1 + (name == "store"):
            self._add_access(call, pointer)
        else:
            raise _refuse(pointer, "it goes to no load or store that names its options")

    def _add_advance(self, call: ast.Call, pointer: ast.expr) -> None:
        statement = self.statement(call)
        targets = [ast.unparse(each) for each in getattr(statement, "targets", [])]
        if targets != [ast.unparse(pointer)] or self.source.parents[call] is not statement:
            raise _refuse(call, "it advances into another variable")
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
                    raise _refuse(call, f"{keyword.arg} is no literal") from None
                value = range(self.rank)
            begin, end = self.source.span(keyword)
            after = max((each for each in ends if each <= begin), default=begin)
            access[keyword.arg] = {"text": (begin, end), "with_comma": (after, end)}
            if keyword.arg == "padding_option":
                access["padding"] = value or ""
            else:
                access["checked"] = sorted([value] if type(value) is int else value or ())
        if not set(access["checked"]) <= set(range(self.rank)):
            raise _refuse(call, "it checks a dimension that it does not have")
        statement = self.body.statement_of[call]
        self.accesses.append(access | {"statement": self.source.span(statement)})
        self._uses.append(call)

    def check_advances(self) -> None:
        """An access then spells the shape and the strides again."""
        parts = ("shape", "strides", "block_shape")
        readers = [self.statement(each) for each in self._uses]
        if len({ast.dump(ast.Tuple([each[p] for p in parts])) for each in self.given}) > 1:
            raise _refuse(self.calls[-1], "it advances, and is made again with another shape")
        for call, given in zip(self.calls, self.given, strict=True):
            for part in (given[each] for each in parts):
                made = self.body.statement_of[call]
                loads = any(library_call(self.source, n)[0] == "load" for n in ast.walk(part))
                if loads or not all(
                    self.body.is_intact(part, made, at) for at in readers if at.lineno > made.lineno
                ):
                    raise _refuse(part, "its shape or strides may change while it advances")


def _describe(source: Source, body: Locals, name: str, makes: list[ast.Call]) -> Json:
    variable = _Variable(source, body, makes)
    made = [variable.describe_make(*each) for each in zip(makes, variable.given, strict=True)]
    if not name:
        variable.add_use(makes[0])
    for node in body.statement_of if name else ():
        if isinstance(node, ast.Name) and node.id == name and isinstance(node.ctx, ast.Load):
            # Until the first block pointer takes it, the name may be a parameter's.
            is_block = [not isinstance(each, ast.FunctionDef) for each in body.definitions(node)]
            if any(is_block):
                variable.add_use(node)
            if any(is_block) and not all(is_block):
                raise _refuse(node, f"{name} may be another kind of value")
    known = {tuple(each["statement"]) for each in made + variable.advances}
    for statement in body.writers[name]:
        if source.span(statement) not in known:
            raise _refuse(statement, f"{name} is given another kind of value")
    if variable.advances:
        variable.check_advances()
    uses = {"advances": variable.advances, "accesses": variable.accesses, "types": variable.types}
    return {"makes": made, **uses}


def _stem_of(name: str) -> str:
    return re.sub(r"^p_(?=[^\W\d])|(?<=\w)(_block)?_(ptrs?|pointer)$", "", name)


def block_pointers_in(source: Source, function: ast.FunctionDef) -> list[Json]:
    body = Locals(function)
    # One that is made where it is used has no name.
    makes: dict[str | ast.Call, list[ast.Call]] = defaultdict(list)
    for node in body.statement_of:
        if isinstance(node, ast.Call) and library_call(source, node)[0] == "make_block_ptr":
            match source.parents[node]:
                case ast.Assign([ast.Name(name)]):
                    makes[name].append(node)
                case _:
                    makes[node].append(node)
    stems = Counter(_stem_of(each) for each in makes if isinstance(each, str))
    taken = {node.id for node in ast.walk(function) if isinstance(node, ast.Name)}
    found = []
    for number, (key, calls) in enumerate(makes.items(), 1):
        name = key if isinstance(key, str) else ""
        stem = (_stem_of(name) if stems[_stem_of(name)] == 1 else name) or f"block{number}"
        about: Json = {"variable": name, "stem": stem, "taken": sorted(taken)}
        try:
            about |= _describe(source, body, name, calls)
        except Obstacle as obstacle:
            about |= obstacle.described()
        place = body.statement_of[calls[0]] if name else calls[0]
        found.append(source.describe_place(place, function) | {"block_pointer": about})
    return found
