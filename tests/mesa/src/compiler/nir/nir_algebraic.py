"""A stand-in for the module that turns Mesa's rules into C."""

from types import SimpleNamespace

import mako.template


def ignore_exact(opcode: str, *sources: object) -> SimpleNamespace:
    return SimpleNamespace(opcode=opcode, sources=sources, ignore_exact=True)


class AlgebraicPass:
    def __init__(self, name: str, rules: list[tuple[object, ...]]) -> None:
        self.name, self.rules = name, rules

    def render(self) -> str:
        return mako.template.Template("/* ${name}: ${rules} rules */").render(name=self.name, rules=len(self.rules))
