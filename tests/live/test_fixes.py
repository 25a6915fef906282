"""Fixes on real libraries. Each program runs on the old release, and after its fix on the new."""

import shutil
import subprocess
import sys

import pytest
from uv import find_uv_bin

from tests.support.difference import level_of_fix
from tests.support.files import write

pytestmark = [pytest.mark.live, pytest.mark.xdist_group("fixes")]

RELEASES = {
    "old": "pydantic==1.10.13 marshmallow==3.21.3 click==8.1.7 pillow==9.5.0 numpy==1.26.4",
    "new": "pydantic==2.9.2 marshmallow==4.0.0 click==8.2.1 pillow==11.0.0 numpy==2.4.6",
}
USER = "import pydantic\nclass User(pydantic.BaseModel):\n    password: str = 'secret'\n"
SHOW = "def show(user: pydantic.BaseModel): print(user.dict())\nshow(User())"
PROGRAMS = {
    "a method": (USER + SHOW, "safe"),
    "an override": (f"{USER}    def dict(self): return {{}}\n{SHOW}", ""),
    "a class of the old version": (
        "import pydantic\nclass Positive(pydantic.ConstrainedInt):\n    gt = 0\n"
        "class Order(pydantic.BaseModel):\n    count: Positive\nprint(Order(count=1))",
        "",
    ),
    "a keyword with no successor": ("import pydantic\nprint(pydantic.constr(regex='^A$'))", ""),
    "a name that stays deprecated": ("from pydantic import Extra\nprint(Extra.allow)", ""),
    "a name that another module imports": ("from two import trapz\nprint(trapz([1, 2]))", "safe"),
    "a copy": ("import numpy\nprint(numpy.asfarray([1]))", "unsafe"),
    "a keyword of a base class": (
        "from marshmallow import Schema, fields\nclass Flags(Schema):\n"
        "    on = fields.Boolean(default=False)\nprint(Flags().dump({}))",
        "safe",
    ),
    "a class that is tested for": (
        "import marshmallow\nfrom marshmallow.base import SchemaABC\n"
        "print(isinstance(marshmallow.Schema(), SchemaABC))",
        "",
    ),
    "another keyword in its place": (
        "from click.testing import CliRunner\nprint(CliRunner(mix_stderr=False).charset)",
        "",
    ),
    "a result of another shape": (
        "from PIL import Image, ImageDraw\n"
        "print(ImageDraw.Draw(Image.new('L', (9, 9))).textsize('a')[1])",
        "",
    ),
}


@pytest.fixture(scope="module")
def environments(tmp_path_factory):
    folder = tmp_path_factory.mktemp("releases")
    for name, pins in RELEASES.items():
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder / name], check=True)
        install = [find_uv_bin(), "pip", "install", "-q", "--python", folder / name]
        subprocess.run([*install, *pins.split()], check=True)
    return folder


@pytest.mark.skipif(sys.version_info >= (3, 12), reason="The old releases have no wheels for it.")
@pytest.mark.parametrize(("program", "level"), PROGRAMS.values(), ids=PROGRAMS)
def test_a_fix_keeps_what_the_program_prints(agent, project, environments, program, level):
    write(project, {"main.py": f"{program}\n"})
    if "two" in program:
        write(project, {"two.py": "from numpy import trapz\nAREA = trapz([1, 1])\n"})
    old, new = (next(environments.glob(f"{name}/**/site-packages")) for name in RELEASES)
    command = "check", "--python", environments / "new", "."
    assert level_of_fix(agent, project, old, new, *command) == level


BROKEN = {
    "a recipe in the error": (
        "import numpy\ndef f(a): return int(a.ptp())\nresult = f(numpy.array([1, 3]))"
    ),
    "a callback and a keyword": (
        "import marshmallow as m\nclass S(m.Schema):\n    a = m.fields.Int(missing=2)\n"
        "    @m.post_load\n    def made(self, data): return data['a']\nresult = S().load({})"
    ),
    "optional fields": (
        "from typing import Optional\nfrom pydantic import BaseModel, Field\n"
        "class A(BaseModel):\n    a: Optional[int]\n    b: int = 2\n"
        "class B(A):\n    c: int | None = Field(alias='d')\nresult = B().b"
    ),
    "a keyword that the error renames": (
        "import pydantic\nclass A(pydantic.BaseModel):\n    a: pydantic.constr(regex='a')\n"
        "result = len(A(a='aa').a)"
    ),
}


@pytest.mark.skipif(not shutil.which("bwrap"), reason="It needs the sandbox.")
@pytest.mark.skipif(sys.version_info >= (3, 12), reason="The old releases have no wheels for it.")
@pytest.mark.parametrize("program", BROKEN.values(), ids=BROKEN)
def test_failing_tests_are_mended(agent, project, environments, program):
    write(project, {"main.py": f"{program}\n", "t.py": "import main\nassert main.result == 2"})
    assert agent("fix", "--python", environments / "new", "--test", "python t.py").code == 0
    subprocess.run([environments / "new/bin/python", "t.py"], check=True)
