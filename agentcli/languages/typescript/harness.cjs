// Compiles and runs an answer with its call, and reports whose fault an error is.
// `languages/common/trials.py` reads the report.
const { spawnSync } = require("child_process");
const { writeFileSync } = require("fs");
const { inspect } = require("util");

const { compiler, file, lastLine, imported, hasExample } = JSON.parse(process.argv[1]);
const destination = require("path").join(require("os").tmpdir(), "report.json");
const NEEDS = [
  [/Cannot find (?:package|module) '(?![^'.][^']*\/node_modules)/, "a module that is not here"],
  [/ECONNREFUSED|ENOTFOUND|EAI_AGAIN|ENETUNREACH|fetch failed/, "the network"],
  [/\b(?:window|document|navigator|localStorage|Deno|Bun) is not defined/, "another runtime"],
  [/credential|api[ _]?key|environment variable/i, "a key or settings"],
];
const IDLE_MILLISECONDS = 3000;
const report = { steps: [{ is_own: true }], lacks: "" };
const step = () => report.steps.at(-1);

function crashOf(error) {
  const text = String(error).replace(/\s+/g, " ").slice(0, 5000);
  const frames = String(error?.stack).matchAll(/agentcli-answer\.[cm]ts:(\d+)/g);
  const lines = [...frames].map((frame) => Number(frame[1]));
  const own = lines.filter((line) => 1 < line && line <= lastLine);
  const path = error?.code === "ENOENT" ? String(error.path) : "";
  const [, owner] = text.match(/^TypeError: (.*) is not a (?:function|constructor)/) ?? [];
  const top = String(error?.stack).match(/^ +at .*/m)?.[0] ?? "";
  const root = owner?.replace(/^\(0 ?, \w+\./, "").split(/[^\w$]/)[0];
  const isMisused = owner ? imported.includes(root) : /without 'new'/.test(text);
  return {
    error: text,
    lacks: path ? `the file ${path}` : NEEDS.find(([sign]) => sign.test(text))?.[1] ?? "",
    file: path,
    undefined: text.match(/^ReferenceError: (\S+) is not defined/)?.[1] ?? "",
    // An error that comes later, or is no `Error`, has no place.
    line: own[0] ?? (lines.length ? 0 : 1),
    outer_line: own.at(-1) ?? 0,
    is_certain: isMisused && top.includes("agentcli-answer"),
  };
}

globalThis.__caught = (error) => (step().crash ??= { ...crashOf(error), is_caught: true });
globalThis.__step = (called, text, isOwn = false) => {
  report.steps.push({ is_own: isOwn, called });
  if (text) console.log(`>>> ${text.replaceAll("\n", "\n... ")}`);
};
globalThis.__end = () => setTimeout(() => process.exit(0), IDLE_MILLISECONDS / 10).unref();
globalThis.__show = async (evaluate) => {
  try {
    const value = await evaluate();
    const items = value?.[Symbol.toStringTag] === "Generator" ? firstOf(value) : value;
    const isOpaque = typeof items?.toJSON === "function" && !(items instanceof Date);
    if (items !== undefined || step().called)
      console.log(isOpaque ? String(items) : inspect(items, { depth: 4, breakLength: 200 }));
  } catch (error) {
    console.log((step().crash = crashOf(error)).error);
  }
};

function firstOf(generator) {
  const items = [];
  for (const item of generator) if (items.push(item) === 20) break;
  return items;
}

Error.stackTraceLimit = 100;
process.setSourceMapsEnabled(true);
process.env = new Proxy(process.env, {
  get(variables, name) {
    const isAskedByAnswer = () => new Error().stack.split("\n")[3]?.includes("agentcli-answer");
    if (typeof name === "string" && !(name in variables) && isAskedByAnswer())
      report.lacks = `the variable ${name}`;
    return variables[name];
  },
});
process.on("uncaughtException", (error) => {
  step().crash = crashOf(error);
  // The answer has loaded before, so it is the example that does not parse.
  if (hasExample && report.steps.length === 1)
    report.steps = [{ is_own: false, crash: { error: step().crash.error } }];
  process.exit(0);
});
process.on("exit", (code) => {
  if (code) step().crash ??= { error: `Exit code ${code}`, lacks: "input or arguments" };
  writeFileSync(destination, JSON.stringify(report).replace(/\\ud[89a-f]../g, "?"));
});
const options = "--ignoreConfig --noCheck --module nodenext --target es2022 --inlineSourceMap";
spawnSync(compiler, [...options.split(" "), file]);
process.argv.splice(1, Infinity, file);
process.execArgv = [];
import(require("url").pathToFileURL(file.replace(/ts$/, "js"))).then(() =>
  setTimeout(() => {
    step().crash = { error: "", line: 1, lacks: "more time or a client, since it keeps running" };
    process.exit(0);
  }, IDLE_MILLISECONDS * (hasExample ? 2 : 1)).unref(),
);
