--- The pass list of a log, which follows the log, with what the latest search found in it.
local Watch = require('nir.watch')
local fault = require('nir.fault')
local source = require('nir.source')
local view = require('nir.view')

local M = {}

local WIDTH = 44
local ORDERS = { log = 'in order', change = 'largest change first' }
local MARKS = { invalid = 'DiagnosticError', found = 'DiagnosticError', skipped = 'DiagnosticWarn', assumed = 'DiagnosticHint' }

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
---@field found nir.Found?
---@field undecided { copy: nir.Copy, reason: string }[]
---@field assumed { copy: nir.Copy, assumptions: string[] }[]
---@field summary string
---@field headline string
---@field fingerprint string

---@class nir.Row: nir.Line
---@field copy nir.Copy?
---@field open fun(at: nir.At)? What <CR> does, in place of showing the diff
---@field go_to fun()? What `o` does, in place of going to the shader

---@class nir.List
---@field buffer integer
---@field watch nir.Watch
---@field order 'log'|'change'
---@field rows nir.Row[]
---@field moves_cursor boolean Whether the next answer puts the cursor on its first pass

--- By their buffers.
---@type table<integer, nir.List>
local lists = {}

--- The latest of each log, by its URI, so that it is still there when the list is opened again.
---@type table<string, nir.Search>
local searches = {}

---@param copy nir.Copy
---@param mark 'found'|'skipped'|'assumed'|nil By a search
---@return nir.Row
local function row_of(copy, mark)
  local change = copy.change and copy.change ~= 0 and ('%+d'):format(copy.change) or ''
  local size = copy.cutOff and 'cut off' or tostring(copy.instructions)
  mark = copy.errors > 0 and 'invalid' or mark
  local highlight = copy.cutOff and 'DiagnosticWarn'
    or MARKS[mark]
    or change ~= '' and (copy.change < 0 and 'Added' or 'Changed')
  local text = ('%5s %7s  %s%s'):format(change, size, copy.pass, mark and ('  (%s)'):format(mark) or '')
  return { text = text, highlight = highlight or nil, copy = copy }
end

--- The outcome of a search, with the ways to look into what it found.
---@param uri string
---@param search nir.Search
---@return nir.Row[]
local function outcome(uri, search)
  local found = search.found
  if not found then
    return { { text = search.summary } }
  end
  local function go_to()
    fault.go_to(uri, found)
  end
  local function values(at)
    fault.values(at, found.counterexample)
  end
  local function row(text, highlight, open)
    return { text = text, highlight = highlight, copy = found.copy, open = open, go_to = go_to }
  end
  if not found.counterexample then
    return { row(search.summary, MARKS.found) }
  end
  -- The inputs come last, since they can fill the window.
  return {
    row(search.headline .. (found.origin and (' %s.'):format(found.origin.message) or ''), MARKS.found),
    row("> Show both shaders' values", 'Special', values),
    row('> Reduce this pair', 'Special', fault.reduce),
    row('So ' .. found.message .. '.'),
  }
end

--- What a search found, skipped and assumed, and its marks by shader.
---@param uri string
---@param search nir.Search
---@return nir.Row[], table<integer, string>
local function report(uri, search)
  local rows, marks, found = outcome(uri, search), {}, search.found and search.found.copy
  local function remark(mark, format, copy, reason)
    table.insert(rows, { text = format:format(copy.pass, copy.shader, reason), highlight = MARKS[mark], copy = copy })
    marks[copy.shader] = mark
  end
  for _, pair in ipairs(search.undecided) do
    remark('skipped', 'Skipped %s (shader %d): %s', pair.copy, pair.reason)
  end
  for _, pair in ipairs(search.assumed) do
    remark('assumed', 'Assumed for %s (shader %d): %s', pair.copy, table.concat(pair.assumptions, '; '))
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
  local rows, marks, search = {}, {}, searches[list.watch.uri]
  if search and search.fingerprint == log.fingerprint then
    rows, marks = report(list.watch.uri, search)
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
  view.list(list.buffer, rows)
  for index, row in ipairs(rows) do
    if row.copy and list.moves_cursor then
      list.moves_cursor = false
      view.start_at(list.buffer, index)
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

  ---@param own 'open'|'go_to'
  ---@param usual fun(at: nir.At)
  local function on_copy(key, description, own, usual)
    vim.keymap.set('n', key, function()
      local at = M.at_cursor()
      return at and (list.rows[vim.fn.line('.')][own] or usual)(at)
    end, { buffer = buffer, desc = description })
  end
  on_copy('<CR>', 'What did this pass change?', 'open', require('nir.log').diff)
  on_copy('o', 'Go to the shader', 'go_to', require('nir.log').go_to)
  vim.keymap.set('n', 's', function()
    list.order, list.moves_cursor = list.order == 'log' and 'change' or 'log', true
    list.watch:ask()
  end, { buffer = buffer, desc = 'Sort by change, or by order' })
  set_title(list)
  return list
end

--- In a list, the copy of the row under the cursor.
---@return nir.At?
function M.at_cursor()
  local list = lists[vim.api.nvim_get_current_buf()]
  local copy = list and (list.rows[vim.fn.line('.')] or {}).copy
  return copy and source.at_copy(list.watch.uri, copy)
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
    searches[uri], list.moves_cursor = search, true
  end
  list.watch:ask()
  return window
end

return M
