"""Chooses the compiler's options for a file, from the project's tsconfig."""

from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from agentcli.base.paths import nearest
from agentcli.languages.typescript.compiler.program import Json
from agentcli.languages.typescript.compiler.server import RefusedError, Server

MAX_REFERENCES = 50
_PRESERVE, _BUNDLER, _NEWEST, _ALWAYS = 200, 100, 99, 3  # values of the compiler's enums
_STILL_SUPPORTED = (3, 99)  # node16 and nodenext
_DEFAULTS = {"types": ["*"], "jsx": 1, "customConditions": ["node"], "resolveJsonModule": True}
_FIXED = dict.fromkeys(["allowJs", "checkJs", "skipLibCheck", "noEmit"], True) | {
    "target": _NEWEST,
    "noCheck": False,
    "maxNodeModuleJsDepth": 0,
}


@dataclass(frozen=True, eq=False)
class Config:
    """The project's other files belong to it, since they may add to a library's types."""

    given: Json = field(default_factory=dict)
    files: frozenset[str] = frozenset()
    references: tuple[Path, ...] = ()

    @property
    def options(self) -> Json:
        """Translate what TypeScript 7 has dropped, so that older projects resolve as they did."""
        options: Json = _DEFAULTS | self.given | _FIXED
        if options.get("moduleResolution") not in _STILL_SUPPORTED:
            options |= {"module": _PRESERVE, "moduleResolution": _BUNDLER}
        if base := options.pop("baseUrl", None):
            options |= {"paths": {"*": ["./*"]} | options.get("paths", {}), "pathsBasePath": base}
        return options


SNIPPETS = Config({"moduleDetection": _ALWAYS})  # so that two of them share no names
_PLAIN = Config()


class Configs:
    def __init__(self, server: Server) -> None:
        self._server = server
        self._read: dict[Path, Config] = {}

    def of(self, file: Path) -> Config:
        """Return the nearest config, or the one among its references that has the file."""
        path = nearest("tsconfig.json", file.parent) or nearest("jsconfig.json", file.parent)
        config = self._config(path) if path else _PLAIN
        if file.as_posix() in config.files:
            return config
        others = map(self._config, config.references[:MAX_REFERENCES])
        return next((other for other in others if file.as_posix() in other.files), config)

    def _config(self, path: Path) -> Config:
        if path not in self._read:
            self._read[path] = _PLAIN
            with suppress(RefusedError):
                found = self._server.call("parseConfigFile", Json, file=path.as_posix())
                named = (Path(each["path"]) for each in found.get("projectReferences") or ())
                self._read[path] = Config(
                    found.get("options") or {},
                    frozenset(found.get("fileNames") or ()),
                    tuple(each / "tsconfig.json" if each.is_dir() else each for each in named),
                )
        return self._read[path]
