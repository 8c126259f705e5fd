// Tests that share one VS Code. ONLY is a regular expression for the names of those to run.
import { after, before, test } from "node:test";

import { CodeServer } from "./code-server";
import type { Workbench } from "./workbench";

const CHOSEN = new RegExp(process.env.ONLY ?? "");

let server: CodeServer;
before(async () => (server = await CodeServer.start()));
after(() => server.stop());

/** A busy machine can lose a key or a click, so a scenario has a second try, in a new window, unless ONCE is set. */
export function scenario(name: string, files: Record<string, string>, steps: (code: Workbench) => Promise<void>): void {
  const attempt = (): Promise<void> => server.inCleanWindow(files, steps);
  void test(name, { skip: !CHOSEN.test(name) }, (context) =>
    attempt().catch((error: unknown) => {
      if (process.env.ONCE) {
        throw error;
      }
      context.diagnostic(`The first try failed: ${String(error)}`);
      return attempt();
    }),
  );
}
