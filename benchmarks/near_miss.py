"""How well the spelling rules tell a typo from a real name. No registry is asked about a name.

Usage: python -m benchmarks.near_miss
"""

import random
import string

from agentcli.base.errors import UsageError
from agentcli.registries.popular import popular_names
from agentcli.registries.spec import PackageSpec
from agentcli.registries.spelling import imitated_name, suggestions
from scripts.popular_names import rankings

TOP = 1000


def typos(name, chance):
    """One of each kind: a character dropped, added or changed, and two swapped."""
    index, letter = chance.randrange(len(name)), chance.choice(string.ascii_lowercase)
    yield name[:index] + name[index + 1 :]
    yield name[:index] + letter + name[index:]
    yield name[:index] + letter + name[index + 1 :]
    index = chance.randrange(max(len(name) - 1, 1))
    yield name[:index] + name[index : index + 2][::-1] + name[index + 2 :]


def valid(ecosystem, names):
    for name in names:
        try:
            yield PackageSpec(ecosystem, name)
        except UsageError:
            continue


def share(label, outcomes):
    print(f"  {label}: {sum(outcomes)} of {len(outcomes)} ({sum(outcomes) / len(outcomes):.2%})")


def main():
    for ecosystem, credit, ranked in rankings():
        chance, shipped = random.Random(0), popular_names(ecosystem)
        cases = [
            (typo, name)
            for name in list(shipped)[:TOP]
            for typo in valid(ecosystem, typos(name, chance))
            if typo.key not in shipped
        ]
        held_out = valid(ecosystem, (name for name in ranked if name not in shipped))
        print(f"{ecosystem.label}, from {credit}")
        share("right suggestion first", [suggestions(typo)[:1] == [name] for typo, name in cases])
        share("typo flagged, were it registered", [bool(imitated_name(typo)) for typo, _ in cases])
        share("real held-out name flagged", [bool(imitated_name(name)) for name in held_out])


if __name__ == "__main__":
    main()
