"""Decides from a file's name whether it may hold secrets."""

from fnmatch import fnmatchcase
from pathlib import PurePath

_FOLDERS = frozenset(
    {".git", ".ssh", ".gnupg", ".aws", ".azure", ".kube", ".docker", ".password-store", "gcloud"}
)
_FILES = """
    .env .env.* *.env .envrc .netrc _netrc .npmrc .pypirc pip.conf pip.ini .pgpass .my.cnf
    .htpasswd .git-credentials .vault-token .*_history id_rsa* id_dsa* id_ecdsa* id_ed25519*
    *.pem *.key *.p12 *.pfx *.p8 *.ppk *.jks *.keystore *.kdbx *.tfstate *.tfstate.* *.tfvars
    credentials .credentials* *credentials.json credentials.toml credentials.y*ml secrets.json
    secrets.toml secrets.y*ml .secrets* client_secret*.json service?account*.json auth.json
    token token.json kubeconfig
""".split()
_HARMLESS_SUFFIXES = (".example", ".sample", ".template", ".dist", ".pub")


def plain_parts(path: PurePath) -> list[str]:
    """Return the parts of a path without what Windows ignores in a name.

    That is letter case, trailing dots and spaces, and a `:stream` suffix.
    """
    return [part.lower().partition(":")[0].rstrip(". ") for part in path.parts]


def is_secret(path: PurePath) -> bool:
    parts = plain_parts(path)
    if _FOLDERS.intersection(parts) or parts[-2:] == ["gh", "hosts.yml"]:
        return True
    name = parts[-1] if parts else ""
    return not name.endswith(_HARMLESS_SUFFIXES) and any(fnmatchcase(name, glob) for glob in _FILES)
