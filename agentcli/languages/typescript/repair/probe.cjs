// Reports what a module gives to `require` and to `import`.
const fs = require("fs");
const os = require("os");

function kindOf(value) {
  const isClass = typeof value === "function" && /^class\b/.test(Function.prototype.toString.call(value));
  return isClass ? "class" : typeof value;
}

function membersOf(value) {
  const members = new Map();
  const common = [Object.prototype, Function.prototype];
  for (let it = value; it && !common.includes(it); it = Object.getPrototypeOf(it)) {
    for (const name of Object.getOwnPropertyNames(it)) {
      try {
        members.set(name, value[name]);
      } catch {} // A getter may refuse.
    }
  }
  return [...members];
}

function functionsOf(value) {
  const members = Object(value) === value ? membersOf(value) : [];
  return members.filter(([, it]) => typeof it === "function").map(([name]) => name);
}

function shapeOf(value) {
  const members = membersOf(value);
  const each = (describe) => Object.fromEntries(members.map(([name, it]) => [name, describe(it)]));
  return {
    kind: kindOf(value),
    members: each(kindOf),
    inner: each(functionsOf),
    methods: each((it) => (typeof it === "function" ? functionsOf(it.prototype) : [])),
  };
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
