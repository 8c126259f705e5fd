// Builds the server and the extension, and packs both into nir-lsp.vsix for this machine's platform.
// NIR_LSP names a server that is built already.
import { execFileSync } from "node:child_process";
import { copyFileSync, mkdirSync } from "node:fs";
import { resolve } from "node:path";
import process from "node:process";

import { createVSIX } from "@vscode/vsce";
import { build } from "esbuild";

const repository = resolve("../..");
const binary = process.platform === "win32" ? "nir-lsp.exe" : "nir-lsp";

function buildServer() {
  execFileSync("cargo", ["build", "--locked", "--release"], { cwd: repository, stdio: "inherit" });
  return resolve(repository, process.env.CARGO_TARGET_DIR ?? "target", "release", binary);
}

mkdirSync("server", { recursive: true });
copyFileSync(process.env.NIR_LSP ?? buildServer(), `server/${binary}`);
copyFileSync(resolve(repository, "LICENSE"), "LICENSE");

await build({
  entryPoints: ["src/extension.ts"],
  outfile: "dist/extension.js",
  bundle: true,
  minify: true,
  platform: "node",
  external: ["vscode"],
});
await createVSIX({
  packagePath: "nir-lsp.vsix",
  target: `${process.platform}-${process.arch}`,
  dependencies: false,
  allowMissingRepository: true,
});
