# Fails a pull request whose pages lose something to a crawler. Copy it to .github/workflows, set the
# repository variables CUTLINE_GIT and CUTLINE_REV to Cutline's Git URL and a commit, and put your own
# build in its step.
name: Cutline
on: pull_request
permissions:
  contents: read

jobs:
  check:
    # The image has Google Chrome and rustup.
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4

      - id: cache
        uses: actions/cache@v4
        with:
          path: ~/.cargo/bin/cutline
          key: cutline-${{ runner.os }}-${{ vars.CUTLINE_REV }}

      - name: Install Cutline
        if: steps.cache.outputs.cache-hit != 'true'
        env:
          GIT: ${{ vars.CUTLINE_GIT }}
          REV: ${{ vars.CUTLINE_REV }}
        run: |
          rustup toolchain install 1.95 --profile minimal
          cargo +1.95 install --locked --git "$GIT" --rev "$REV" cutline

      - name: Build the site into dist
        run: npm ci && npm run build

      - name: Check what a crawler gets
        run: cutline check dist --client googlebot --format github
