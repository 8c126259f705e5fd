"""A stand-in for Mesa's rules: right, wrong and undecidable ones, made in each of the ways that Mesa makes them."""

import nir_algebraic

a, b = "a", "b"


def in_both_orders(opcode: str, neutral: int) -> list[tuple[object, ...]]:
    return [((opcode, a, neutral), a), tuple([tuple([opcode, neutral, a]), a])]


early = [
    (("ineg", ("ineg", a)), a),
    (("ushr", ("ishl", "a@32", 8), 8),
     ("iand", a, 0xFFFF)),
    (nir_algebraic.ignore_exact("fmin", "a(is_a_number)", float("inf")), a),
    (("shear_toy", a, 0), a),
]
early += in_both_orders("imul", 1)
for bits in 8, 16:
    early.append((("iand", f"a@{bits}", 0xFF), a, "options->has_toy"))

late = early[:1] + [(("iadd", "a@8", ("ineg", b)), ("isub", a, b))]
late.append((("fmul", "a@32", 0.0), 0.0))
late.append((("fsat!", a), a))
late.append((("ubitfield_extract", a, 0, 32), a))

print(nir_algebraic.AlgebraicPass("nir_opt_algebraic", early).render())
print(nir_algebraic.AlgebraicPass("nir_opt_algebraic_late", late).render())
