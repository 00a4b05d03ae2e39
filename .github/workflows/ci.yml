name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  checks:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    # .ci/run needs root on Debian. Its test hosts are namespaces, cgroups and overlays, so the
    # container is privileged, and their images and disks go on volumes, which are no overlays.
    container:
      image: debian:12
      options: --privileged --init
      volumes:
        - /root/.cache
        - /tmp
    env:
      XDG_CACHE_HOME: /root/.cache
    steps:
      # Without git, the checkout would be no repository, and a test clones it.
      - run: apt-get -q update && apt-get -qy install --no-install-recommends ca-certificates git
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: git config --system safe.directory "$GITHUB_WORKSPACE"
      # For Terraform and the Kubernetes API server, which Debian lacks.
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none
      - run: .ci/run
