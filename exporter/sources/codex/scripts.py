"""Finds the calls that the JavaScript of an `exec` call makes, and which of them each `text()` prints.

The script is not run. Its syntax tree is followed as far as its own literals decide what happens. Whatever depends on
a tool's answer is `Unknown`, and a call that may not have been made is not listed.
"""

import json
import operator
import re
from collections import ChainMap
from collections.abc import Iterable
from functools import cache
from typing import Any

import tree_sitter_javascript
from msgspec import Struct
from msgspec.structs import replace
from tree_sitter import Language, Node, Parser

from exporter.sources.codex.script_values import (
    MOST_NODES,
    Function,
    Pattern,
    TooLongError,
    Unknown,
    concatenated,
    depending,
    is_known,
    member_of,
    replaced,
)

_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "v": "\v", "0": "\0", "\n": "", "\r\n": ""}
_CONSTANTS = {"true": True, "false": False, "null": None, "undefined": None}
_ARITHMETIC = {"+": operator.add, "-": operator.sub, "<": operator.lt, "<=": operator.le}
_BRANCHES = ("if_statement", "ternary_expression", "switch_statement", "while_statement")
_NEEDED = {"exec_command": "cmd", "write_stdin": "session_id"}


class Script(Struct):
    steps: list[tuple[str, dict[str, Any]]] = []
    """The name and the input of each call that it surely makes, unless it fails before."""
    has_other_calls: bool = False
    prints: list[Unknown] = []
    """What each item of its output tells of."""
    has_other_prints: bool = False


def read_script(source: str) -> Script:
    """Nothing is known of a script that has a syntax error, or that takes too long to follow."""
    root = Parser(_language()).parse(source.encode(errors="replace")).root_node
    reader = _Reader()
    try:
        if not root.has_error:
            reader.value(root, ChainMap())
            return reader.script
    except (TooLongError, RecursionError):
        pass
    return Script(has_other_calls=True, has_other_prints=True)


@cache
def _language() -> Language:
    return Language(tree_sitter_javascript.language())


class _Reader:
    def __init__(self) -> None:
        self.script = Script()
        self._is_sure = True
        """Whether the code in hand surely runs, and just once."""
        self._left = False
        """Whether a statement may have left the function in hand, or a loop in it."""
        self._nodes = 0

    def value(self, node: Node | None, scope: ChainMap[str, Any]) -> Any:
        if node is None:
            return Unknown()
        self._spend()
        part, children = node.child_by_field_name, _children(node)
        match node.type:
            case "string" | "template_string":
                return concatenated([self.value(child, scope) for child in children])
            case "string_fragment" | "property_identifier":
                return _source(node)
            case "regex":
                return Pattern(_source(node))
            case "escape_sequence":
                return _unescaped(_source(node)[1:])
            case "number" if _source(node).isdecimal() and len(_source(node)) < 20:
                return int(_source(node))
            case kind if kind in _CONSTANTS:
                return _CONSTANTS[kind]
            case "identifier" | "shorthand_property_identifier":
                return scope.get(_source(node), Unknown())
            case "await_expression" | "parenthesized_expression" | "template_substitution" | "expression_statement":
                return self.value(children[-1], scope)
            case "array" if all(child.type != "spread_element" for child in children):
                return [self.value(child, scope) for child in children]
            case "object":
                return self._object(children, scope)
            case "member_expression" | "subscript_expression":
                owner = self.value(part("object"), scope)
                return member_of(owner, self.value(part("property") or part("index"), scope))
            case "binary_expression":
                return self._binary(node, scope)
            case "call_expression":
                return self._call(node, scope)
            case "arrow_function" | "function_expression":
                return Function(node, scope)
            case "function_declaration":
                scope[_source(part("name"))] = Function(node, scope)
            case "variable_declarator":
                _bind(part("name"), self.value(part("value"), scope), scope)
            case "assignment_expression" | "augmented_assignment_expression" | "update_expression":
                self._assign(node, scope)
            case "program" | "statement_block":
                return self._block(children, scope.new_child())
            case "for_in_statement" | "for_statement":
                self._loop(node, scope.new_child())
            case "catch_clause":
                return self._perhaps(children, scope)
            case kind if kind in _BRANCHES:
                return depending([self.value(children[0], scope), self._perhaps(children[1:], scope)])
            case "return_statement" | "break_statement" | "continue_statement" | "throw_statement":
                returned = self.value(children[0], scope) if children else None
                self._left = True
                return returned
            case _:
                return depending([self.value(child, scope) for child in children])
        return None

    def _spend(self) -> None:
        self._nodes += 1
        if self._nodes > MOST_NODES:
            raise TooLongError

    def _block(self, statements: list[Node], scope: ChainMap[str, Any]) -> Any:
        """Gives the value that it returns. After a statement that may have left it, the rest may not run."""
        for index, statement in enumerate(statements):
            result = self.value(statement, scope)
            if statement.type == "return_statement":
                return result
            if self._left:
                return depending([result, self._perhaps(statements[index + 1 :], scope)])
        return None

    def _perhaps(self, nodes: Iterable[Node], scope: ChainMap[str, Any]) -> Unknown:
        was_sure, self._is_sure = self._is_sure, False
        result = depending([self.value(node, scope) for node in nodes])
        self._is_sure = was_sure
        return result

    def _object(self, members: list[Node], scope: ChainMap[str, Any]) -> dict[str, Any] | Unknown:
        found: dict[str, Any] = {}
        for member in members:
            if member.type == "pair":
                name = self.value(member.child_by_field_name("key"), scope)
                found[name if isinstance(name, str) else ""] = self.value(member.child_by_field_name("value"), scope)
            elif member.type == "spread_element":
                spread = self.value(_children(member)[0], scope)
                found |= spread if isinstance(spread, dict) else {"": depending([spread])}
            else:
                found[_source(member)] = self.value(member, scope)
        return depending(found.values()) if "" in found else found

    def _binary(self, node: Node, scope: ChainMap[str, Any]) -> Any:
        part = node.child_by_field_name
        left, sign = self.value(part("left"), scope), _source(part("operator"))
        if sign in ("&&", "||", "??"):
            either = depending([left, self._perhaps(_children(node)[1:], scope)])
            return Unknown(either.steps, either.labels, left.field if isinstance(left, Unknown) else "")
        right = self.value(part("right"), scope)
        if isinstance(left, int) and isinstance(right, int) and sign in _ARITHMETIC:
            return _ARITHMETIC[sign](left, right)
        return concatenated([left, right]) if sign == "+" else depending([left, right])

    def _assign(self, node: Node, scope: ChainMap[str, Any]) -> None:
        target, *rest = _children(node)
        name = re.split(r"[.\[]", _source(target))[0]
        holder = next((names for names in scope.maps if name in names), scope.maps[-1])
        old, new = holder.get(name), self.value(rest[0], scope) if rest else None
        sign = _source(node.child_by_field_name("operator")) or "="
        if not self._is_sure or target.type != "identifier":
            holder[name] = depending([old, new])
        elif sign == "++" and isinstance(old, int):
            holder[name] = old + 1
        elif sign == "+=" and isinstance(old, str):
            holder[name] = concatenated([old, new])
        else:
            holder[name] = new if sign == "=" else depending([old, new])

    def _loop(self, node: Node, scope: ChainMap[str, Any]) -> None:
        part = node.child_by_field_name
        body = _children(node)[-1:]
        if node.type == "for_statement":
            self.value(part("initializer"), scope)
            while (goes_on := self.value(part("condition"), scope)) is True and not self._left:
                self._block(body, scope)
                self.value(part("increment"), scope)
            if goes_on is not False:
                self._perhaps(filter(None, [part("increment"), *body]), scope)
        else:
            items = self.value(part("right"), scope)
            is_listed = isinstance(items, list) and _source(part("operator")) == "of"
            for item in list(items) if is_listed else [depending([items])]:
                _bind(part("left"), item, scope)
                if is_listed and not self._left:
                    self._block(body, scope)
                else:
                    self._perhaps(body, scope)

    def _call(self, node: Node, scope: ChainMap[str, Any]) -> Any:
        function, given = node.child_by_field_name("function"), node.child_by_field_name("arguments")
        name = _source(function)
        if given is None or function is None or given.type != "arguments":  # a tagged template
            text = _source(given)[1:-1]
            return text if name == "String.raw" and "${" not in text else depending([self.value(given, scope)])
        is_method = function.type == "member_expression"
        owner = self.value(function.child_by_field_name("object") if is_method else function, scope)
        arguments = [self.value(child, scope) for child in _children(given)]
        first = arguments[0] if arguments else {}
        if re.fullmatch(r"tools\.\w+", name):
            return self._step(name.removeprefix("tools."), first)
        if name == "text":
            return self._print(first)
        if name in ("Promise.all", "Promise.allSettled"):
            return first
        if name == "JSON.stringify" and isinstance(first, str):
            return concatenated([json.dumps(first, ensure_ascii=False)])
        if name == "JSON.stringify" and isinstance(first, dict):
            return _as_printed(first)
        if name.endswith(".forEach") and _source(given) == "(text)":
            self.script.has_other_prints |= not isinstance(owner, list)
            for item in owner if isinstance(owner, list) else [owner]:
                self._print(item)
            return None
        if isinstance(owner, Function) and not is_method:
            return self._apply(owner, arguments)
        self.script.has_other_calls |= name.startswith("tools[")
        self._left |= name == "exit"
        return self._method(owner, name.rpartition(".")[2], arguments)

    def _method(self, owner: Any, name: str, arguments: list[Any]) -> Any:
        match owner, name, arguments:
            case list(), "map" | "forEach", [Function() as function]:
                return [self._apply(function, [item, index]) for index, item in enumerate(list(owner))]
            case list(), "entries", []:
                return [[index, item] for index, item in enumerate(owner)]
            case list(), "join", [str(glue)]:
                return concatenated([piece for item in owner for piece in (glue, item)][1:])
            case (str(), "replaceAll", [str() | Pattern(), str()]) | (str(), "replace", [Pattern(), str()]):
                return replaced(owner, *arguments)
            case list(), "push", _ if self._is_sure:
                owner += arguments
                return None
        was_sure, self._is_sure = self._is_sure, False
        results = [self._apply(one, [depending([owner])]) for one in arguments if isinstance(one, Function)]
        self._is_sure = was_sure
        return depending([owner, *arguments, *results])

    def _apply(self, function: Function, arguments: list[Any]) -> Any:
        part, scope = function.node.child_by_field_name, function.scope.new_child()
        listed = part("parameters")
        for index, parameter in enumerate(_children(listed) if listed else [part("parameter")]):
            _bind(parameter, member_of(arguments, index), scope)
        had_left, self._left = self._left, False
        result = self.value(part("body"), scope)
        self._left = had_left
        return result

    def _step(self, name: str, given: Any) -> Unknown:
        fields = {"input": given} if isinstance(given, str) else given if isinstance(given, dict) else {"": given}
        known = {key: value for key, value in fields.items() if is_known(value)}
        if name == "write_stdin" and isinstance(session := fields.get("session_id"), Unknown) and session.steps:
            self.script.has_other_calls |= bool(fields.get("chars"))
            return Unknown(session.steps)  # it polls a command of its own
        if not self._is_sure or not (_NEEDED[name] in known if name in _NEEDED else known == fields):
            self.script.has_other_calls = True
            return Unknown(frozenset([-1]))
        self.script.steps.append((name, known))
        return Unknown(frozenset([len(self.script.steps) - 1]))

    def _print(self, value: Any) -> None:
        self.script.prints.append(_as_printed(value))
        self.script.has_other_prints |= not self._is_sure


def _as_printed(value: Any) -> Unknown:
    if isinstance(value, Unknown):
        return value
    fields = value.items() if isinstance(value, dict) else ()
    members = {key: inner if isinstance(inner, Unknown) else depending([inner]) for key, inner in fields}
    return replace(depending([value]), members=members)


def _children(node: Node) -> list[Node]:
    return [child for child in node.named_children if child.type != "comment"]


def _source(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def _unescaped(sequence: str) -> str:
    if sequence[0] in "ux" and len(sequence) > 1:
        return chr(min(int(sequence[1:].strip("{}"), 16), 0x10FFFF))
    return _ESCAPES.get(sequence, sequence)


def _bind(pattern: Node | None, value: Any, scope: ChainMap[str, Any]) -> None:
    if pattern is None:
        return
    if pattern.type == "array_pattern":
        for index, inner in enumerate(_children(pattern)):
            _bind(inner, member_of(value, index), scope)
    elif pattern.type == "object_pattern":
        for inner in _children(pattern):
            if inner.type == "rest_pattern":
                _bind(_children(inner)[0], depending([value]), scope)
                continue
            name = _source(inner.child_by_field_name("key") or inner)
            _bind(inner.child_by_field_name("value") or inner, member_of(value, name), scope)
    elif pattern.type == "assignment_pattern":
        _bind(pattern.child_by_field_name("left"), value, scope)
    else:
        scope[_source(pattern)] = value
