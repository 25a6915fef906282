"""The subcommands and options of each installer, as its own `--help` lists them."""

from dataclasses import dataclass, replace
from typing import Literal

from agentcli.base.language_names import LanguageName

# What a subcommand does with its operands:
#   install  installs them all             inject  installs all but the first
#   sync     installs from these files     create  fetches and runs `create-` and the first
#   run      fetches and runs the first    exec    runs them as a command, and fetches none
#   prefix   does nothing: another subcommand follows, for `workspace` after a name
Action = Literal["install", "inject", "sync", "create", "run", "exec", "prefix", "workspace"]


@dataclass(frozen=True)
class Installer:
    """Each text is a list of options. All but `switches_off` take a value."""

    language: LanguageName
    actions: dict[str, Action]  # by subcommand
    others: str = ""  # whose values are not needed
    packages: str = ""  # name further packages
    providers: str = ""  # name the package that has the program to run
    requirements: str = ""
    constraints: str = ""
    folders: str = ""
    indexes: str = ""  # name another source than the usual index
    switches_off: str = ""  # With one of them, it takes nothing from an index.
    variables: str = ""  # of the environment, that name another source

    @property
    def with_value(self) -> frozenset[str]:
        named = self.packages, self.providers, self.requirements, self.constraints
        return frozenset(" ".join([self.others, *named, self.folders, self.indexes]).split())


def _all(action: Action, subcommands: str) -> dict[str, Action]:
    return dict.fromkeys(subcommands.split(","), action)


_PIP_VARIABLES = "PIP_INDEX_URL PIP_EXTRA_INDEX_URL PIP_FIND_LINKS PIP_NO_INDEX PIP_CONFIG_FILE"
_UV_VARIABLES = """
    UV_INDEX UV_INDEX_URL UV_DEFAULT_INDEX UV_EXTRA_INDEX_URL UV_FIND_LINKS UV_CONFIG_FILE
"""
_NPM_VARIABLES = """
    npm_config_registry NPM_CONFIG_REGISTRY npm_config_userconfig NPM_CONFIG_USERCONFIG
"""
_PIP = Installer(
    "python",
    _all("install", "install,download,wheel"),
    """
    -C -d -e -t -w --abi --all-releases --build-constraint --build-option --cache-dir --cert
    --client-cert --config-settings --dest --editable --exists-action --global-option --group
    --implementation --keyring-provider --log --no-binary --only-binary --only-final --platform
    --prefix --progress-bar --proxy --python --python-version --refresh-package --report
    --requirements-from-script --resume-retries --retries --root --root-user-action --src --target
    --timeout --default-timeout --trusted-host --upgrade-strategy --uploaded-prior-to
    --use-deprecated --use-feature --wheel-dir
    """,
    requirements="-r --requirement --requirements",
    constraints="-c --constraint",
    indexes="-i --index-url --index --extra-index-url --extra-index -f --find-links",
    switches_off="--no-index",
    variables=_PIP_VARIABLES,
)
_UV = Installer(
    "python",
    _all("install", "add,pip install,tool install")
    | {"pip sync": "sync", "tool run": "run", "run": "exec"},
    """
    -b -C -e -p -P -t --allow-insecure-host --bounds --branch --build-constraint --build-constraints
    --cache-dir --cert --color --config-setting --config-settings --config-settings-package
    --editable --env-file --exclude-newer --exclude-newer-package --excludes --extra --fork-strategy
    --group --index-strategy --keyring-provider --link-mode --marker --no-binary --no-binary-package
    --no-build-isolation-package --no-build-package --no-editable-package --no-extra --no-group
    --no-install-package --no-sources-package --only-binary --only-group --optional --output-format
    --override --overrides --package --prefix --prerelease --prerelease-package --project --python
    --python-platform --python-preference --python-version --refresh-package --reinstall-package
    --resolution --rev --tag --target --torch-backend --trusted-host --upgrade-group
    --upgrade-package --with-editable
    """,
    packages="-w --with --with-executables-from",
    providers="--from",
    requirements="-r --requirement --requirements --with-requirements",
    constraints="-c --constraint --constraints",
    folders="--directory",
    indexes="""
    -f -i --config-file --default-index --extra-index-url --find-links --index --index-url
    """,
    switches_off="--no-index --offline --workspace",
    variables=_UV_VARIABLES,
)
_NPM = Installer(
    "javascript",
    _all("install", "install,add,i,in,ins,inst,insta,instal,isnt,isnta,isntal,isntall")
    | _all("install", "install-test,it")
    | _all("run", "exec,x")
    | _all("create", "init,create,innit"),
    """
    -c -L -m -w --access --allow-directory --allow-file --allow-git --allow-remote --allow-scripts
    --also --audit-level --auth-type --before --ca --cache --cache-max --cache-min --cafile --call
    --cert --cpu --depth --fetch-retries --fetch-retry-factor --fetch-retry-maxtimeout
    --fetch-retry-mintimeout --fetch-timeout --git --https-proxy --include --init-author-email
    --init-author-name --init-author-url --init-license --init-module --init-type --init-version
    --install-strategy --key --libc --local-address --location --lockfile-version --loglevel
    --logs-dir --logs-max --maxsockets --min-release-age --min-release-age-exclude --node-gyp
    --node-options --noproxy --omit --only --os --otp --proxy --replace-registry-host --save-prefix
    --scope --script-shell --shell --tag --umask --user-agent --workspace
    """,
    providers="--package",
    folders="-C --prefix",
    indexes="--registry --reg --userconfig --globalconfig",
    switches_off="--offline --no-install --no --no-yes -n",
    variables=_NPM_VARIABLES,
)
_PNPM = Installer(
    "javascript",
    _all("install", "add,install,i") | {"dlx": "run", "create": "create", "exec": "exec"},
    """
    -F --allow-build --changed-files-ignore-pattern --child-concurrency --cpu --filter --filter-prod
    --global-dir --hoist-pattern --libc --lockfile-dir --loglevel --modules-dir
    --network-concurrency --node-linker --os --package-import-method --public-hoist-pattern
    --reporter --resolution-mode
    --save-catalog-name --save-prefix --store-dir --test-pattern --trust-policy
    --trust-policy-exclude --trust-policy-ignore-after --virtual-store-dir
    """,
    providers="--package",
    folders="-C --dir --prefix",
    indexes="--registry",
    switches_off="--offline --workspace",
    variables=_NPM_VARIABLES,
)
_BUN = Installer(
    "javascript",
    _all("install", "add,a,install,i") | {"x": "run", "create": "create"},
    """
    -F --backend --ca --cache-dir --cafile --concurrent-scripts --cpu --env-file --filter --libc
    --linker --minimum-release-age --minimum-release-age-excludes --network-concurrency --omit --os
    """,
    providers="--package",
    folders="--cwd",
    indexes="--registry -c --config",
    switches_off="--no-install",
    variables=f"{_NPM_VARIABLES} BUN_CONFIG_REGISTRY",
)
# A program that has no subcommands has its action under "".
INSTALLERS = {
    "pip": _PIP,
    "uv": _UV,
    "uvx": replace(_UV, actions={"": "run"}),
    "pip-sync": replace(_PIP, actions={"": "sync"}, others="--pip-args --python-executable"),
    "rye": Installer(
        "python",
        _all("install", "add,install"),
        "-p --branch --features --optional --pin --pyproject --python --rev --tag",
        indexes="--git --path --url",
    ),
    "pipx": Installer(
        "python",
        {"install": "install", "inject": "inject", "run": "run"},
        """
        --app --backend --cooldown --fetch-python --include-resources-from --lock --output
        --pip-args --python --python-args --suffix --upgrade-strategy
        """,
        packages="--with --preinstall",
        providers="--spec",
        requirements="-r --requirement",
        indexes="-i --index-url",
        variables=f"{_PIP_VARIABLES} {_UV_VARIABLES}",
    ),
    "poetry": Installer(
        "python",
        {"add": "install", "self add": "install", "run": "exec"},
        "-E -G -P --extras --group --markers --optional --platform --project --python",
        folders="-C --directory",
        indexes="--source",
    ),
    "pdm": Installer(
        "python",
        {"add": "install", "self add": "install", "run": "exec"},
        """
        -c -C -e -G -k -L --config --config-setting --editable --group --lockfile --override
        --pip-args --skip --venv
        """,
        folders="-p --project",
        variables="PDM_PYPI_URL",
    ),
    "pipenv": Installer(
        "python",
        {"install": "install", "run": "exec"},
        """
        -e --categories --config-settings --editable --extra-pip-args --extras --python --resolver
        """,
        requirements="-r --requirements",
        indexes="-i --index --pypi-mirror",
        variables=f"{_PIP_VARIABLES} PIPENV_PYPI_MIRROR",
    ),
    "npm": _NPM,
    "npx": replace(_NPM, actions={"": "run"}, providers="-p --package"),
    "pnpm": _PNPM,
    "pnpx": replace(_PNPM, actions={"": "run"}),
    "yarn": Installer(
        "javascript",
        {
            "add": "install",
            "dlx": "run",
            "create": "create",
            "exec": "exec",
            "global": "prefix",
            "workspace": "workspace",
        },
        """
        --cache-folder --global-folder --https-proxy --link-folder --mode --modules-folder --mutex
        --network-concurrency --network-timeout --otp --preferred-cache-folder --prefix --proxy
        """,
        providers="-p --package",
        folders="--cwd",
        indexes="--registry --use-yarnrc",
        switches_off="--offline",
        variables=f"{_NPM_VARIABLES} YARN_REGISTRY YARN_NPM_REGISTRY_SERVER",
    ),
    "bun": _BUN,
    "bunx": replace(_BUN, actions={"": "run"}, providers="-p --package"),
    "cargo": Installer(
        "rust",
        _all("install", "add,install,binstall"),
        """
        -F -j -p -Z --base --bin --branch --color --example --features --jobs --manifest-path
        --message-format --package --profile --rename --rev --root --tag --target --target-dir
        --vers --version
        """,
        folders="-C",
        indexes="--registry --index --git --path --config",
        switches_off="--offline",
        variables="CARGO_REGISTRY_DEFAULT",
    ),
}
# Where one subcommand reads an option in its own way.
SUBCOMMAND_VALUES = {("uv", "add"): {"-m", "--script"}, ("bun", "x"): {"-p"}}
