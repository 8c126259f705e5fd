// A real VS Code with the packed extension: code-server on loopback, in headless Chromium.
import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";

import { type Browser, chromium } from "playwright-core";
import which from "which";

import { Workbench } from "./workbench";

/** Only lines in view are in the page. With the settings below, all of sum.nir is, and it cannot scroll. */
const VIEWPORT = { width: 1560, height: 960 };

/** THEME names another colour theme, to look at the pictures in it. */
const SETTINGS = {
  "workbench.colorTheme": process.env.THEME ?? "Default Dark Modern",
  "workbench.startupEditor": "none",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.reduceMotion": "on",
  // A tooltip under the resting mouse would cover what is clicked next.
  "workbench.hover.delay": 3_600_000,
  "workbench.editor.restoreViewState": false,
  "chat.disableAIFeatures": true,
  "editor.minimap.enabled": false,
  "editor.fontFamily": "DejaVu Sans Mono",
  "editor.fontSize": 13,
  "editor.scrollBeyondLastLine": false,
  "editor.quickSuggestions": { other: "off" },
  "editor.suggestOnTriggerCharacters": false,
  "extensions.autoCheckUpdates": false,
  "files.autoSave": "off",
  "git.enabled": false,
  "security.workspace.trust.startupPrompt": "never",
  "telemetry.telemetryLevel": "off",
};

const QUIET_SERVER = ["--bind-addr=127.0.0.1:0", "--auth=none", "--disable-telemetry", "--disable-update-check"];

const QUIET_BROWSER = [
  "--disable-gpu",
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
];

export class CodeServer {
  private window?: Workbench;

  private constructor(
    private readonly home: string,
    private readonly address: string,
    private readonly browser: Browser,
    private readonly server: ChildProcess,
  ) {}

  static async start({ asksForTrust = false } = {}): Promise<CodeServer> {
    const home = mkdtempSync(join(tmpdir(), "nir-lsp-"));
    mkdirSync(join(home, "data/User"), { recursive: true });
    writeFileSync(join(home, "data/User/settings.json"), JSON.stringify(SETTINGS));
    const places = [
      `--config=${home}/config.yaml`,
      `--user-data-dir=${home}/data`,
      `--extensions-dir=${home}/extensions`,
    ];
    // With no gallery, it asks no marketplace about the extension.
    const env = { ...process.env, EXTENSIONS_GALLERY: "{}" };
    execFileSync("code-server", [...places, "--install-extension", "nir-lsp.vsix"], { env, stdio: "inherit" });

    const browser = await chromium.launch({ executablePath: await which("chromium"), args: QUIET_BROWSER });
    const trust = asksForTrust ? [] : ["--disable-workspace-trust"];
    const server = spawn("code-server", [...places, ...QUIET_SERVER, ...trust], {
      env,
      detached: true,
      stdio: ["ignore", "pipe", "inherit"],
    });
    const address = await new Promise<string>((resolve, reject) => {
      server.on("exit", reject);
      createInterface(server.stdout).on("line", (line) => {
        const [found] = /http:\/\/127\.0\.0\.1:\d+/.exec(line) ?? [];
        if (found) {
          resolve(found);
        }
      });
    });
    return new CodeServer(home, address, browser, server);
  }

  /**
   * Works on a copy of the examples with those files added, and no editor open.
   * A window is slow to load, so it is tidied and kept, unless the work fails in it.
   */
  async inCleanWindow(files: Record<string, string>, work: (code: Workbench) => Promise<void>): Promise<void> {
    const kept = this.window;
    const window = kept ?? (await this.newWindow());
    this.window = undefined;
    try {
      await (kept ? window.tidy() : window.load(this.address));
      for (const [name, text] of Object.entries(files)) {
        await window.write(name, text);
      }
      await work(window);
      this.window = window;
    } catch (error) {
      await window.photograph(`failed-${Date.now()}`).finally(() => window.page.close());
      throw error;
    }
  }

  private async newWindow(): Promise<Workbench> {
    const folder = join(mkdtempSync(join(this.home, "window-")), "examples");
    cpSync("../../examples", folder, { recursive: true });
    const page = await this.browser.newPage({ viewport: VIEWPORT, permissions: ["clipboard-read", "clipboard-write"] });
    await page.route(
      (url) => url.hostname !== "127.0.0.1" && url.protocol.startsWith("http"),
      (route) => route.abort(),
    );
    return new Workbench(page, folder);
  }

  async stop(): Promise<void> {
    if (this.server.pid) {
      process.kill(-this.server.pid, "SIGKILL");
    }
    await this.browser.close();
    rmSync(this.home, { recursive: true, force: true, maxRetries: 5 });
  }
}
