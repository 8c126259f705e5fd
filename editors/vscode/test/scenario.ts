// Tests that share one VS Code. ONLY is a regular expression for the names of those to run.
import { after, before, test } from "node:test";

import { CodeServer } from "./code-server";
import type { Workbench } from "./workbench";

const CHOSEN = new RegExp(process.env.ONLY ?? "");

let server: CodeServer;
before(async () => (server = await CodeServer.start()));
after(() => server.stop());

type Steps = (code: Workbench) => Promise<void>;

export function scenario(name: string, files: Record<string, string>, steps: Steps): void {
  tryTwice(name, () => server.inCleanWindow(files, steps));
}

/** In a VS Code of its own, whose workspace starts untrusted. */
export function scenarioWithTrust(name: string, files: Record<string, string>, steps: Steps): void {
  tryTwice(name, async () => {
    const own = await CodeServer.start({ asksForTrust: true });
    await own.inCleanWindow(files, steps).finally(() => own.stop());
  });
}

/** A busy machine can lose a key or a click, so a scenario has a second try, in a new window, unless ONCE is set. */
function tryTwice(name: string, attempt: () => Promise<void>): void {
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
