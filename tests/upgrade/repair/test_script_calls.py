"""`agent fix` in a project of Node's, where a function is still there but takes other arguments."""

import hashlib
import json
import shutil

import pytest

from tests.apis.conftest import tarball
from tests.support.files import write
from tests.support.registry import npm_document
from tests.support.server import Reply

OLD_TYPES = """
export function find(key: string, fetchFn: () => number, options?: object): number;
export function route(path: string, options?: object): number;
export class Cache { constructor(max: number) }
export interface Options {
  /** @deprecated Use `ttl` instead. */
  maxAge?: number;
}
"""
TYPES = """
export function find(options: { key: string; fetchFn: () => number }): number;
export function route(path: string, keys?: string[], options?: object): number;
export class Cache { constructor(options: { max: number; ttl?: number }) }
export function read(name?: string): Promise<number>;
export function watch(name: string, listener: (error: Error, n: number) => void): Promise<void>;
"""
CODE = """
exports.find = ({ key, fetchFn, extra = 0 }) => fetchFn() + extra;
exports.route = (path, keys = [], options = {}) => keys.concat([options.n]).pop();
exports.Cache = class { constructor({ max, ttl }) { this.n = ttl ?? max.valueOf() } };
exports.Checks = { isOne: (n) => n === 1, both() {} };
exports.Parser = class { parse(text) { return +text } both() {} };
exports.read = async (name) => 1;
exports.watch = async (name, listener) => listener(null, 1);
"""
TEST = """
let n;
process.on("exit", () => require("assert").equal(n, 1));
require("./a.js")((error, result) => { n = result });
"""
ADAPTER = "const { callbackify } = require('node:util');"


@pytest.fixture
def fix(agent, project, registry):
    """The project was written for version 1, and version 2 already had today's signatures."""
    if not (shutil.which("bwrap") and shutil.which("node")):
        pytest.skip("It needs the sandbox and Node.")
    listing = npm_document("kit", "1.0.0", "2.0.0", "3.0.0")
    for version, types in zip(listing["versions"], (OLD_TYPES, TYPES, TYPES), strict=True):
        files = {"package.json": json.dumps({"version": version}), "index.d.ts": types}
        registry.routes[f"/{version}.tgz"] = Reply(data := tarball(files, "package"))
        dist = {
            "tarball": f"{registry.url}/{version}.tgz",
            "shasum": hashlib.sha1(data).hexdigest(),
        }
        listing["versions"][version]["dist"] = dist
    registry.routes["/npm/kit"] = Reply(listing)
    write(project / "node_modules/kit", files | {"index.js": CODE})

    def run(body, head="const kit = require('kit');", others=""):
        code = f"{head}\nmodule.exports = (done) => {body};\n{others}"
        write(project, {"a.js": code, "test.js": TEST, "package.json": "{}"})
        run.last = agent("fix", "--test", "node test.js")
        text = (project / "a.js").read_text()
        return run.last.code, text.replace("module.exports = (done) => ", "").replace(
            f"{head}\n", ""
        )

    return run


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("kit.find('a', () => 1)", "kit.find({ key: 'a', fetchFn: () => 1 })"),
        ("kit.find('é', f, { extra: 1, })", "kit.find({ key: 'é', fetchFn: f, extra: 1 })"),
        ("kit.find(key, f, more)", "kit.find({ key, fetchFn: f, ...more })"),
        ("kit.route('/', { n: 1 })", "kit.route('/', undefined, { n: 1 })"),
        ("new kit.Cache(1).n", "new kit.Cache({ max: 1 }).n"),
        ("new kit.Cache({ max: 2, maxAge: 1 }).n", "new kit.Cache({ max: 2, ttl: 1 }).n"),
        ("new kit.Cache({ max: 2, maxAge }).n", "new kit.Cache({ max: 2, ttl: maxAge }).n"),
    ],
)
def test_arguments_go_where_the_new_version_wants_them(fix, old, new):
    others = "const f = () => 0, key = 'a', more = { extra: 1 }, maxAge = 1;"
    assert fix(f"done(null, {old})", others=others) == (0, f"done(null, {new});\n{others}")


def test_an_untested_call_changes_only_if_it_has_the_same_form(fix):
    others = (
        "() => kit.find('b', () => 2); () => kit.find('c', {}); (kit) => kit.find('d', () => 2)"
    )
    _, text = fix("done(null, kit.find('a', () => 1))", others=others)
    assert text.endswith(others.replace("'b', () => 2", "{ key: 'b', fetchFn: () => 2 }"))


def test_an_export_that_is_taken_from_require_is_followed(fix):
    head = "const Store = require('kit').Cache;"
    assert fix("done(null, new Store(1).n)", head) == (0, "done(null, new Store({ max: 1 }).n);\n")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("kit.read('a', done)", "callbackify(() => kit.read('a'))(done)"),
        ("kit.read(done)", "callbackify(() => kit.read())(done)"),
        (
            "kit.read('a', (e, n) => done(e, n))",
            "callbackify(() => kit.read('a'))((e, n) => done(e, n))",
        ),
    ],
)
def test_a_callback_gets_the_result_of_the_promise_that_replaced_it(fix, old, new):
    others = "(cb) => kit.watch('a', cb); (name) => kit.read(name)"
    assert fix(old, others=others) == (0, f"{ADAPTER}\n{new};\n{others}")


def test_a_module_that_was_a_function_keeps_its_untested_callbacks_working(fix):
    head, others = "const read = require('kit');", "(cb) => read('b', cb)"
    code, text = fix("read('a').then((n) => done(null, n))", head, others)
    assert code == 0 and text.endswith("(cb) => callbackify(() => read('b'))(cb)")


@pytest.mark.parametrize(("more", "taken"), [("", "read"), (" read.find;", "read.read")])
def test_a_function_that_gives_a_promise_is_not_promisified(fix, more, taken):
    head = "const read = require('kit');"
    code, text = fix(
        "util.promisify(read)('a').then((n) => done(null, n))",
        head,
        f"const util = require('util');{more}",
    )
    assert code == 0 and f"{taken}('a').then" in text


def test_a_function_is_followed_into_the_one_export_that_holds_it(fix):
    others = "() => kit.both()"
    new = "done(null, kit.Checks.isOne(1) && new kit.Parser().parse('1'))"
    assert fix("done(null, kit.isOne(1) && kit.parse('1'))", others=others) == (
        0,
        f"{new};\n{others}",
    )


@pytest.mark.parametrize(
    ("tested", "untested"),
    [
        ("done(null, new kit.Cache(1).n)", "(options) => new kit.Cache(options)"),
        ("done(null, new kit.Cache(1).n)", "() => new kit.Cache(new kit.Cache(two).n)"),
        ("done(null, kit.parse('1'))", "() => kit.parse('1', { strict: true })"),
        ("kit.read('a', done)", "(cb) => { const job = kit.read('a', cb); job.stop() }"),
        ("kit.read('a', done)", "async (cb) => kit.read(await name, cb)"),
    ],
)
def test_an_untested_call_that_may_mean_something_else_is_only_listed(fix, tested, untested):
    code, text = fix(tested, others=untested)
    assert code == 0 and text.endswith(untested) and "a.js:" in fix.last.out + fix.last.err


@pytest.mark.parametrize(
    ("name", "other", "mended"),
    [
        ("b.js", "const { read } = require('kit'); (cb, callbackify) => read(cb)", ""),
        ("b.js", "const { read } = require('kit'); require('bluebird').promisify(read)", ""),
        (
            "b.js",
            "const { read } = require('kit'); f = require('util').promisify(read)",
            "const { read } = require('kit'); f = read",
        ),
        (
            "b.mjs",
            "const { read } = await import('kit')\nread('a', // é\n  cb)",
            "import { callbackify } from 'node:util'\nconst { read } = await import('kit')\n"
            "callbackify(() => read('a'))(// é\n  cb)",
        ),
    ],
)
def test_a_file_that_no_test_loads_is_not_broken(fix, project, name, other, mended):
    write(project, {name: other})
    assert fix("kit.read('a', done)")[0] == 0
    assert (project / name).read_text() == (mended or other)


def test_nested_calls_and_comments_survive_a_move(fix):
    others = "() => kit.find('b', /* 1 */ () => 2, // é\n{});"
    others += "() => kit.find('c', () => kit.find('d', () => 1, {}), {})"
    _, text = fix("done(null, kit.find('a', () => 1, {}))", others=others)
    assert "kit.find(/* 1 */ // é\n{ key: 'b', fetchFn: () => 2 })" in text
    assert text.endswith("kit.find('c', () => kit.find({ key: 'd', fetchFn: () => 1 }), {})")
