--- Drives the plugin in a real Neovim, as a user would: `nvim --clean -l editors/neovim/tests/run.lua [LOG]`
--- from the repository's root, after `cargo build --release` or with nir-lsp on PATH. LOG is an every-pass log.
--- ONLY is a Lua pattern for the names of the tests to run.
local folder = vim.fs.dirname(arg[0])
local editor = dofile(vim.fs.joinpath(folder, 'editor.lua'))
for _, name in ipairs({ 'basics', 'shaders', 'logs', 'faults', 'driver', 'figures', 'pressure', 'compare', 'mesa', 'real' }) do
  assert(loadfile(vim.fs.joinpath(folder, name .. '.lua')))(editor)
end
editor.finish()
