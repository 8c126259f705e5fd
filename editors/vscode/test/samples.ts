// Shaders and logs for the scenarios.
import { readFileSync } from "node:fs";

export const SUM = readFileSync("../../examples/sum.nir", "utf8");
export const EXAMPLE_LOG = readFileSync("../../examples/passes.log", "utf8");
export const DRIVER_LOG = readFileSync("../../examples/driver.log", "utf8");
export const LIGHTING_LOG = readFileSync("../../examples/lighting.log", "utf8");

/** The log, with all but its first shader beyond the 50 MB that VS Code gives an extension. */
export function huge(log: string): string {
  return log.replace("\n}\n", `$&${`${"other output ".repeat(10)}\n`.repeat(420_000)}`);
}

/** The line and column, from 1, of the first `needle`. */
export function placeOf(needle: string, text = SUM): [number, number] {
  const lines = text.split("\n");
  const index = lines.findIndex((line) => line.includes(needle));
  return [index + 1, (lines[index]?.indexOf(needle) ?? 0) + 1];
}

/** A kernel that stores the end of a chain of that many instructions, of which every other is `opcode`. */
export function chain(length: number, opcode = "imul"): string {
  const steps = Array.from(
    { length },
    (_, step) => `    32 %${step + 3} = ${step % 2 ? opcode : "iadd"} %${step + 2}, %2\n`,
  );
  return `shader: MESA_SHADER_COMPUTE
source_sha1: {0x00000007, 0x00000000, 0x00000000, 0x00000000, 0x00000000}
workgroup_size: 64, 1, 1
decl_function main () (entrypoint)

impl main {
    block b0:
    32 %0 = load_const (0x00000000)
    32x3 %1 = @load_local_invocation_id
    32 %2 = mov %1.x
${steps.join("")}    @store_ssbo (%${length + 2}, %0, %2) (wrmask=x, access=none, align_mul=4, align_offset=0)
    block b1:
}
`;
}

/** A log in which each pass leaves a chain of that length. */
export function logOf(passes: Record<string, number>): string {
  return Object.entries(passes)
    .map(([pass, length]) => `${pass}\n${chain(length)}\n`)
    .join("");
}
