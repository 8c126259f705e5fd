"""A stand-in for Mesa's table of ALU opcodes, with just what the importer reads."""

from dataclasses import dataclass


@dataclass
class Opcode:
    output_type: str
    output_size: int
    input_types: list[str]
    input_sizes: list[int]
    algebraic_properties: str
    description: str


opcodes: dict[str, Opcode] = {}


def per_component(name: str, output: str, inputs: list[str], properties: str = "", description: str = "") -> None:
    assert name not in opcodes
    opcodes[name] = Opcode(output, 0, inputs, [0] * len(inputs), properties, description)


per_component("mov", "uint", ["uint"])
per_component("ineg", "int", ["int"])
for arithmetic in "iadd", "imul":
    per_component(arithmetic, "int", ["int", "int"], "2src_commutative associative ")

# No release has these.
per_component("blend_toy", "uint32", ["uint32", "uint32"], "2src_commutative ", "Blends [two](colours).")
per_component("shear_toy", "uint", ["uint", "uint"])
opcodes["fold3_toy"] = Opcode("uint32", 1, ["uint32"], [3], "", "")

# Every release gives it one source.
per_component("bitfield_reverse", "uint32", ["uint32", "uint32"])

# The newest release allows any size.
per_component("ubitfield_extract", "uint32", ["uint32", "int32", "int32"])
