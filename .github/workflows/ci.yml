name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: bash .ci/run
        env:
          CHROMIUM: google-chrome

  other-systems:
    strategy:
      fail-fast: false
      matrix:
        os: [windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v5
      - uses: astral-sh/setup-uv@v6
      - run: uv run tabletrace ask -q "revenue by region"
      # These need no browser, local model, Linux sandbox or POSIX signal.
      - run: >-
          uv run --extra test pytest tests/workspace tests/query tests/agent/test_reader.py tests/agent/test_builtin.py
          tests/tabletrace/test_windows.py tests/tabletrace/test_migration.py

  image:
    if: github.event_name == 'push' && github.ref == 'refs/heads/main'
    needs: test
    runs-on: ubuntu-latest
    permissions:
      contents: read
      packages: write
    steps:
      - uses: actions/checkout@v5
      - uses: docker/login-action@v3
        with:
          registry: ghcr.io
          username: ${{ github.actor }}
          password: ${{ secrets.GITHUB_TOKEN }}
      - name: Build, try and publish
        run: |
          image="ghcr.io/${GITHUB_REPOSITORY,,}"
          docker build --tag "$image:latest" --tag "$image:$GITHUB_SHA" .
          docker run --rm "$image:latest" ask -q "revenue by region"
          docker push --all-tags "$image"
