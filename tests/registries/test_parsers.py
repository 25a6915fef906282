import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentcli.base.errors import UsageError
from agentcli.project.files.gate import Gate
from agentcli.registries.manifests.read import read_manifest
from agentcli.registries.semver import parse_range, parse_version
from agentcli.registries.spec import parse_spec

cores = st.tuples(*[st.integers(0, 3)] * 3)


def dotted(core):
    return ".".join(map(str, core))


@pytest.mark.parametrize(
    ("allowed", "inside", "outside"),
    [
        ("^0.2.3", "0.2.9", "0.3.0"),
        ("^0.0.3", "0.0.3", "0.0.4"),
        ("~1.2", "1.2.7", "1.3.0"),
        ("1.x || >=3", "3.1.0", "2.0.0"),
        ("1.2 - 2.3", "2.3.9", "2.4.0"),
        (">= 1.0.0-beta.2", "1.0.0-beta.11", "1.1.0-beta.3"),
        (">1.2", "1.3.0", "1.2.9"),
        ("*", "0.0.1", "1.0.0-rc.1"),
    ],
)
def test_ranges(allowed, inside, outside):
    assert parse_version(inside) in parse_range(allowed)
    assert parse_version(outside) not in parse_range(allowed)


@given(cores, cores)
def test_comparisons_agree_with_the_order_of_numbers(version, limit):
    expected = {"<": version < limit, ">=": version >= limit, "=": version == limit}
    for sign, holds in expected.items():
        assert (parse_version(dotted(version)) in parse_range(sign + dotted(limit))) == holds


@given(cores, cores)
def test_a_bare_cargo_version_is_a_caret_range(version, limit):
    version, limit = parse_version(dotted(version)), dotted(limit)
    assert (version in parse_range(limit, cargo=True)) == (version in parse_range(f"^{limit}"))


@given(
    st.lists(st.sampled_from([*"ab1@/.-_ ?#%^<=[]\\\né", "pkg:npm/", "pkg:pypi/", ".."])),
    st.sampled_from([None, "javascript", "rust"]),
)
def test_an_accepted_name_cannot_change_a_url(parts, language):
    with contextlib.suppress(UsageError):
        name = parse_spec("".join(parts), language).name
        assert name.isascii()
        assert not set(name) & set(" ?#%\\\n")
        assert not any(part.startswith(".") for part in name.split("/"))


@given(st.lists(st.sampled_from(["a==1", "b", " # c", "#d", "\\", "-e .", "  ", "\t"]), max_size=8))
def test_comments_and_blank_lines_never_change_a_requirements_file(tmp_path_factory, lines):
    file = tmp_path_factory.getbasetemp() / "requirements.txt"
    file.write_text("\n".join(lines))
    names = [wanted.name for wanted in read_manifest(file, Gate(file.parent)).wanted]
    assert names == [line[0] for line in lines if line[0] in "ab"]
