"""Every figure that CI measures: its label, the step that prints it, its pattern there, its method, and which way is better."""

from model import Better, Figure, Source, Table, Timing

NUMBER = r"(?P<number>\d+(?:\.\d+)?)"
TOTAL = r"(?P<total>\d+)"
SHARE = rf"{NUMBER}(?:/| of ){TOTAL}"
# Of the score's "not wrong 262/263, right 261", the right ones out of all.
RIGHT = rf"not wrong \d+/{TOTAL}, right {NUMBER}"
VERIFIED = rf"{TOTAL} programs: {NUMBER} with no difference"

RESULT = ["result"]
TARGETS = ["gfx1030", "gfx1100", "gfx1201", "g13"]
# What the corpus calls them.
GPUS = ["navi21", "navi31", "gfx1201", "asahi"]


def one(step: str, pattern: str) -> list[Source | None]:
    return [Source(step, pattern)]


def each(step: str, pattern: str, names: list[str]) -> list[Source | None]:
    """A source for the first targets, with each of `names` in place of GPU."""
    sources: list[Source | None] = [Source(step, pattern.replace("GPU", name)) for name in names]
    return sources + [None] * (len(TARGETS) - len(names))


def ends(amd: Source, agx: Source) -> list[Source | None]:
    """For the parts of the corpus that only gfx1030 and g13 have."""
    return [amd, None, None, agx]


def over_acos(kind: str, names: list[str] = TARGETS[:3]) -> list[Source | None]:
    return [Source("beside-drivers", rf"{target} {kind}: .*, {NUMBER} times") if target in names else None for target in TARGETS]


def beside_mlir(instructions: int, name: str, unit: str) -> list[Source | None]:
    line = rf"(?m)^ *{instructions} instructions +{name} .*"
    return [Timing("speed", rf"{line}nir-lsp +{NUMBER}", unit), Timing("speed", rf"{line}mlir +{NUMBER}", unit), Timing("speed", rf"{line} {NUMBER}x$", "×")]


def timed(step: str, pattern: str, unit: str) -> list[Source | None]:
    return [Timing(step, pattern, unit)]


READING = Table("## Reading\n\nThe dumps are single shaders of RADV, radeonsi, NVK, Turnip, Asahi and the GL front end.", RESULT, [
    Figure("Dumps that read with no error or warning", one("score", f"dumps read clean {SHARE}"), in_readme=True),
    Figure("Whole driver logs that read with no error or warning", one("meaning", f"logs read clean {SHARE}")),
    Figure("Mixed logs that are read rightly", one("score", f"; logs {SHARE}"),
           "Every shader is found, with errors just where Mesa's validation failed"),
    Figure("Pasted excerpts that read with no error", one("score", f"; pasted {SHARE}"), "Cut, elided, quoted, prefixed or fenced"),
    Figure("Verdicts equal to `nir_validate`'s", one("score", f"verdicts equal to nir_validate's {SHARE}"),
           "Shaders with one change each, which Mesa 23.3 judged with its dominance checks", in_readme=True),
    Figure("`con` and `div` marks that our analysis agrees with", one("equiv", f"{SHARE} marks agree"),
           "In the dumps' functions whose marks are not stale"),
])

PRINTING = Table("""\
## Printing

A pass copies each line that it leaves alone, so printing back that way proves little. These rows spell each instruction, block label and
brace of control flow anew from the IR, and compare with Mesa's text. The header, declarations, `impl` lines and lines that cannot be read are still copied.
The same step checks that each value in those prints back from its decoded form.""", RESULT, [
    Figure("Shaders that print afresh as Mesa did, but for spaces at the ends of lines", one("text", f"{SHARE} have the same lines"),
           "Every valid shader of the corpus in today's syntax. An old line still gives its comment, and the spelling of its constants. "
           "The others may differ only in spacing, closing parentheses, and a `load_const`'s spellings after the first", in_readme=True),
    Figure("Shaders that print afresh byte for byte", one("text", f"{SHARE} have the same bytes"),
           "The same shaders. Mesa 23.3 ends some lines with a space, and we do not"),
    Figure("Instructions that print as Mesa's with no help from their old line", one("text", f"{SHARE} instructions have the same words"),
           "Those of `dumps/` in today's syntax, word for word. So a constant's spelling must be inferred, and a comment is lost", in_readme=True),
    Figure("Shaders in the `ssa_5` syntax that print in today's", one("text", f"{NUMBER} shaders in the ssa_5 syntax"),
           "All must read back with no error or warning, and as many instructions"),
    Figure("Dumps that `fmt` lays out again", one("score", f"formatted {SHARE}"),
           "Every fifth, with its indentation stripped. Only white space may change"),
])

PASSES = Table("## Passes\n\nThese compare with Mesa 23.3.", RESULT, [
    Figure("Single passes that do what Mesa's did", one("score", f"single passes like Mesa's {SHARE}"),
           "Ours must remove or insert the opcodes that Mesa's did. It also fails if it leaves under 40% of Mesa's instructions, as `opt_dead_cf` can"),
    Figure("Instructions after `optimize`, over Mesa's", one("score", f"{NUMBER}x Mesa's instructions"),
           "Totals of `passes/optimize`. Part of the gain is that `fsub` stays, which Mesa's loop splits in two", Better.LOWER, in_readme=True),
    Figure("Random sequences of passes that keep a kernel's result", one("score", f"pass sequences keep the result {SHARE}")),
    Figure("Opcodes that fold as Mesa's do", one("score", f"opcodes folded like Mesa {SHARE}"),
           "Every sample, with floats within 2 units in the last place"),
    Figure("Samples of folding that match bit for bit", one("alu", f"{SHARE} samples are exact"),
           "All others must be [known differences](internals/opcodes.md#differences-from-mesa-233s-folding)"),
    Figure("Algebraic rules that `rule` judges rightly", one("rules", f"rules judged {SHARE}"), "Right and wrong rules, model-labelled"),
])

FAULTS = Table("""\
## Running, and finding faults

A planted fault is one change to a correct shader. Some change nothing that can be seen, so not all can be found.""", RESULT, [
    Figure("Interpreted kernels that give lavapipe's result", one("score", f"kernels equal to lavapipe {SHARE}"),
           "Each kernel in up to five forms, from before inlining to out of SSA", in_readme=True),
    Figure("Mesa's pairs that `equiv` finds equal", one("score", f"Mesa's pairs found equal {SHARE}"), "A shader before and after one pass"),
    Figure("Inverted stores that `equiv` finds", one("score", f"planted faults found {SHARE}"), "The last store of each kernel"),
    Figure("Random faults that `equiv` finds", one("equiv", f"{SHARE} planted faults are found"),
           "A wrong opcode, swapped operands, a lost store or an inverted branch, in each dump of Mesa 26.2"),
    Figure("Planted faults whose line is named as the first wrong value", one("hunt", f"first wrong value named {SHARE}"),
           "A wrong opcode in the second of Mesa's pair"),
    Figure("Logs of a correct RADV in which no pass is accused", one("hunt", f"logs with no false alarm {SHARE}"),
           "Every-pass logs of 26.0-devel", in_readme=True),
    Figure("Pairs that the search skips in those logs", [Source("hunt", f"{NUMBER}% of pairs skipped", "%")], better=Better.LOWER),
    Figure("Faults planted in a log that are blamed on their pass", one("hunt", f"planted faults blamed on their pass {SHARE}"),
           "A wrong opcode after `nir_opt_cse`", in_readme=True),
    Figure("Faults planted in a lowering that are blamed on it", one("hunt", f"faults in lowering passes {SHARE}"),
           "A wrong input location, or swapped halves in an export"),
    Figure("Shaders that are traced to their end", one("reduce", f"traced {SHARE}"), "Every fourth of RADV's for gfx1100"),
])

REDUCING = Table("## Reducing\n\nThe last two rows take generated shaders of about 8,000 instructions, in many shapes, down to the minimum.", RESULT, [
    Figure("Kernels that a test shrinks to at most 10 instructions", one("reduce", f"shrunk by a test {SHARE}"),
           "The test asks for a loop and an `imul`"),
    Figure("Pairs that shrink to at most 40 instructions in all", one("reduce", f"pairs shrunk {SHARE}"),
           "Mesa's pairs with a planted wrong opcode. They must still differ"),
    Figure("Tests to keep three instructions that are far apart", one("reduce", f"scattered: at most {NUMBER} tests"),
           "The most on any shape", Better.LOWER),
    Figure("Tests to keep one instruction between an input and a store", one("reduce", f"chain: at most {NUMBER} tests"),
           "The most on any shape", Better.LOWER),
])

COMPARING = Table("## Comparing runs, and register pressure\n\nThese take RADV's logs of `drivers/`, with ACO's statistics.", RESULT, [
    Figure("Comparisons in which `diff` gives the driver's totals of instructions", one("compare", f"runs compared {SHARE}"),
           "All logs for gfx1030 with those for gfx1100, and those with gfx1201's"),
    Figure("Peaks of `pressure` within 20% of ACO's VGPRs, or 4 registers", one("compare", f"pressure near ACO's {SHARE}"),
           "The fragment shaders for gfx1100, beside ACO's count before scheduling", in_readme=True),
])

DRIVERS = Table("""\
## The drivers' machine code

This is the code of ACO and Asahi in Mesa 26.2, in our emulators. A shader that is not verified is undecided, or has a
[known fault](reference/verify.md#known-faults-of-the-drivers).""", TARGETS, [
    Figure("The driver's compute, vertex and fragment shaders that `verify` confirms", each("driver", f"GPU code verified {RIGHT}", GPUS),
           "The logs of `drivers/`, and for AMD those of `features/` too", in_readme=True),
    Figure("Other and merged stages that it confirms", each("driver", f"GPU code verified .*?other stages {RIGHT}", GPUS[:3])),
    Figure("Planted faults that it finds", each("driver", f"GPU code verified .*?planted faults found {SHARE}", GPUS[:3]),
           "A wrong opcode in the NIR, or in the code"),
    Figure("Listings that are linked rightly", each("driver", f"GPU code verified .*?linked to the NIR {SHARE}", GPUS[:3]),
           "Every sample, export, buffer store, `v_rsq` and `v_cubema` has a fitting NIR line"),
    Figure("Missing waits that are noticed", each("amd", f"GPU: {SHARE} removed waits were noticed", TARGETS[:3]),
           "One random wait is taken out of each listing, and four random paths are followed"),
    Figure("Kernels whose bytes give lavapipe's result",
           ends(Source("amd", rf"ACO's bytes not wrong \d+/{TOTAL} \({NUMBER} right"),
                Source("agx", f"{SHARE} kernels are right")),
           "None may be wrong. Asahi's others stop at a constant that its listing leaves out"),
    Figure("Instructions that decode, and encode back to their bytes",
           [*each("amd", rf"GPU: {NUMBER} instructions, \d+ distinct", TARGETS[:3])[:3], Source("agx", f"{NUMBER} instructions encode back")],
           "All in the corpus must"),
])

DRIVERS_TOGETHER = Table("The feature kernels try 8- to 64-bit types, subgroups, spills, scratch memory and shapes of workgroup.", RESULT, [
    Figure("Feature kernels for which ACO's code gives lavapipe's result", one("amd", f"ACO's code gives the result in {SHARE}"),
           "`emulate` on the logs of all three generations. The others are known faults"),
])

OURS = Table("""\
## Our machine code

We compile the drivers' final NIR, and compare with their code for it. `llvm-mc` 19 must assemble each AMD listing to our bytes, except for gfx1201's
ray queries. Nothing here has run on a GPU.""", TARGETS, [
    Figure("Shaders of `codegen/` that compile",
           ends(Source("amd", f"driver shaders compiled {SHARE}"), Source("agx", f"driver shaders compiled {SHARE}"))),
    Figure("Our instructions, over the driver's",
           ends(Source("amd", f"{NUMBER}x ACO's instructions"), Source("agx", f"{NUMBER}x Asahi's instructions")),
           "Totals of those shaders", Better.LOWER, in_readme=True),
    Figure("Their vertex and fragment shaders for which `verify` confirms our code",
           ends(Source("amd", f"Our code for codegen: {VERIFIED}"), Source("agx", VERIFIED)), "None may differ"),
    Figure("Shaders of `drivers/` that compile", each("previews", f"GPU compiled {SHARE}", GPUS),
           "All but ray tracing's stages. LLVM must accept an AMD listing"),
    Figure("Previews within 15% of the driver's size, or 6 instructions", each("previews", rf"GPU compiled \S+ {SHARE} within", GPUS),
           "Those shaders, less the merged stages", in_readme=True),
    Figure("Compute, vertex and fragment shaders for which `verify` confirms our code",
           each("previews", f"GPU compiled .*?verified {RIGHT}", GPUS), "Those of `drivers/`. None may differ"),
    Figure("Programs of every stage for which it does", each("amd", f"Our code for drivers: {VERIFIED}", TARGETS[:1]), "Likewise"),
    Figure("Kernels in generic NIR that give lavapipe's result",
           ends(Source("amd", f"kernels right when emulated {SHARE}"), Source("agx", f"kernels right when emulated {SHARE}")), "`run --target`"),
    Figure("Kernels in the driver's NIR that do", ends(Source("amd", f"our bytes right {SHARE}"), Source("agx", f"our bytes right {SHARE}")),
           "Our bytes in `emulate`"),
    Figure("Feature kernels that do",
           [Source(step, f"{gpu} kernels {RIGHT}") for step, gpu in zip(["meaning", "previews", "previews", "meaning"], GPUS)],
           "`run --target` on the driver's log. It may refuse, but never be wrong"),
    Figure("Copies from pass logs that compile",
           [None, Source("previews", f"logs on gfx1100 {SHARE}"), None, Source("previews", f"logs on g13 {SHARE}")],
           "Every fifth compute, vertex or fragment copy. On g13, those without AMD's opcodes"),
    Figure("Dumps whose listing has a gap",
           [None, Source("partial", f"gfx1100: {NUMBER} listings"), None, Source("partial", f"g13: {NUMBER} listings")],
           "All of `dumps/` must give a listing with `--partial`, other vendors' too", Better.LOWER),
])

LIKENESS = Table("""\
A preview should move as the driver's code would, so these rows ask how alike the two are. For AMD they take the shaders of `drivers/` that have
a listing to themselves, and for g13 those of `codegen/`. The step prints the totals behind each ratio.""", TARGETS, [
    Figure("Previews within 10% of the driver's size", each("beside-drivers", f"GPU within 10%: {SHARE}", TARGETS)),
    Figure("Changes that move our size as they move ACO's", each("beside-drivers", f"GPU changes .* the same way: {SHARE}", TARGETS[:3]),
           "From a sample's shader to the same in another source language, where ACO's differs by three instructions or more"),
    Figure("Our registers, over the driver's", each("beside-drivers", f"GPU registers: .*, {NUMBER} times", TARGETS),
           "Allocated VGPRs, or half registers", Better.NEARER_ONE),
    Figure("Our instructions, over ACO's", over_acos("instructions"), better=Better.NEARER_ONE),
    Figure("Our waits on counters, over ACO's", over_acos("waits"), better=Better.NEARER_ONE),
    Figure("Our waits for hazards, over ACO's", over_acos("hazard waits", TARGETS[1:3]),
           "On gfx1030 we have none: ACO puts `s_waitcnt_depctr` at a barrier, where we wait on a counter", Better.NEARER_ONE),
    Figure("Our `s_delay_alu`, over ACO's", over_acos("s_delay_alu", TARGETS[1:3]), better=Better.NEARER_ONE),
    Figure("Our `s_clause`, over ACO's", over_acos("s_clause"), better=Better.NEARER_ONE),
    Figure("Our dual instructions, over ACO's", over_acos("dual", TARGETS[1:3]), better=Better.NEARER_ONE),
])

BESIDE_MLIR = Table("""\
## Speed

These are from a release build on two AMD EPYC cores. [Speed and limits](performance.md) says how each is measured.
The first table has one function, written in both IRs. Each cell is the median of five runs, or at the largest size from one.
Editing an operand is the best case: most other edits also cost the second table's time for reading again.""", ["nir-lsp", "mlir-lsp-server", "ratio"], [
    Figure(f"{label}, in {instructions:,} instructions", beside_mlir(instructions, name, unit), in_readme=(instructions, name) == (50_000, "edit"))
    for instructions in (2_000, 50_000, 500_000)
    for label, name, unit in [("From opening to diagnostics", "open", " ms"), ("From an edit of an operand to diagnostics", "edit", " ms"),
                              ("A hover", "hover", " ms"), ("Peak memory", "peak", " MB")]
])

# Some are the difference of two times, which can be negative on a busy machine.
STAGES = Table("From text to diagnostics, these are the nanoseconds for each instruction, at three sizes. Each is the least of 15 runs.", ["2,000", "50,000", "500,000"], [
    Figure(label, [Timing("speed", rf"(?m)^ *{size}(?: +-?\d+){{{column}}} +(?P<number>-?\d+)", unit) for size in (2_000, 50_000, 500_000)])
    for column, (label, unit) in enumerate([
        ("Finding the shader", " ns"), ("Parsing", " ns"), ("Reading to the IR", " ns"), ("Reading again after an edit", " ns"),
        ("Validating", " ns"), ("Finding warnings and hints", " ns"), ("The use lists' share of validating, which an edit skips", "%")])
])

COSTS = Table("The large logs here are one every-pass log of RADV, repeated. 200 MB of it has about 16,000 shaders.", RESULT, [
    Figure("The first hover in a 200 MB log", timed("speed", f"first hover, .* {NUMBER} s", " s"), "From the last byte sent"),
    Figure("Diagnostics of all its shaders", timed("speed", f"all diagnostics +{NUMBER} s", " s"), "Likewise"),
    Figure("An edit in its middle", timed("speed", f"an edit +{NUMBER} ms", " ms")),
    Figure("That edit, over the same in the shader alone", timed("speed", f"{NUMBER}x that in the shader alone", "×")),
    Figure("Peak memory, over the log's size", timed("speed", f"{NUMBER}x the file", "×")),
    Figure("An edit during four searches, over one with none", timed("speed", f"{NUMBER}x that with none", "×"), "In a 100 MB log"),
    Figure("Memory before closing that log", timed("speed", f"memory after closing .* from {NUMBER} MB", " MB")),
    Figure("Memory after closing it", timed("speed", f"memory after closing +{NUMBER} MB", " MB")),
    Figure("An 8 MB line, over an 8 MB log", timed("speed", f"{NUMBER}x an 8 MB log", "×"), "From opening to diagnostics, tokens and a hover"),
    Figure("An edit with a checkout's opcodes, over one without", timed("mesa", f"an edit in +10000 .* {NUMBER}x that", "×"),
           "In 10,000 instructions, with the stand-in tree"),
    Figure("`diff`'s CPU time, over that of `check` on both runs", timed("compare", f"{NUMBER} times check", "×"),
           "Runs of 10,000 shaders. CI fails above 2"),
    Figure("`diff`'s memory for those runs, over that for a tenth of them", timed("compare", f"MiB for all: {NUMBER} times", "×"), "CI fails above 1.5"),
    Figure("`verify`'s CPU time, over `equiv`'s", timed("verify", f"s, {NUMBER} times", "×"),
           "Totals of the programs for gfx1030 and gfx1100. `equiv` compares each with itself. CI fails above 5"),
    Figure("The same ratio for the median program", timed("verify", f"median {NUMBER}", "×")),
    Figure("The same ratio for the worst program", timed("verify", f"highest {NUMBER}", "×")),
    Figure("`verify`'s memory for 512 files, over that for 32", timed("verify", f"MiB for 512: {NUMBER} times", "×"), "CI fails above 1.5"),
])

TABLES = [READING, PRINTING, PASSES, FAULTS, REDUCING, COMPARING, DRIVERS, DRIVERS_TOGETHER, OURS, LIKENESS, BESIDE_MLIR, STAGES, COSTS]
