--- From what a search found to its line, both shaders' values and a reduced pair.
local highlight = require('nir.highlight')
local job = require('nir.job')
local server = require('nir.server')
local source = require('nir.source')
local view = require('nir.view')

local M = {}

vim.api.nvim_set_hl(0, 'NirWrongValue', { link = 'DiagnosticVirtualTextError', default = true })

---@class nir.Found
---@field copy nir.Copy
---@field message string
---@field line integer
---@field origin { message: string, hunk: string }?
---@field counterexample table?

--- Shows the message and the hunk at the cursor, until that moves.
---@param origin { message: string, hunk: string }
local function explain(origin)
  local buffer, line = vim.api.nvim_get_current_buf(), vim.fn.line('.')
  -- Any sooner, and the move to this line would close it.
  vim.api.nvim_create_autocmd('SafeState', {
    once = true,
    callback = function()
      if buffer == vim.api.nvim_get_current_buf() and line == vim.fn.line('.') then
        local lines = vim.split(origin.message .. '\n' .. origin.hunk, '\n', { trimempty = true })
        local options = { border = 'single', focus = false, wrap = false, title = ' The first wrong value ' }
        vim.lsp.util.open_floating_preview(lines, 'diff', options)
      end
    end,
  })
end

---@param uri string
---@param found nir.Found
function M.go_to(uri, found)
  server.execute('nir.shaderText', source.at_copy(uri, found.copy), nil, function(shader)
    local line, origin = shader.startLine + found.line - found.copy.line, found.origin
    source.go_to(uri, line)
    if not origin then
      return
    end
    -- The line itself has the instruction that the message starts with.
    local remark = origin.message:gsub('^`.-` ', ''):gsub('`', '')
    if highlight.set('fault', uri, shader.version, { line }, { virt_text = { { ' ' .. remark, 'NirWrongValue' } } }) then
      explain(origin)
    end
  end)
end

--- Shows a copy and its predecessor, with their values on inputs on which they differ.
---@param at nir.At
---@param counterexample table? Without one, the server looks for such inputs
function M.values(at, counterexample)
  job.run('Running a pair of ' .. source.name(at.uri), 'nir.logValues', at, { counterexample = counterexample }, function(values)
    local titles = { ('Thread %d before   q close'):format(values.thread), 'After ' .. values.name }
    require('nir.diff').open(values, source.at_copy(at.uri, values.copy), titles)
    local mark = { virt_text = { { ' ← wrong', 'NirWrongValue' } } }
    vim.api.nvim_buf_set_extmark(0, vim.api.nvim_create_namespace('nir.fault'), values.afterLine, 0, mark)
    -- The values are at the ends of long lines.
    for _, window in ipairs(vim.api.nvim_tabpage_list_wins(0)) do
      vim.wo[window][0].wrap, vim.wo[window][0].breakindent = true, true
    end
    view.tell_briefly(values.summary)
  end)
end

--- Shrinks a copy and its predecessor into a new buffer, which is the user's to edit and write.
---@param at nir.At
function M.reduce(at)
  job.run('Reducing a pair of ' .. source.name(at.uri), 'nir.logReduce', at, nil, function(reduced, is_awaited)
    local buffer = vim.api.nvim_create_buf(true, false)
    vim.api.nvim_buf_set_lines(buffer, 0, -1, false, vim.split(reduced.text:gsub('\r?\n$', ''), '\r?\n'))
    vim.bo[buffer].filetype = 'nir'
    if is_awaited then
      vim.cmd.sbuffer({ buffer, mods = { tab = vim.fn.tabpagenr(), silent = true } })
    end
    view.tell(is_awaited and reduced.summary or ('%s It is in buffer %d.'):format(reduced.summary, buffer))
  end)
end

return M
