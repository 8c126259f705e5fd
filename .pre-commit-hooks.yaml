# Both hooks run the `nir-lsp` on PATH.
- id: nir-check
  name: check NIR
  entry: nir-lsp check
  language: system
  files: \.nir$
- id: nir-fmt
  name: format NIR
  entry: nir-lsp fmt --write
  language: system
  files: \.nir$
