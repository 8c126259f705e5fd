// A real VS Code with the packed extension: code-server on loopback, in headless Chromium.
import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";

import { type Browser, type Locator, type Page, chromium } from "playwright-core";
import which from "which";

const SETTINGS = {
  "workbench.colorTheme": "Default Dark Modern",
  "workbench.startupEditor": "none",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "chat.disableAIFeatures": true,
  "editor.minimap.enabled": false,
  "editor.fontFamily": "DejaVu Sans Mono",
  "editor.fontSize": 13,
  "extensions.autoCheckUpdates": false,
  "files.autoSave": "off",
  "telemetry.telemetryLevel": "off",
};

const QUIET_BROWSER = [
  "--disable-gpu",
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
];

export class Workbench {
  private constructor(
    readonly page: Page,
    /** A copy of the examples, which is the open folder. */
    readonly folder: string,
    private readonly browser: Browser,
    private readonly server: ChildProcess,
  ) {}

  static async start(): Promise<Workbench> {
    const home = mkdtempSync(join(tmpdir(), "nir-lsp-"));
    const folder = join(home, "examples");
    cpSync("../../examples", folder, { recursive: true });
    mkdirSync(join(home, "data/User"), { recursive: true });
    writeFileSync(join(home, "data/User/settings.json"), JSON.stringify(SETTINGS));
    const places = [
      "--config",
      join(home, "config.yaml"),
      "--user-data-dir",
      join(home, "data"),
      "--extensions-dir",
      join(home, "extensions"),
    ];
    // With no gallery, it asks no marketplace about the extension.
    const env = { ...process.env, EXTENSIONS_GALLERY: "{}" };
    execFileSync("code-server", [...places, "--install-extension", "nir-lsp.vsix"], { env, stdio: "inherit" });

    const options = [
      "--bind-addr",
      "127.0.0.1:0",
      "--auth",
      "none",
      "--disable-telemetry",
      "--disable-update-check",
      "--disable-workspace-trust",
    ];
    const server = spawn("code-server", [...places, ...options], {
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

    const browser = await chromium.launch({ executablePath: await which("chromium"), args: QUIET_BROWSER });
    const page = await browser.newPage({ viewport: { width: 1500, height: 860 } });
    page.setDefaultTimeout(Number(process.env.PATIENCE_MS ?? 90_000));
    await page.route(
      (url) => url.hostname !== "127.0.0.1" && url.protocol.startsWith("http"),
      (route) => route.abort(),
    );
    await page.goto(`${address}/?folder=${folder}`);
    await page.getByRole("treeitem", { name: "sum.nir" }).waitFor();
    return new Workbench(page, folder, browser, server);
  }

  async stop(): Promise<void> {
    await this.browser.close();
    if (this.server.pid) {
      process.kill(-this.server.pid, "SIGKILL");
    }
    rmSync(join(this.folder, ".."), { recursive: true, force: true, maxRetries: 5 });
  }

  /** Types into the quick input that is open, and takes the entry with that text. */
  async pick(typed: string, entry = typed): Promise<void> {
    await this.page.locator(".quick-input-widget input[type=text]").fill(typed);
    await this.page.locator(".quick-input-list .monaco-list-row", { hasText: entry }).first().click();
  }

  async run(command: string): Promise<void> {
    await this.page.keyboard.press("F1");
    await this.pick(`>${command}`, command);
  }

  /** Opens a file as the only editor. */
  async open(name: string): Promise<void> {
    await this.run("View: Close All Editor Groups");
    await this.page.keyboard.press("F1");
    await this.pick(name);
    await this.page.locator(".tab.active", { hasText: name }).waitFor();
  }

  async goTo(line: number, column: number): Promise<void> {
    await this.page.keyboard.press("F1");
    await this.pick(`:${line}:${column}`, `line ${line}`);
  }

  /** The editor group at that place, from 0. */
  group(place: number): Locator {
    return this.page.locator(".editor-group-container").nth(place);
  }

  /** A line in view with that text, in which any run of spaces matches any other. */
  line(text: string, within = this.page.locator(".part.editor")): Locator {
    return within.locator(".view-line", { hasText: text }).first();
  }

  /** Saves a picture to the folder that SCREENSHOTS names, if it is set. */
  async photograph(name: string): Promise<void> {
    if (process.env.SCREENSHOTS) {
      await this.page.waitForTimeout(1500);
      await this.page.screenshot({ path: join(process.env.SCREENSHOTS, `${name}.png`) });
    }
  }
}
