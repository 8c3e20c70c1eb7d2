name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    env:
      # The oldest Rust that the crates support.
      RUSTUP_TOOLCHAIN: 1.95.0
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component clippy,rustfmt --target x86_64-pc-windows-msvc
      - run: .ci/run

  wheel:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      # It builds in a container with an old glibc, so that the wheel runs on older systems too.
      - uses: PyO3/maturin-action@v1
        with:
          args: --release --manifest-path crates/fieldstate-py/Cargo.toml --out dist
          manylinux: "2_28"
          rust-toolchain: 1.95.0
      - uses: actions/setup-python@v5
        with:
          python-version: "3.10"
      - run: sudo apt-get update && sudo apt-get install --yes libvulkan1 mesa-vulkan-drivers
      - run: pip install dist/*.whl
      - run: python -c "import fieldstate as fs; fs.Scene('gpu-state').step(60)" && fieldstate run --headless --steps 60
      - uses: actions/upload-artifact@v4
        with:
          name: wheel
          path: dist/*.whl
