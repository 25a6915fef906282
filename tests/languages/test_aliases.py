"""The names that a build tool's settings claim. The live tests run them through the compiler."""

import pytest

from agentcli.languages.typescript.check.aliases import Aliases
from agentcli.project.project import Project
from tests.support.files import write

SETTINGS = [
    ("vite.config.ts", "export default defineConfig({ resolve: { alias: { '@ui/kit': at() } } })"),
    ("vite.config.mjs", "export default { resolve: { alias: [{ find: '@ui', replacement }] } }"),
    ("vite.config.js", r"export default { resolve: { alias: [{ find: /^@ui\/(.*)$/ }] } }"),
    ("vite.config.js", "const mine = { '@ui': '' }; export default { alias: { ...mine } }"),
    ("webpack.config.js", "module.exports = { resolve: { alias: { '@ui/kit/button$': '' } } }"),
    ("config/webpack.base.js", "module.exports = { externals: { '@ui/kit': 'Kit' } }"),
    ("webpack.dev.cjs", "new Federation({ remotes: { '@ui': 'ui@entry.js' } })"),
    ("next.config.js", "module.exports = { webpack(c) { c.resolve.alias['@ui'] = at() } }"),
    ("vue.config.js", "chain((c) => c.resolve.alias.set('@ui', at()))"),
    ("aliases.js", "module.exports = { '@ui': at() }"),
    (".babelrc", '{"plugins": [["module-resolver", {"alias": {"@ui": "./ui"}}]]}'),
    ("package.json", '{"jest": {"moduleNameMapper": {"^@ui/(.*)$": "ui/$1"}}}'),
]


def claims(project, module):
    return module in Aliases([project], Project.open(project).files)


@pytest.mark.parametrize(("name", "text"), SETTINGS)
def test_an_alias_and_what_lies_below_it(project, name, text):
    write(project, {name: text})
    assert claims(project, "@ui/kit/button")
    assert not claims(project, "@uix/kit")


def test_other_words_of_the_settings_are_no_aliases(project):
    text = "import vue from 'plug'; export default { server: {}, alias: { parts: at(dir) } }"
    write(project, {"vite.config.ts": text})
    assert [it for it in ("plug", "server", "parts", "dir") if claims(project, it)] == ["parts"]
