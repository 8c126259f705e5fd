# Copy to .github/workflows/nir.yml, or for Forgejo and Gitea to .forgejo/workflows/nir.yml or .gitea/workflows/nir.yml.
# The runner needs Rust and a C compiler, as GitHub's has.
# Set the repository variable NIR_LSP_REPOSITORY to the URL that you cloned nir-lsp from.
name: NIR
on: [push, pull_request]
permissions:
  contents: read
jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - run: cargo install --locked --git "$NIR_LSP_REPOSITORY" nir-lsp
        env:
          NIR_LSP_REPOSITORY: ${{ vars.NIR_LSP_REPOSITORY }}
      - run: find . -name '*.nir' -exec nir-lsp check {} +
