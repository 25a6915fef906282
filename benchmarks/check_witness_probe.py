"""Imports one package and lists what exists in it. It runs in the witnesses' environment.

Usage: python check_witness_probe.py MODULE OUTPUT

It writes a JSON list of groups. A group has an `imports` statement, a `setup` statement and its
`uses`: expressions about what exists, in which `value` stands for any argument.
"""

import importlib
import inspect
import json
import keyword
import pkgutil
import signal
import sys
import warnings
from functools import reduce
from pathlib import Path
from types import FunctionType, MethodType

NOT_API = {"conftest", "setup", "test", "tests", "examples", "benchmarks"}
NETWORK_EVENTS = ("socket.connect", "socket.getaddrinfo", "socket.gethostby", "socket.send")
EFFECT_EVENTS = (
    *("socket.", "subprocess.", "_thread.", "shutil.", "tempfile.", "sqlite3.", "webbrowser."),
    *("os.", "open", "builtins.input", "ctypes.dlopen"),
)
SECONDS_TO_CONSTRUCT = 2
MISSING = object()


class SideEffectError(BaseException):
    """Stops code that reaches outside the process."""


class Watch:
    """Refuses the network always, and files, threads and processes while an object is made."""

    def __init__(self):
        self.is_constructing = self.has_refused = False
        sys.addaudithook(self.audit)
        signal.signal(signal.SIGALRM, self.refuse)

    def audit(self, event, _arguments):
        if event.startswith(EFFECT_EVENTS if self.is_constructing else NETWORK_EVENTS):
            self.refuse()

    def refuse(self, *_):
        self.has_refused = True
        raise SideEffectError

    def construct(self, cls):
        """Return an instance made with no arguments and no side effect, or else `MISSING`."""
        if attempt(lambda: inspect.signature(cls).bind()) is MISSING:
            return MISSING
        self.is_constructing, self.has_refused = True, False
        signal.alarm(SECONDS_TO_CONSTRUCT)
        instance = attempt(cls)
        signal.alarm(0)
        self.is_constructing = False
        return MISSING if self.has_refused else instance


def attempt(function, *arguments):
    try:
        return function(*arguments)
    except KeyboardInterrupt:
        raise
    except BaseException:  # Modules also raise SystemExit, and pytest's Skipped.
        return MISSING


def is_public(name):
    return name.isidentifier() and not keyword.iskeyword(name) and not name.startswith("_")


def public_names(owner):
    names = attempt(dir, owner)
    return [] if names is MISSING else [name for name in names if is_public(name)]


def members(owner):
    found = {name: attempt(getattr, owner, name) for name in public_names(owner)}
    return {name: member for name, member in found.items() if member is not MISSING}


def public_modules(name):
    """Yield each public module's name with its members, as they are just after its import."""
    if (module := attempt(importlib.import_module, name)) is MISSING:
        return
    yield name, members(module)
    for child in pkgutil.iter_modules(vars(module).get("__path__", [])):
        if is_public(child.name) and child.name not in NOT_API:
            yield from public_modules(f"{name}.{child.name}")


def calls(expression, function):
    """Return a call for each keyword of a function. Each also has the required arguments."""
    if (signature := attempt(inspect.signature, function)) is MISSING:
        return []
    parameters = list(signature.parameters.values())
    if parameters and parameters[0].name in ("self", "cls"):
        parameters[0] = parameters[0].replace(kind=inspect.Parameter.POSITIONAL_ONLY)
    positional, required, optional = [], [], []
    for parameter in parameters:
        is_required = parameter.default is parameter.empty
        is_keyword = parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY)
        if is_required and parameter.kind is parameter.POSITIONAL_ONLY:
            positional.append("value")
        elif is_keyword and is_required:
            required.append(f"{parameter.name}=value")
        elif is_keyword and is_public(parameter.name):
            optional.append(f"{parameter.name}=value")
    extras = [[]] * bool(required) + [[argument] for argument in optional]
    return [f"{expression}({', '.join(positional + required + extra)})" for extra in extras]


class Survey:
    """The uses of one package. A function's keywords are listed once, wherever it is first met."""

    def __init__(self, package):
        self.package = package
        self.groups = []
        self._classes = {}  # by id, since a metaclass may define equality
        self._functions = {}

    def add_module(self, name, found):
        # Another module's import may have added a submodule, so the program imports it too.
        children = [f"{name}.{child}" for child in found if f"{name}.{child}" in sys.modules]
        imports = [name] if name == self.package else [name, *children]
        # A package may give a class the name of a submodule, which then has no dotted name.
        if (
            attempt(reduce, getattr, name.split(".")[1:], sys.modules[name.partition(".")[0]])
            is sys.modules[name]
        ):
            self._add("; ".join(f"import {module}" for module in imports), "pass", name, found)
        for member_name, member in found.items():
            if issubclass(type(member), type) and self._is_own(member):
                self._classes.setdefault(id(member), (name, member_name, member))

    def add_classes(self, watch):
        for module, name, cls in self._classes.values():
            self._add(f"from {module} import {name}", "pass", name, members(cls))
        self._functions.clear()  # A bound method is judged in another way.
        for module, name, cls in self._classes.values():
            if (instance := watch.construct(cls)) is not MISSING:
                setup = f"instance = {name}()"
                self._add(f"from {module} import {name}", setup, "instance", held_by(instance))

    def _add(self, imports, setup, owner, found):
        uses = [f"{owner}.{name}" for name in found]
        for name, member in found.items():
            function = member.__func__ if type(member) is MethodType else member
            if callable(member) and id(function) not in self._functions and self._is_own(member):
                self._functions[id(function)] = function
                uses += calls(f"{owner}.{name}", member)
        self.groups.append({"imports": imports, "setup": setup, "uses": uses})

    def _is_own(self, member):
        """Return false for what another package defines. Compiled methods name no module."""
        module = attempt(getattr, member, "__module__")
        top = module.partition(".")[0].lstrip("_") if isinstance(module, str) else ""
        return self.package.startswith(top)  # pytest has `_pytest`, and attrs has `attr`.


def held_by(instance):
    """Return an instance's members without running its properties, which may have effects."""
    found = {
        name: attempt(inspect.getattr_static, instance, name) for name in public_names(instance)
    }
    return {
        name: attempt(getattr, instance, name) if type(member) is FunctionType else None
        for name, member in found.items()
        if member is not MISSING
    }


def configure_django():
    """Most of Django's modules cannot be imported until it has settings."""
    import django
    from django.conf import settings

    apps = "admin auth contenttypes flatpages messages redirects sessions sites staticfiles"
    settings.configure(INSTALLED_APPS=[f"django.contrib.{app}" for app in apps.split()])
    django.setup()


def main(package, output):
    warnings.simplefilter("ignore")
    sys.modules["_tkinter"] = None  # No window can open.
    watch, survey = Watch(), Survey(package)
    if package == "django":
        configure_django()
    importlib.import_module(package)
    for name, found in sorted(public_modules(package), key=lambda pair: pair[0].count(".")):
        survey.add_module(name, found)
    survey.add_classes(watch)
    Path(output).write_text(json.dumps(survey.groups), encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
