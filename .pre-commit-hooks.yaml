- id: agent-check
  name: agent check
  description: Find packages, names and keywords that your versions do not have.
  entry: agentcli check --force-exclude --yes
  language: python
  files: (?i)\.(py|pyw|ipynb|md|[cm]?[jt]s|[jt]sx|rs)$
  require_serial: true
- id: agent-check-pkg
  name: agent check-pkg
  description: Say whether the packages of a manifest exist and are fit to install.
  entry: agentcli check-pkg --quiet
  language: python
  files: (^|/)(requirements[^/]*\.txt|pyproject\.toml|setup\.cfg|Pipfile|environment\.ya?ml|package\.json|Cargo\.toml)$
  require_serial: true
