--- The pass list of a log, which follows the log, with what the latest search found in it.
local Watch = require('nir.watch')
local source = require('nir.source')
local view = require('nir.view')

local M = {}

local WIDTH = 44
local ORDERS = { log = 'in order', change = 'largest change first' }
local colours = vim.api.nvim_create_namespace('nir.log')

--- A shader as one pass left it.
---@class nir.Copy
---@field shader integer
---@field pass string
---@field line integer
---@field instructions integer
---@field change integer?
---@field errors integer
---@field cutOff boolean
---@field fingerprint string

---@class nir.Search
---@field found { copy: nir.Copy, line: integer }?
---@field undecided { copy: nir.Copy, reason: string }[]
---@field summary string
---@field headline string
---@field fingerprint string

---@alias nir.Row { text: string, highlight: string?, copy: nir.Copy? }

---@class nir.List
---@field buffer integer
---@field watch nir.Watch
---@field order 'log'|'change'
---@field rows nir.Row[]
---@field search nir.Search?
---@field moves_cursor boolean Whether the next answer puts the cursor on its first pass

--- By their buffers.
---@type table<integer, nir.List>
local lists = {}

---@param copy nir.Copy
---@param mark 'found'|'skipped'|nil By a search
---@return nir.Row
local function row_of(copy, mark)
  local change = copy.change and copy.change ~= 0 and ('%+d'):format(copy.change) or ''
  local size = copy.cutOff and 'cut off' or tostring(copy.instructions)
  mark = copy.errors > 0 and 'invalid' or mark
  local highlight = (mark == 'skipped' or copy.cutOff) and 'DiagnosticWarn'
    or mark and 'DiagnosticError'
    or change ~= '' and (copy.change < 0 and 'Added' or 'Changed')
  local text = ('%5s %7s  %s%s'):format(change, size, copy.pass, mark and ('  (%s)'):format(mark) or '')
  return { text = text, highlight = highlight or nil, copy = copy }
end

--- What a search found and skipped, and its marks by shader.
---@param search nir.Search
---@return nir.Row[], table<integer, string>
local function report(search)
  local found = search.found and search.found.copy
  local rows, marks = { { text = search.summary, highlight = found and 'DiagnosticError', copy = found } }, {}
  for _, skipped in ipairs(search.undecided) do
    local text = ('Skipped %s (shader %d): %s'):format(skipped.copy.pass, skipped.copy.shader, skipped.reason)
    table.insert(rows, { text = text, highlight = 'DiagnosticWarn', copy = skipped.copy })
    marks[skipped.copy.shader] = 'skipped'
  end
  if found then
    marks[found.shader] = 'found'
  end
  table.insert(rows, { text = '' })
  return rows, marks
end

---@param list nir.List
---@param log { histories: { name: string, copies: nir.Copy[] }[], note: string?, fingerprint: string }
---@return nir.Row[]
local function rows_of(list, log)
  if log.note then
    return { { text = log.note, highlight = 'WarningMsg' } }
  end
  local rows, marks = {}, {}
  if list.search and list.search.fingerprint == log.fingerprint then
    rows, marks = report(list.search)
  end
  table.insert(rows, { text = '<CR> diff   o go to   s sort   q close', highlight = 'Comment' })
  for _, history in ipairs(log.histories) do
    table.insert(rows, { text = history.name, highlight = 'Title' })
    for _, copy in ipairs(history.copies) do
      table.insert(rows, row_of(copy, marks[copy.shader]))
    end
  end
  return rows
end

---@param list nir.List
local function set_title(list)
  local state = list.watch.is_current and list.watch:note() or '[reading] '
  view.title(list.buffer, ('%s%s, %s'):format(state, source.name(list.watch.uri), ORDERS[list.order]))
end

---@param list nir.List
---@param rows nir.Row[]
local function render(list, rows)
  list.rows = rows
  view.fill(list.buffer, vim.tbl_map(function(row)
    return (row.text:gsub('\n', ' '))
  end, rows))
  vim.api.nvim_buf_clear_namespace(list.buffer, colours, 0, -1)
  for index, row in ipairs(rows) do
    if row.highlight then
      vim.api.nvim_buf_set_extmark(list.buffer, colours, index - 1, 0, { end_col = #row.text, hl_group = row.highlight })
    end
    if row.copy and list.moves_cursor then
      list.moves_cursor = false
      for _, window in ipairs(vim.fn.win_findbuf(list.buffer)) do
        vim.fn.win_execute(window, ('call winrestview({"lnum": %d, "col": 0, "topline": 1})'):format(index))
      end
    end
  end
  set_title(list)
end

---@param buffer integer
---@param uri string
---@return nir.List
local function new(buffer, uri)
  local list = { buffer = buffer, order = 'log', rows = {}, moves_cursor = true }
  list.watch = Watch.new(buffer, uri, {
    question = function()
      return 'nir.log', { uri = uri }, { order = list.order }
    end,
    on_answer = function(log, failure)
      render(list, rows_of(list, log or { note = failure }))
    end,
    on_outdated = function()
      set_title(list)
    end,
    on_close = function()
      lists[buffer] = nil
    end,
  })

  ---@param action fun(at: nir.At)
  local function on_copy(key, description, action)
    vim.keymap.set('n', key, function()
      local copy = (list.rows[vim.fn.line('.')] or {}).copy
      return copy and action({ uri = uri, shader = copy.shader, fingerprint = copy.fingerprint })
    end, { buffer = buffer, desc = description })
  end
  on_copy('<CR>', 'What did this pass change?', require('nir.log').diff)
  on_copy('o', 'Go to the shader', require('nir.log').go_to)
  vim.keymap.set('n', 's', function()
    list.order, list.moves_cursor = list.order == 'log' and 'change' or 'log', true
    list.watch:ask()
  end, { buffer = buffer, desc = 'Sort by change, or by order' })
  set_title(list)
  return list
end

--- Shows the list of a log, with a search's outcome if there is one.
---@param uri string
---@param search nir.Search?
---@return integer window
function M.show(uri, search)
  local buffer = view.buffer(uri, 'passes')
  local window = view.window(buffer, 'left', math.min(WIDTH, math.floor(vim.o.columns / 2)))
  for _, option in ipairs({ 'winfixwidth', 'cursorline', 'wrap', 'linebreak', 'breakindent' }) do
    vim.wo[window][0][option] = true
  end
  local list = lists[buffer] or new(buffer, uri)
  lists[buffer] = list
  if search then
    list.search, list.moves_cursor = search, true
  end
  list.watch:ask()
  return window
end

return M
