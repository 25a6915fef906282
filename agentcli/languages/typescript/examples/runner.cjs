// Loaded before an example. It reports what each statement gives and prints.
const { writeFileSync } = require("fs");
const { format, inspect } = require("util");

const MAX_LENGTH = 2000;
const destination = require("path").join(require("os").tmpdir(), "report.json");
const report = { values: {}, printed: {}, reached: -1 };
const NEEDS = [
  [/Cannot find (package|module) '[^./]/, "it needs another package"],
  [/ENOENT/, "it needs a file"],
  [/ECONNREFUSED|ENOTFOUND|EAI_AGAIN|ENETUNREACH|fetch failed/, "it needs the network"],
];

globalThis.__reach = (position) => (report.reached = position);
globalThis.__show = (value) => {
  if (value === undefined) return;
  const shown = inspect(value, { breakLength: 90, compact: 3 });
  // The inside of a library's own object tells a reader nothing.
  const isData = Object(value) !== value || /^(Object|Array|Map|Set|Date)$/.test(value.constructor?.name);
  const text = isData ? shown : typeof value.toJSON === "function" ? `${value}` : "";
  if (!text.includes("[object ")) report.values[report.reached] = text.slice(0, MAX_LENGTH);
};
process.stdout.write = (text) => {
  const soFar = report.printed[report.reached] ?? "";
  report.printed[report.reached] = (soFar + text).slice(0, MAX_LENGTH);
  return true;
};
console.warn = (...words) => {
  if (/deprecat/i.test(format(...words))) report.error = "deprecated";
};
process.on("warning", (warning) => {
  if (warning.name === "DeprecationWarning" && /example\.[cm]js/.test(warning.stack.split("\n")[2] ?? ""))
    Object.assign(report, { error: "deprecated", reached: -1 });
});
process.on("uncaughtException", (error) => {
  const lacks = NEEDS.find(([sign]) => sign.test(String(error)));
  Object.assign(report, lacks ? { lacks: lacks[1] } : { error: "exception" });
  process.exit(1);
});
process.on("exit", (code) => {
  if (code && !report.error && !report.lacks) report.lacks = "it exits early";
  writeFileSync(destination, JSON.stringify(report).replace(/\\ud[89a-f]../g, "?"));
});
