-- Detects NIR, starts the server for it and defines the commands. See `:help nir`.

if vim.g.loaded_nir then
  return
end
vim.g.loaded_nir = true

if vim.fn.has('nvim-0.11') == 0 then
  vim.notify('nir-lsp needs Neovim 0.11 or later', vim.log.levels.ERROR)
  return
end

---@param buffer integer?
---@return string?
local function by_content(_, buffer)
  return require('nir.detect').filetype(buffer)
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

local group = vim.api.nvim_create_augroup('nir', {})
vim.api.nvim_create_autocmd({ 'TextChanged', 'TextChangedI', 'InsertLeave', 'StdinReadPost' }, {
  group = group,
  nested = true,
  callback = function(event)
    if vim.bo.filetype == '' and vim.bo.buftype == '' and vim.api.nvim_buf_get_name(0) == '' then
      require('nir.detect').pasted(event.event)
    end
  end,
})
vim.api.nvim_create_autocmd('SessionLoadPost', {
  group = group,
  -- It comes once for each buffer, in that buffer.
  pattern = 'nir://*/*',
  callback = function(event)
    vim.schedule(function()
      require('nir.session').restore(event.buf)
    end)
  end,
})
vim.api.nvim_create_autocmd('LspAttach', {
  group = group,
  callback = function(event)
    local client = vim.lsp.get_client_by_id(event.data.client_id)
    if client and client.name == 'nir' then
      require('nir.mesa').offer(client)
    end
  end,
})

--- Defines a command that the module `nir.NAME` runs and completes.
---@param command string
---@param name string
---@param options vim.api.keyset.user_command
local function define(command, name, options)
  options.complete = options.complete
    or options.nargs
    and function(lead)
      return vim.tbl_filter(function(word)
        return vim.startswith(word, lead)
      end, require('nir.' .. name).complete())
    end
  vim.api.nvim_create_user_command(command, function(call)
    require('nir.' .. name).run(call.fargs[1], call.bang, call.fargs)
  end, options)
end

define('NirPreview', 'preview', { nargs = '?', desc = "Show the shader's AMD, AGX or driver's code in a live split" })
define('NirVerify', 'verify', { desc = "Check the driver's code against the NIR" })
define('NirPass', 'pass', { nargs = '?', bang = true, desc = 'Show what a pass would do; with !, apply it' })
define('NirExport', 'export', { desc = 'Write the shader as a unit test for Mesa, in a new buffer' })
define('NirLog', 'log', { nargs = '?', desc = "List a log's passes, search them, or look into a fault" })
define('NirGraph', 'graph', { desc = "Show the shader's control-flow graph" })
define('NirTrace', 'trace', { nargs = '?', desc = "Show one thread's values beside the shader's lines" })
define('NirMesa', 'mesa', { nargs = '?', bang = true, complete = 'dir', desc = 'Use a Mesa checkout; with !, stop' })
define('NirSlice', 'slice', { bang = true, desc = 'Highlight what feeds this line; with !, clear that' })
define('NirLive', 'live', { bang = true, desc = 'Highlight the values that are live here; with !, clear that' })
define('NirPressure', 'pressure', { nargs = '?', desc = 'Show or hide register pressure beside the lines, or go to its peak' })
define('NirCompare', 'compare', { nargs = '+', bar = true, complete = 'file', desc = 'List the shaders that differ between two files or folders' })
