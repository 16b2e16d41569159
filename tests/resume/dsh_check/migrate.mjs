// Boots DeepSeek Harness's loader with a user's patch file, types commands, and prints their results as JSON.
// usage: node migrate.mjs PATCH_FILE LINE...
import { boot, loadOptionalPatches } from "@deepseek-ai/dsh-app-boot";
import { writeFileSync } from "node:fs";

const [patchFile, ...lines] = process.argv.slice(2);
const base = `${patchFile}.base.yml`;
const plugins = ["dsh-session", "dsh-commands"].map((id) => ({ id, name: import.meta.resolve(`@deepseek-ai/${id}`) }));
writeFileSync(base, JSON.stringify(plugins));

const context = await boot("check", base, loadOptionalPatches("check", patchFile));
const agent = { session: context.sessions.create(), ctx: context };
const results = [];
for (const line of lines) {
  results.push((await context.commands.execute(agent, line, [], new AbortController().signal))?.result ?? null);
}
console.log(JSON.stringify(results));
await context.fiber.dispose();
