"""Decides from a file's name whether it may hold secrets."""

import os
from fnmatch import fnmatchcase
from pathlib import Path, PurePath

from agentcli.base.regex import lazy_regex

_FOLDERS = frozenset(
    {".git", ".ssh", ".gnupg", ".aws", ".azure", ".kube", ".docker", ".password-store", "gcloud"}
)
_FILES = """
    .env .env[._-]* *.env .envrc .netrc _netrc .npmrc .pypirc pip.conf pip.ini .pgpass .my.cnf
    .htpasswd .git-credentials .vault-token .*_history id_rsa* id_dsa* id_ecdsa* id_ed25519*
    *.pem *.key *.p12 *.pfx *.p8 *.ppk *.jks *.keystore *.kdbx *.tfstate *.tfstate.* *.tfvars*
    credentials .credentials* *credentials.json credentials.toml credentials.y*ml secrets.json
    secrets.toml secrets.y*ml .secrets* client_secret*.json service?account*.json auth.json
    token token.json kubeconfig
""".split()
_HARMLESS_SUFFIXES = (".example", ".sample", ".template", ".dist", ".pub")
_BACKUP_MARKS = lazy_regex(r"^#|(?:[~#]|\.(?:bak|backup|old|orig|save|sw[op]|tmp|\d{1,9})){1,9}$")
# Code and prose about secrets, such as secrets.py, may be read. Data that is named so may not.
_SECRET_DATA = lazy_regex(
    r"(?!requirements)(?:.*[ ._-])?"
    r"(?:secrets?|credentials?|creds|passwords?|passwd|token|(?:api|access|private|secret)[_-]?keys?)"
    r"(?:[._-](?:prod|production|staging|dev|local))?"
    r"(?:\.(?:txt|csv|tsv|json|ya?ml|toml|ini|cfg|conf|xml|properties))?"
)


def plain_parts(path: PurePath) -> list[str]:
    """Return the parts of a path without what Windows ignores in a name.

    That is letter case, trailing dots and spaces, and a `:stream` suffix.
    """
    return [part.lower().partition(":")[0].rstrip(". ") for part in path.parts]


def is_secret(path: Path) -> bool:
    parts = plain_parts(path)
    if _FOLDERS.intersection(parts) or parts[-2:] == ["gh", "hosts.yml"]:
        return True
    name = _BACKUP_MARKS.sub("", parts[-1]) if parts else ""
    if name.endswith(_HARMLESS_SUFFIXES):
        return False
    is_secret_data = _SECRET_DATA.fullmatch(name) and not os.path.isdir(path)  # noqa: PTH112
    return bool(is_secret_data) or any(fnmatchcase(name, glob) for glob in _FILES)
