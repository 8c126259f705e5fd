"""A stand-in for Mesa's tables of intrinsics and indices, with just what the importer reads."""

from dataclasses import dataclass
from typing import Optional

ELIMINATE = "NIR_INTRINSIC_CAN_ELIMINATE"
REORDER = "NIR_INTRINSIC_CAN_REORDER"


@dataclass
class Index:
    c_data_type: str
    name: str


@dataclass
class Intrinsic:
    src_components: list[int]
    has_dest: bool
    dest_components: Optional[int]
    indices: list[Index]
    flags: list[str]
    bit_sizes: list[int]
    bit_size_src: int = -1


INTR_INDICES: list[Index] = []
INTR_OPCODES: dict[str, Intrinsic] = {}


def index(c_type: str, name: str) -> Index:
    INTR_INDICES.append(Index(c_type, name))
    return INTR_INDICES[-1]


def define(name: str, sources: list[int], result: Optional[int], *rest: object, bits: tuple[int, ...] = ()) -> None:
    assert name not in INTR_OPCODES
    indices, flags = [it for it in rest if isinstance(it, Index)], [it for it in rest if isinstance(it, str)]
    INTR_OPCODES[name] = Intrinsic(sources, result is not None, result, indices, flags, list(bits))


BASE = index("int", "base")
WRITE_MASK = index("unsigned", "write_mask")
ACCESS = index("enum gl_access_qualifier", "access")
ALIGNMENT = index("unsigned", "align_mul"), index("unsigned", "align_offset")

# Which of the toy's memory banks.
BANK = index("unsigned", "bank_toy")

define("load_local_invocation_index", [], 1, ELIMINATE, REORDER, bits=(32,))
define("load_ssbo", [-1, 1], 0, ACCESS, *ALIGNMENT, ELIMINATE)
define("store_ssbo", [0, -1, 1], None, WRITE_MASK, ACCESS, *ALIGNMENT)

# Reads the toy's palette. src[] = { entry }.
define("load_palette_toy", [1], 0, BASE, BANK, ELIMINATE, REORDER, bits=(16, 32))
define("load_counter_toy", [], 1, ELIMINATE)
define("bump_counter_toy", [1], 1, BANK)

# These differ from every release: in an index, in a source, and in their flags.
define("load_shared", [1], 0, BASE, *ALIGNMENT, BANK, ELIMINATE)
define("load_subgroup_id", [1], 1, ELIMINATE, REORDER)
define("load_num_subgroups", [], 1)
define("load_scratch", [1], 0, *ALIGNMENT, ELIMINATE, REORDER)
define("atomic_counter_inc", [1], 1, BASE, ELIMINATE)
