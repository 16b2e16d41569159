// DeepSeek Harness plugin: /migrate brings other agents' conversations in, through convexport.
import { execFile } from "node:child_process";

export const name = "convexport-migrate";
export const inject = ["commands"];

const HINT = "list|run [--source KEY] [--limit N]";
const CALL = /^(list|run)((?: --source[ =]\w[\w-]*| --limit[ =]\d+)*)$/;

export function apply(ctx, { program, archive }) {
  function handler({ rawInput, signal }) {
    const [verb, ...options] = rawInput.trim().split(/\s+/);
    if (!CALL.test([verb, ...options].join(" "))) return { kind: "error", text: `Usage: /migrate ${HINT}` };
    const words = ["export", "dsh", "--install", "--out", archive, ...options, ...(verb === "list" ? ["--dry-run"] : [])];
    return new Promise((resolve) => {
      execFile(program[0], [...program.slice(1), ...words], { signal, maxBuffer: Infinity }, (error, out, err) => {
        resolve({ kind: error ? "error" : "success", text: (err + out).trim() || error?.message });
      });
    });
  }
  const description = "Bring in conversations from other agents";
  ctx.effect(() => ctx.commands.register({ name: "migrate", description, input: { hint: HINT }, handler }));
}
