# Both hooks run the `nir-lsp` on PATH, since pre-commit cannot build a workspace. It uses all cores by itself.
# Other tools write binary files whose names end in .nir.
- id: nir-check
  name: check NIR
  entry: nir-lsp check
  language: system
  files: \.nir$
  types: [text]
  require_serial: true
- id: nir-fmt
  name: format NIR
  entry: nir-lsp fmt --write
  language: system
  files: \.nir$
  types: [text]
  require_serial: true
