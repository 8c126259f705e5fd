-- Plugin managers add this repository's root to 'runtimepath', and the Neovim plugin is further down.
local plugin = vim.fs.joinpath(vim.fn.fnamemodify(debug.getinfo(1, 'S').source:sub(2), ':p:h:h'), 'editors', 'neovim')
vim.opt.runtimepath:append(plugin)
dofile(vim.fs.joinpath(plugin, 'plugin', 'nir.lua'))
