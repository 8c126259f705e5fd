vim.bo.commentstring = '// %s'
vim.bo.expandtab = true
vim.bo.shiftwidth = 4
vim.b.undo_ftplugin = 'setlocal commentstring< expandtab< shiftwidth< | lua vim.treesitter.stop()'

require('nir.detect').ensure_name(vim.api.nvim_get_current_buf())
require('nir.parser').highlight(vim.api.nvim_get_current_buf())
require('nir.server').warn_if_missing()
