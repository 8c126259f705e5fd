# Add to .gitlab-ci.yml. Set the CI variable NIR_LSP_REPOSITORY to the URL that you cloned nir-lsp from.
nir:
  image: rust:1
  script:
    - cargo install --locked --git "$NIR_LSP_REPOSITORY" nir-lsp
    - find . -name '*.nir' -exec nir-lsp check {} +
