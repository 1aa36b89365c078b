# Attaches the Windows installer, the portable zip and the wheel to the release of a tag such as v0.2.0.
name: Release

on:
  push:
    tags: ["v*"]

permissions: {}

jobs:
  build:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11" # the installer gets the Python that builds it
      - name: Check that the tag names this version
        run: |
          version=$(python -c 'import provisioner; print(provisioner.__version__)')
          if [ "$GITHUB_REF_NAME" != "v$version" ]; then
            echo "The tag is $GITHUB_REF_NAME, but provisioner/__init__.py says $version." >&2
            exit 1
          fi
      - name: Install NSIS
        run: sudo apt-get update && sudo apt-get install -y --no-install-recommends nsis
      - name: Build
        run: |
          python scripts/dev.py installer -o dist
          python -m pip wheel --no-deps --wheel-dir dist .
          cd dist
          sha256sum gpuenv-* > SHA256SUMS.txt
      - uses: actions/upload-artifact@v4
        with:
          name: dist
          path: dist
          if-no-files-found: error

  attach: # apart from the build, so that no downloaded package runs beside a token that can write
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: dist
          path: dist
      - name: Attach the files
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          if gh release view "$GITHUB_REF_NAME" > /dev/null 2>&1; then
            gh release upload "$GITHUB_REF_NAME" dist/* --clobber
          else
            gh release create "$GITHUB_REF_NAME" dist/* --verify-tag --notes "CHANGELOG.md says what has changed."
          fi
