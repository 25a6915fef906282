"""Which packages a script would install. No script here is ever run."""

import shlex

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from agentcli.frontends.hooks.installs import Installs
from tests.support.files import write

INSTALL_X = r"""
sudo -H pip install x
sudo -u app -E env A=1 nice -n 5 timeout -s KILL 60 nohup pip3.12 install x
pip -q install x
pip --proxy http://p:1 --timeout 9 install -qU --target lib --root-user-action ignore x
python -I -W ignore -m pip install x
python3 -mpip install x
py -3.12 -m pip download -d wheels x
"$VENV/bin/python" -m uv pip install x
$PYTHON -m pip install x
$SUDO pip install x
$(which pip) install x
p"i"p 'ins'tall \x
ls⏎\pip ins\⏎tall x
pip install x>=1.0
pip install "x==$VERSION"
pip install >log 2>&1 x
a | b | c⏎pip install x 2>&1 | tail
pip show x || { pip install x; }
if ! pip show x; then pip install x; else :; fi
while true; do (pip install x) && break; done
case $OS in a) ls;; *) pip install x;; esac
time (pip install x)
time { pip install x; }
[ -n "$(pip install x)" ]
log=`pip install x` &
echo "It said: $(pip install x)"
echo ${A:-$(pip install x)}
diff <(pip install x) old
DOCKER_REGISTRY=a make && pip install x
PIP_INDEX_URL=a make; pip install x
(export PIP_INDEX_URL=a); pip install x
export PIP_INDEX_URL=a; unset PIP_INDEX_URL; pip install x
NPM_CONFIG_REGISTRY=a pip install x
P="pip install"; N=x; $P ${N}
N=(-U x); pip install "${N[@]}"
pip install ${N:-x}
for p in x; do pip install "$p"; done
get() { pip install "$@"; }; get -U x
function get { local p=$1; pip install $p; }⏎get x
bash -euo pipefail -c "sh -c 'pip install x'"
sh -c 'pip install "$1"' sh x
su app -c 'pip install x'
eval "pip install x"
env -S 'pip install x'
flock /tmp/lock pip install x
cmd /c pip install x
pwsh -NoProfile -Command "pip install x"
conda run -n work pip install x
mise exec node@22 -- npm i x
direnv exec . xvfb-run -a gtimeout 9 pip install x
find . -name setup.py -exec pip install x \;
npm exec -c 'npm i x'
rye add --features a x
set -- x; pip install "$@"
PIP_NO_INDEX=0 pip install x
echo save-exact=true >> .npmrc; npm i x
grep -v '^\s*#' listed.txt | xargs pip install
bash setup.sh x
source setup.sh x
bin/setup
echo x | xargs -n 1 pip install
printf '%s\n' x | xargs -I{} pip install {} --user
pip install $(cat names.txt)
xargs pip install < names.txt
echo 'pip install x' | sudo bash
bash <<< 'pip install x'
bash <<'EOF'⏎pip install x⏎EOF
cat <<EOF | sh -s⏎pip install x⏎EOF
cat > a.md <<'EOF'⏎It's pip install y⏎EOF⏎pip install x
cat <<EOF > a.md && pip install x⏎pip install y⏎EOF
cat <<EOF; pip install x⏎pip install y⏎EOF
cat <<EOF⏎$(pip install x)⏎EOF
cat <<EOF⏎`pip install x`⏎EOF
cat > s.sh <<'EOF'⏎pip install x⏎EOF⏎chmod +x s.sh && ./s.sh
cat <<A >a && cat <<B >b⏎pip install y⏎A⏎pip install y⏎B⏎pip install x
cat <<END⏎ENDPOINT=a⏎ END⏎pip install y⏎END⏎pip install x
a=$(cat <<E⏎pip install y⏎E); echo $((1<<2)) '<<E' "<<E" # <<E⏎pip install x
while read -r p; do pip install "$p"; done < names.txt
uv run --with x a.py --with y
uv run -w x python -m pytest
uv --directory sub -q add --group dev --script a.py x
uv pip install -p 3.12 --python-platform linux x
uv run --no-project pip install x
uv tool install --python 3.12 x
uv tool run x y
uvx --python 3.12 x
uvx --from=x y
uvx --with x python
pipx install --python python3.12 --suffix 2 x
pipx run --spec x y
pipx inject y x
pipx runpip y install x
poetry -C sub add -G dev -E fast x
poetry run python -m pip install x
poetry self add x
pdm add -dG test x
pipenv install --categories docs x
npm --prefix sub install x
npm --loglevel warn isntall -w web --omit dev --audit false x
npm i y@npm:x
npm exec x
npm exec --package=x -- y z
npm x y --package x
npx -y -p x y
npx --node-options --inspect x y
pnpm -C sub --filter web add -w -D x
pnpm --package x dlx y
corepack pnpm add x
yarn --cwd sub workspace web add --mode skip-build x
yarn global add x
yarn dlx -p x y
bun a -d -p x
bun x -p x y
bunx --bun x y
cargo +nightly -q add -F derive -p mine --rename y x
cargo install --version 1.0 --root out -j 2 x
"""
HARMLESS = r"""
echo pip install x
echo 'a; pip install x' "&& npm i x" \; uvx x
ls # && pip install x
git commit -m "pip install x" -m 'npm i x'
git commit -m "$(cat <<'EOF'⏎It's `pip install x`⏎⏎npm i x⏎EOF⏎)"
cat > a.md <<EOF⏎pip install x⏎\$(npm i x) \`uvx x\`⏎EOF
cat <<-'EOF' | tee a.sh⏎	$(pip install x)⏎	EOF
python - <<EOF⏎pip install x⏎EOF
python -c 'print("pip install x")' -m pip install x
python tool.py -m pip install x
grep -rn "pip install" x | xargs echo pip install
bash -n -c 'pip install x'
get() { pip install x; }
command -v npx x
docker run --rm python pip install x
ssh build 'pip install x'
pip install --help x
./tool.py
source private.sh; pip install x
pnpm i --resolution-mode x
pip show install x
pip uninstall x
pip install --no-index x
pip install "$NAME" x-$KIND "$(cat .env)"
pip install -e x --target x x.whl
uv run x --with y
uv run pytest -k add x
uv remove x
pipx run x.py
npm run add x
npm test -- install x
npm init -y
npm ci && npx --no x
npm install && npx x
pnpm add x --workspace
pnpm exec x
cargo run -- add x
npm config set registry http://127.0.0.1:9 && npm i x
echo registry=http://127.0.0.1:9 > .npmrc; npm i x
"""
POWERSHELL = r"""
Set-Location sub; PIP.exe install x 2>&1 | Out-Null
& "C:\Program Files\Python312\python.exe" -m pip install 'x'
.\.venv\Scripts\pip.exe install `⏎  x *> $null
if (-not (Get-Command x)) { npm.cmd install --save-dev x } else { Write-Host "npm i y" }
try { uvx --from=x y } catch { exit 1 } # pip install y
$name = 'x'; $log = pip install $Name
$names = @("x", "-U"); pip install $names
foreach ($p in 'x') { pip install $p }
$env:DOCKER_REGISTRY="a"; pip install x
$text = @'⏎pip install y⏎'@⏎<# npm i y #> iex "pip install x"
git commit -m 'It''s; pip install y'; cmd /c "pip install x"
"""


def lines(text):
    return [line.replace("⏎", "\n") for line in text.strip().split("\n")]


def packages(script, folder, is_powershell=False):
    found = Installs.of(script, folder, is_powershell).found
    return [name for it in found if not it.install.indexes for name in it.install.packages]


def test_an_install_is_found_however_it_is_written(project):
    write(project, {"names.txt": "x\n", "listed.txt": "# y\nx\n", "setup.sh": "pip install $1"})
    write(project, {"bin/setup": "#!/usr/bin/env bash\npip install x"})
    assert {it: found for it in lines(INSTALL_X) if (found := packages(it, project)) != ["x"]} == {}


def test_a_harmless_command_installs_nothing(project):
    write(project, {".env": "x", "package.json": "{}", "private.sh": "export PIP_INDEX_URL=a"})
    write(project, {"tool.py": "#!/usr/bin/env python\n'''a'\npip install x\n'''"})
    assert {it: found for it in lines(HARMLESS) if (found := packages(it, project))} == {}


def test_powershell_is_read_by_its_own_rules(project):
    found = {script: packages(script, project, True) for script in lines(POWERSHELL)}
    assert {script: names for script, names in found.items() if names != ["x"]} == {}
    assert packages("npm i @types/node a@1", project, True) == ["@types/node", "a@1"]
    assert packages("$env:PIP_INDEX_URL = 'a'; pip install x", project, True) == []


@pytest.mark.parametrize(
    ("script", "names"),
    [
        ("npm i @types/{a,b}", ["@types/a", "@types/b"]),
        (
            "npm create x@latest y; pnpm create @a; yarn create @a/b",
            ["create-x@latest", "@a/create", "@a/create-b"],
        ),
        ("uvx --with 'a[x,y]>=1,<2,b' c", ["c", "a[x,y]>=1,<2", "b"]),
        ("poetry add a@^1.2 'b@>=2'", ["a>=1.2", "b>=2"]),
        ("npx pnpm add x", ["pnpm", "x"]),
    ],
)
def test_the_names_are_those_that_the_installer_would_ask_for(project, script, names):
    assert packages(script, project) == names


@pytest.mark.parametrize(
    ("before", "folder"),
    [
        ("cd sub &&", "sub"),
        ('cd -P "$(pwd)/sub" || exit;', "sub"),
        ("cd sub || cd other;", "sub"),
        ("cd other || cd sub;", "sub"),
        ("(cd sub); cd sub | cat; cd sub & bash -c 'cd sub';", "."),
        ("{ cd sub; } >/dev/null;", "sub"),
        ("cd sub; cd a; cd -;", "sub"),
        ("pushd sub; pushd a; popd;", "sub"),
        ("go() { cd $1; }; go sub/a; cd ..;", "sub"),
        ('cd sub; cd "$(git rev-parse --show-toplevel)";', "."),
        ("env -C sub", "sub"),
        ("cd $SOMEWHERE;", None),
    ],
)
def test_the_folder_is_followed(project, before, folder):
    (project / "sub").mkdir()
    [found] = Installs.of(f"{before} pip install -Urreq.txt", project).found
    assert found.requirements == ([project / folder / "req.txt"] if folder else [])


RUN = [
    "( {0}\n)",
    "{{ {0}\n}} > log",
    "a | b && c\n{0}\nd 2>&1",
    "if a; then {0}\nfi",
    "for i in 1; do {0}\ndone",
    "f{2}() {{ {0}\n}}; f{2}",
    "out=$( {0}\n)",
    "sudo -E bash -lc {1}",
    "eval {1}",
    "echo {1} | sh",
    "sh <<'END{2}'\n{0}\nEND{2}",
]
QUOTED = ["echo {1}", "git commit -m {1}", "cat > a <<'END{2}'\n{0}\nEND{2}", "v={1}"]
seeded = settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=200)


@seeded
@given(st.lists(st.sampled_from(RUN + QUOTED), max_size=5))
def test_a_nested_install_counts_unless_it_is_only_text(project, forms):
    script = "pip install x"
    for depth, form in enumerate(forms):
        script = form.format(script, shlex.quote(script), depth)
    assert packages(script, project) == ([] if set(forms) & set(QUOTED) else ["x"])


PIECES = [
    *"\n ;|&(){}<>'\"`$\\#=*,é\0",
    *"pip install x;cd a;sh -c;<<E;\nE\n;xargs -I;f();for".split(";"),
]


@seeded
@given(st.lists(st.sampled_from(PIECES)), st.booleans())
def test_no_text_breaks_the_reader_or_hides_an_earlier_install(project, pieces, is_powershell):
    assert "first" in packages("pip install first\n:\n" + "".join(pieces), project, is_powershell)


@pytest.mark.parametrize(
    "script",
    ["f() { f; f; }; f", "a=xx;" + "a=$a$a;" * 60, "$(" * 500 + "a" + ")" * 500, "sudo " * 500],
    ids=["recursion", "doubling", "nesting", "wrappers"],
)
def test_endless_work_is_cut_short_and_reported(project, monkeypatch, script):
    monkeypatch.setattr("agentcli.frontends.hooks.shell.limits.MAX_STEPS", 30_000)
    installs = Installs.of(f"pip install x; {script}", project)
    assert len(installs.found) == 1 and not installs.is_whole


@pytest.mark.parametrize(
    "before",
    ["a > b && " * 2000, "a | " * 3000, "cat <<E\n" + "a line | of text\n" * 10_000 + "E\n"],
    ids=["list", "pipeline", "here-document"],
)
def test_an_install_is_found_after_a_long_script(project, before):
    assert packages(f"{before}pip install x", project) == ["x"]
