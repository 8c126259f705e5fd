--- Commands that can take long. They show their progress on the command line, and can be cancelled.
local server = require('nir.server')
local view = require('nir.view')

local M = {}

--- What cancels each job, by its command and its source.
---@type table<string, fun()>
local running = {}

vim.api.nvim_create_autocmd('LspProgress', {
  group = vim.api.nvim_create_augroup('nir.job', {}),
  pattern = 'report',
  callback = function(event)
    local client, report = vim.lsp.get_client_by_id(event.data.client_id), event.data.params.value
    if next(running) and client and client.name == 'nir' and report.message and vim.fn.mode(1) == 'n' then
      local text = ('%s: %s (:NirLog cancel)'):format(report.title, report.message)
      vim.api.nvim_echo({ { vim.fn.printf('%.*S', vim.v.echospace, text) } }, false, {})
    end
  end,
})

--- Runs a command, in place of the same one on the same source.
--- `is_awaited` is false if the user has turned to something else since, from which they must not be pulled away.
---@param title string
---@param command string
---@param at nir.At
---@param more table?
---@param on_result fun(result: table, is_awaited: boolean)
function M.run(title, command, at, more, on_result)
  local window, buffer = vim.api.nvim_get_current_win(), vim.api.nvim_get_current_buf()
  local key = command .. at.uri
  if running[key] then
    running[key]()
  end
  view.tell_briefly(title .. '… (:NirLog cancel)')
  running[key] = server.execute(command, at, more, function(result)
    on_result(result, window == vim.api.nvim_get_current_win() and buffer == vim.api.nvim_get_current_buf())
  end, function()
    running[key] = nil
  end)
end

function M.cancel()
  view.tell(next(running) and 'Cancelled' or 'Nothing is running')
  for key, cancel in pairs(running) do
    running[key] = nil
    cancel()
  end
end

return M
