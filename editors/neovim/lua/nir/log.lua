--- :NirLog: the passes of a log, what each changed, and the two searches.
local server = require('nir.server')
local view = require('nir.view')

local M = {}

local SEARCHES = { invalid = 'firstInvalid', behaviour = 'firstBehaviourChange' }
local colours = vim.api.nvim_create_namespace('nir.log')

---@alias nir.Copy { shader: integer, pass: string, line: integer, instructions: integer, change: integer?, errors: integer }

--- What the pass that made a shader changed.
---@param at nir.At
function M.diff(at)
  server.execute('nir.logDiff', at, nil, function(diff)
    if diff.unified == '' then
      return vim.notify(diff.copy.pass .. ' changed nothing but numbers')
    end
    view.diff(diff, { 'Before, renumbered to match', ('After %s   q close'):format(diff.copy.pass) })
  end)
end

---@param buffer integer
---@param search string
function M.search(buffer, search)
  server.execute('nir.' .. search, { buffer = buffer }, nil, function(result)
    if result.found then
      view.go_to(buffer, result.found.line)
    end
    vim.notify(result.summary)
  end)
end

---@param copy nir.Copy
---@return string text, string? highlight
local function describe(copy)
  local change = copy.change and copy.change ~= 0 and ('%+d'):format(copy.change) or ''
  local text = ('%6s %6d  %s%s'):format(change, copy.instructions, copy.pass, copy.errors > 0 and '  (invalid)' or '')
  return text, copy.errors > 0 and 'DiagnosticError' or change ~= '' and (copy.change < 0 and 'Added' or 'Changed') or nil
end

--- Fills the list, and returns the copy on each of its lines.
---@param buffer integer
---@param histories { name: string, copies: nir.Copy[] }[]
---@param by_change boolean
---@return table<integer, nir.Copy>
local function render(buffer, histories, by_change)
  local lines, highlights, copies = {}, {}, {}
  for _, history in ipairs(histories) do
    local ordered = vim.list_slice(history.copies)
    table.sort(ordered, function(a, b)
      local difference = by_change and (a.change or 0) - (b.change or 0) or 0
      return difference < 0 or difference == 0 and a.shader < b.shader
    end)
    table.insert(lines, history.name)
    highlights[#lines] = 'Title'
    for _, copy in ipairs(ordered) do
      local row = #lines + 1
      copies[row], lines[row], highlights[row] = copy, describe(copy)
    end
  end
  view.fill(buffer, lines)
  vim.api.nvim_buf_clear_namespace(buffer, colours, 0, -1)
  for row, highlight in pairs(highlights) do
    vim.api.nvim_buf_set_extmark(buffer, colours, row - 1, 0, { end_col = #lines[row], hl_group = highlight })
  end
  return copies
end

---@param source integer
local function list(source)
  server.execute('nir.log', { buffer = source }, nil, function(log)
    if #log.histories == 0 then
      return vim.notify('There is no shader here')
    end
    local buffer, by_change = view.scratch('passes'), false
    local window = view.split(buffer, 'left', true)
    vim.api.nvim_win_set_width(window, 44)
    vim.wo[window][0].winfixwidth, vim.wo[window][0].cursorline = true, true
    view.title(window, '<CR> diff   o go to   s sort   q close')
    local copies = render(buffer, log.histories, by_change)

    ---@param action fun(copy: nir.Copy)
    local function on_copy(key, description, action)
      vim.keymap.set('n', key, function()
        return copies[vim.fn.line('.')] and action(copies[vim.fn.line('.')])
      end, { buffer = buffer, desc = description })
    end
    on_copy('<CR>', 'What did this pass change?', function(copy)
      M.diff({ buffer = source, shader = copy.shader })
    end)
    on_copy('o', 'Go to the shader', function(copy)
      view.go_to(source, copy.line)
    end)
    vim.keymap.set('n', 's', function()
      by_change = not by_change
      copies = render(buffer, log.histories, by_change)
      vim.fn.cursor(2, 1)
    end, { buffer = buffer, desc = 'Sort by change, or by order' })
    vim.fn.cursor(2, 1)
  end)
end

---@return string[]
function M.complete()
  return { 'diff', 'invalid', 'behaviour' }
end

---@param what string?
function M.run(what)
  local at = server.at_cursor()
  if not what then
    list(at.buffer)
  elseif what == 'diff' then
    M.diff(at)
  elseif SEARCHES[what] then
    M.search(at.buffer, SEARCHES[what])
  else
    vim.notify('Use :NirLog, alone or with diff, invalid or behaviour', vim.log.levels.ERROR)
  end
end

return M
