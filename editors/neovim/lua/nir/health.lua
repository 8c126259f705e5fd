--- :checkhealth nir
local M = {}

function M.check()
  vim.health.start('nir-lsp')
  local command = vim.lsp.config.nir.cmd
  if type(command) ~= 'table' then
    vim.health.info('The server is started by a function of your own')
  elseif vim.fn.executable(command[1]) == 0 then
    vim.health.error('The server was not found', require('nir.server').how_to_install)
  else
    local version = vim.system({ command[1], '--version' }, { text = true }):wait()
    local report = version.code == 0 and vim.health.ok or vim.health.error
    report(('%s: %s'):format(vim.fn.exepath(command[1]), vim.trim(version.stdout .. version.stderr)))
  end

  local failure = require('nir.parser').load()
  if failure then
    vim.health.error('The tree-sitter parser did not load: ' .. failure, 'Install a C compiler, or set $CC')
  elseif vim.treesitter.query.get('nir', 'highlights') then
    vim.health.ok('The tree-sitter parser and its queries load')
  else
    vim.health.error('The highlight queries were not found', 'Check out the plugin with symbolic links')
  end
end

return M
