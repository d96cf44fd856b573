"""Matches the sums of Triton functions, those inside Triton's own library calls too."""

import ast
from dataclasses import dataclass
from itertools import pairwise

from fpin_ancestry import TypeSources
from fpin_callees import callee_of
from fpin_flows import FlowFinder, Way
from fpin_guards import is_settled, spell_test
from fpin_locals import Locals
from fpin_operands import Json, Obstacle, is_accumulator, library_call
from fpin_roles import Roles
from fpin_source import Source

_CALLS = ("sum", "cumsum", "softmax")
_PROMOTING_CALLS = ("maximum", "minimum", "clamp", "cumprod")
PINNED_CALLS = ("sum_of_products", "softmax_of_products")
# These always compute all their operands.
_EAGER = (ast.BinOp, ast.UnaryOp, ast.Attribute, ast.Subscript, ast.Tuple, ast.keyword, ast.Compare)
# The letters of two names that still make one good name.
_MAX_STEMS = 18


@dataclass(eq=False)
class Site:
    source: Source
    function: ast.FunctionDef
    node: ast.expr | ast.AugAssign
    # "operator", "negation", "library", "promotion", or one of _CALLS or PINNED_CALLS.
    form: str
    # By side. A negation has only a right one, and a call has its first argument there.
    operands: dict[int, ast.expr]

    def may_fuse(self) -> bool:
        """The others matter only to an upgrade of Triton."""
        return self.form not in ("promotion", *PINNED_CALLS)


def sites_of(source: Source, function: ast.FunctionDef) -> list[Site]:
    sites = []
    for node in (node for statement in function.body for node in ast.walk(statement)):
        name, arguments = library_call(source, node)
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add | ast.Sub):
            sites.append(Site(source, function, node, "operator", {0: node.left, 1: node.right}))
        elif isinstance(node, ast.AugAssign) and isinstance(node.op, ast.Add | ast.Sub):
            sites.append(Site(source, function, node, "operator", {0: node.target, 1: node.value}))
        elif isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
            # Before Triton 3.8 this is a subtraction from zero. Fusing that moves only the sign
            # of a zero, which an exponential ignores.
            if library_call(source, source.parents[node])[0] not in ("exp", "exp2"):
                sites.append(Site(source, function, node, "negation", {1: node.operand}))
        elif isinstance(node, ast.Call) and (helper := _helper_called(node)) in PINNED_CALLS:
            sites.append(Site(source, function, node, helper, {1: node.func}))
        elif isinstance(node, ast.Call) and arguments:
            if name in _CALLS:
                sites.append(Site(source, function, node, name, {1: arguments[0]}))
            elif name in _PROMOTING_CALLS:
                operands = dict(zip((1, 0), arguments, strict=False))
                sites.append(Site(source, function, node, "promotion", operands))
            elif "libdevice" in source.resolve(node.func) and len(arguments) == 1:
                sites.append(Site(source, function, node, "library", {1: arguments[0]}))
    return sites


def _helper_called(call: ast.Call) -> str:
    name = ast.unparse(call.func)
    # local_sum_of_products gives the bits of sum_of_products, and takes the same arguments.
    own = name[len("fpin.") :].removeprefix("local_")
    return own if name.startswith(("fpin.", "fpin_")) else ""


def candidates_in(source: Source) -> list[Json]:
    """The sums of a file, but for those that look like arithmetic on indices."""
    found = []
    for function in source.functions:
        known = TypeSources(source, Locals(function), {})
        roles = Roles(source, function, lambda _: None)
        found += [
            describe(site, known)
            for site in sites_of(source, function)
            if site.may_fuse()
            and site.form != "library"
            and not any(map(roles.is_index, site.operands.values()))
        ]
    return found


def _stem_of(source: Source, node: ast.expr) -> str:
    """The variable that it is, but for its type, axes and sign; empty if it is none."""
    match node, library_call(source, node):
        case ast.Name(name), _:
            return name
        case (ast.Subscript(inner) | ast.UnaryOp(_, inner), _) | (_, ("to" | "cast", [inner, *_])):
            return _stem_of(source, inner)
    return ""


def _name_for(site: Site) -> str:
    """For a variable that holds the sum."""
    stems = [_stem_of(site.source, site.operands[side]) for side in sorted(site.operands)]
    subtracts = isinstance(getattr(site.node, "op", None), ast.Sub)
    if len(stems) == 2 and all(stems) and len("".join(stems)) <= _MAX_STEMS:
        return f"{stems[0]}_{'minus' if subtracts else 'plus'}_{stems[1].lstrip('_')}"
    stem = next(filter(None, stems), "")
    role = (
        "negated"
        if site.form == "negation"
        else "diff"
        if subtracts
        else site.form.replace("operator", "sum")
    )
    return f"{stem}_{role}" if stem else "difference" if subtracts else "total"


def _may_write(source: Source, node: ast.AST) -> bool:
    name = library_call(source, node)[0]
    return isinstance(node, ast.Call) and (not name or name.startswith(("store", "atomic_")))


def _keeps_order(source: Source, moved: set[ast.AST], passed: set[ast.AST]) -> bool:
    """Whether no call among the one could see what a call among the other does."""
    return not any(
        any(_may_write(source, each) for each in one)
        and any(isinstance(each, ast.Call) for each in other)
        for one, other in ((moved, passed), (passed, moved))
    )


def _place_of(site: Site, body: Locals, statement: ast.stmt) -> Json | None:
    """None unless the sum could as well run just before its statement."""
    source = site.source
    is_simple = isinstance(statement, ast.Assign | ast.AugAssign | ast.Expr | ast.Return)
    if not is_simple or not source.has_own_lines(statement):
        return None
    upward = [site.node, *source.ancestors(site.node)]
    around = upward[: upward.index(statement)]
    guards: list[str] = []
    for child, parent in pairwise(around):
        match parent:
            case ast.IfExp(test, chosen) if child is not test and is_settled(test, body):
                guards.insert(0, spell_test(test, holds=child is chosen))
            # A callee that returns factors is called ahead of the statement too.
            case ast.Call() if not callee_of(source, parent):
                pass
            case _ if not isinstance(parent, _EAGER):
                return None
    moved = set(ast.walk(site.node))
    if not _keeps_order(source, moved, set(ast.walk(statement)) - moved - set(around)):
        return None
    end = source.span(statement)[1]
    place: Json = {"statement_end": end, "name": _name_for(site), "guard": " and ".join(guards)}
    if isinstance(statement, ast.Assign | ast.AugAssign) and not guards:
        place["assigned"] = source.with_parentheses(statement.value)
    return place


def describe(site: Site, known: TypeSources) -> Json:
    source, node, body, types = site.source, site.node, known.body, known.types
    finder = FlowFinder(source, body, types)
    text = source.span(node)
    offset = text[0]
    if site.form == "operator":
        offset = source.after_filler(source.with_parentheses(site.operands[0])[1])
    statement = node if isinstance(node, ast.stmt) else body.statement_of[node]
    operands = []
    for side, operand in site.operands.items():
        described = finder.operand(operand) | {"side": side}
        described["accumulator"] = site.form == "operator" and is_accumulator(source, body, operand)
        try:
            origin = finder.follow(operand, Way(statement))
            described["origin"] = origin | {"sum": _place_of(site, body, statement)}
            described["keeps_type"] = bool(types) and known.keeps_type(
                operand, site.operands.get(1 - side), origin
            )
        except Obstacle as obstacle:
            described |= obstacle.described()
        operands.append(described)
    rest: list[ast.expr | ast.keyword] = []
    if isinstance(node, ast.Call):
        keywords = [each for each in node.keywords if each.value is not site.operands[1]]
        rest = [*library_call(source, node)[1][1:], *keywords]
    return {
        "file": source.path,
        "position": source.position(offset),
        "offset": offset,
        "form": site.form,
        "text": text,
        "parenthesised": text if isinstance(node, ast.stmt) else source.with_parentheses(node),
        "subtracts": isinstance(getattr(node, "op", None), ast.Sub | ast.USub),
        "compound": isinstance(node, ast.AugAssign),
        "types": sorted(types.get(text, ())),
        "operands": operands,
        "callee": ast.unparse(node.func) if isinstance(node, ast.Call) else "",
        "arguments": [ast.unparse(each) for each in rest],
        "function": site.function.name,
        "language": source.language_alias(site.function),
        "statement_at": source.span(statement)[0] if source.has_own_lines(statement) else 0,
        "import_at": source.place_for_import(),
    }
