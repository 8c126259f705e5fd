-- Detects NIR, starts the server for it and defines the commands. See `:help nir`.

if vim.g.loaded_nir then
  return
end
vim.g.loaded_nir = true

if vim.fn.has('nvim-0.11') == 0 then
  vim.notify('nir-lsp needs Neovim 0.11 or later', vim.log.levels.ERROR)
  return
end

--- A dump has its header on the first line, and a log after some other output.
---@param buffer integer?
---@return string?
local function by_content(_, buffer)
  for _, line in ipairs(buffer and vim.api.nvim_buf_get_lines(buffer, 0, 200, false) or {}) do
    if line:find('shader: MESA_SHADER_', 1, true) then
      return 'nir'
    end
  end
end

vim.filetype.add({
  extension = { nir = 'nir' },
  pattern = {
    ['.*%.log'] = by_content,
    ['.*%.txt'] = by_content,
    ['.*'] = { by_content, { priority = -math.huge } },
  },
})

vim.lsp.enable('nir')

--- Defines a command that the module `nir.NAME` runs and completes.
---@param command string
---@param name string
---@param options vim.api.keyset.user_command
local function define(command, name, options)
  options.complete = options.nargs
    and function(lead)
      return vim.tbl_filter(function(word)
        return vim.startswith(word, lead)
      end, require('nir.' .. name).complete())
    end
  vim.api.nvim_create_user_command(command, function(call)
    require('nir.' .. name).run(call.fargs[1], call.bang)
  end, options)
end

define('NirPreview', 'preview', { nargs = '?', desc = "Show the shader's AMD or AGX code in a live split" })
define('NirPass', 'pass', { nargs = '?', bang = true, desc = 'Show what a pass would do; with !, apply it' })
define('NirLog', 'log', { nargs = '?', desc = "List a log's passes, or search them" })
define('NirGraph', 'graph', { desc = "Show the shader's control-flow graph" })
