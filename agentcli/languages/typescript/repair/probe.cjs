// Reports what a module gives to `require` and to `import`.
const fs = require("fs");
const os = require("os");

function kindOf(value) {
  const isClass = typeof value === "function" && /^class\b/.test(Function.prototype.toString.call(value));
  return isClass ? "class" : typeof value;
}

function shapeOf(value) {
  const members = {};
  const common = [Object.prototype, Function.prototype];
  for (let it = value; it && !common.includes(it); it = Object.getPrototypeOf(it)) {
    for (const name of Object.getOwnPropertyNames(it)) {
      try {
        members[name] = kindOf(value[name]);
      } catch {} // A getter may refuse.
    }
  }
  return { kind: kindOf(value), members };
}

async function main(name) {
  const report = {};
  try {
    report.required = shapeOf(require(name));
  } catch {}
  try {
    const module = await import(name);
    report.imported = shapeOf(module);
    const inner = module.default?.__esModule ? module.default.default : module.default;
    if (inner !== undefined) report.default = shapeOf(inner);
  } catch {}
  fs.writeFileSync(`${os.tmpdir()}/report.json`, JSON.stringify(report));
  process.exit(0);
}

main(process.argv[1]);
