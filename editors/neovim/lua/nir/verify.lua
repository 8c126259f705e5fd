--- :NirVerify: checks the driver's code against the NIR, and goes to what is wrong.
local job = require('nir.job')
local source = require('nir.source')
local view = require('nir.view')

local M = {}

local LEVELS = { same = vim.log.levels.INFO, undecided = vim.log.levels.WARN, different = vim.log.levels.ERROR }

---@param at nir.At
function M.show(at)
  local buffer = source.buffer(at.uri)
  local tick = buffer and vim.b[buffer].changedtick
  ---@param result { verdict: string, message: string, line: integer? }
  job.run('Verifying ' .. source.name(at.uri), 'nir.verify', at, nil, function(result, is_awaited)
    if buffer and not (vim.api.nvim_buf_is_loaded(buffer) and vim.b[buffer].changedtick == tick) then
      return view.tell(source.name(at.uri) .. ' changed while it was verified. Verify it again', vim.log.levels.WARN)
    end
    if result.line and is_awaited then
      source.go_to(at.uri, result.line)
    end
    view.tell(result.message, LEVELS[result.verdict])
  end)
end

function M.run()
  M.show(source.at_cursor())
end

return M
