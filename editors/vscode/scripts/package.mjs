// Builds the server and the extension, and packs both into nir-lsp.vsix for this machine's platform.
import { execFileSync } from "node:child_process";
import { copyFileSync, mkdirSync } from "node:fs";
import { resolve } from "node:path";
import process from "node:process";

import { createVSIX } from "@vscode/vsce";
import { build } from "esbuild";

const repository = resolve("../..");
const binary = process.platform === "win32" ? "nir-lsp.exe" : "nir-lsp";

execFileSync("cargo", ["build", "--locked", "--release"], { cwd: repository, stdio: "inherit" });
mkdirSync("server", { recursive: true });
copyFileSync(resolve(repository, process.env.CARGO_TARGET_DIR ?? "target", "release", binary), `server/${binary}`);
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
