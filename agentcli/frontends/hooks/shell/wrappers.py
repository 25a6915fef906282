"""The programs that run another command, such as `sudo` and `xargs`."""

import re
from dataclasses import dataclass, field
from itertools import takewhile

from agentcli.registries.commands.arguments import UNKNOWN, Arguments, program_name

SHELLS = ("sh", "bash", "zsh", "dash", "ash", "ksh", "fish")
_ASSIGNMENT = re.compile(r"[A-Za-z_][\w.-]*=")


@dataclass(frozen=True)
class _Wrapper:
    """Each text is a list of options."""

    with_value: str = ""
    operands: int = 0  # that come before the command
    folders: str = ""
    scripts: str = ""  # whose value is a script
    switches_off: str = ""  # With one of them, it runs nothing.


_CONDA = _Wrapper("-n --name -p --prefix", folders="--cwd")
_WRAPPERS = {
    "sudo": _Wrapper(
        "-C -g -h -p -R -r -T -t -U -u --close-from --group --host --prompt --role --type --user",
        folders="-D --chdir",
        switches_off="-e -l -v --edit --list --validate",
    ),
    "doas": _Wrapper("-a -C -u"),
    "su": _Wrapper("-g -G -s --group --shell", operands=1, scripts="-c --command"),
    "runuser": _Wrapper("-g -G -s -u --group --shell --user", scripts="-c --command"),
    "env": _Wrapper("-a -u -P --argv0 --unset", folders="-C --chdir", scripts="-S --split-string"),
    "command": _Wrapper(switches_off="-v -V"),
    "exec": _Wrapper("-a"),
    "time": _Wrapper("-f -o --format --output"),
    **dict.fromkeys(("timeout", "gtimeout"), _Wrapper("-k -s --kill-after --signal", operands=1)),
    **dict.fromkeys(("taskset", "direnv exec", "nvm exec"), _Wrapper(operands=1)),
    "caffeinate": _Wrapper("-t -w"),
    "xvfb-run": _Wrapper("-e -f -n -p -s -w --server-args --server-num"),
    "script": _Wrapper(scripts="-c --command"),
    "fnm exec": _Wrapper("--using"),
    "volta run": _Wrapper("--env --node --npm --pnpm --yarn"),
    "nice": _Wrapper("-n --adjustment"),
    "ionice": _Wrapper("-c -n --class --classdata"),
    "stdbuf": _Wrapper("-i -o -e --input --output --error"),
    "flock": _Wrapper("-E -w --conflict-exit-code --timeout", operands=1, scripts="-c --command"),
    "watch": _Wrapper("-n --interval"),
    "xargs": _Wrapper("-a -d -E -I -L -n -P -s --arg-file --delimiter --max-args --max-procs"),
    **dict.fromkeys(("conda run", "mamba run", "micromamba run"), _CONDA),
    **dict.fromkeys(("pyenv exec", "asdf exec", "dotenv run"), _Wrapper()),
    **dict.fromkeys(("hatch run", "pixi run", "rye run"), _Wrapper()),
    # The grammar takes what follows `time` for words. An unknown program is as in `$SUDO pip`.
    **dict.fromkeys(
        "arch builtin coproc nohup setsid corepack cross-env busybox { !".split(), _Wrapper()
    ),
    UNKNOWN: _Wrapper(),
}


@dataclass
class Inner:
    """What a wrapper runs: a command's words, or a script."""

    words: list[str] = field(default_factory=list)
    script: str = ""
    is_powershell: bool = False
    folder: str = "."
    variables: dict[str, str] = field(default_factory=dict)


def unwrapped(words: list[str], piped: str) -> Inner | None:
    """Return `None` if the command is no wrapper. `piped` is its standard input."""
    name = program_name(words[0])
    if name == "python":
        return _module(words)
    if name in ("cmd", "pwsh", "powershell"):
        starts = (at for at, word in enumerate(words) if re.fullmatch(r"(?i)/+c|-c(ommand)?", word))
        return Inner(script=" ".join(words[next(starts, len(words)) + 1 :]), is_powershell=True)
    if name == "find" and (start := next((it for it in words if it.startswith("-exec")), "")):
        rest = takewhile(lambda word: word not in (";", "+"), words[words.index(start) + 1 :])
        return Inner(
            [word.replace("{}", UNKNOWN) for word in rest],
            folder=UNKNOWN if start == "-execdir" else ".",
        )
    if name in ("mise", "dotenv") and "--" in words:
        return Inner(words[words.index("--") + 1 :])
    if (both := " ".join([name, *words[1:2]])) == "pipx runpip":
        return Inner(["pip", *words[3:]])
    if not (wrapper := _WRAPPERS.get(both) or _WRAPPERS.get(name)):
        return None
    arguments = Arguments(word for word in words[1 if name in _WRAPPERS else 2 :] if word != "-")
    with_value = f"{wrapper.with_value} {wrapper.folders} {wrapper.scripts}".split()
    for _ in range(wrapper.operands):
        arguments.operand(with_value)
    arguments.read_options(with_value)
    if arguments.has(*wrapper.switches_off.split()):
        return Inner()
    inner = Inner(folder=[".", *arguments.values(*wrapper.folders.split())][-1])
    while arguments.rest and _ASSIGNMENT.match(arguments.rest[0]):
        variable, _, inner.variables[variable] = arguments.rest.popleft().partition("=")
    if scripts := arguments.values(*wrapper.scripts.split()):
        inner.script = " ".join([scripts[-1], *arguments.rest])
    else:
        inner.words = _with_input(arguments, piped) if name == "xargs" else list(arguments.rest)
    return inner


def _module(words: list[str]) -> Inner:
    """Read `python -m MODULE`. Python's own options end there."""
    is_value = False
    for at, word in enumerate(words[1:], 2):
        if found := re.fullmatch(r"-[A-Za-z]*?m(\w*)", word):
            return Inner([found[1], *words[at:]] if found[1] else words[at:])
        if word == "-c" or not (word.startswith("-") or is_value):
            break
        is_value = word in ("-W", "-X")
    return Inner()


def _with_input(xargs: Arguments, piped: str) -> list[str]:
    """With -I it runs a command for each line, which for an install is the same as one for all."""
    given, marks = piped.split(), xargs.values("-I") or ["{}"] * xargs.has("-i", "--replace")
    words = list(xargs.rest)
    if not (marks and words):
        return words and words + given
    if marks[0] in words:
        at = words.index(marks[0])
        return words[:at] + given + words[at + 1 :]
    only = given[0][:200] if len(given) == 1 else UNKNOWN
    return [word.replace(marks[0] or UNKNOWN, only) for word in words]
