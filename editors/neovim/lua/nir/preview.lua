--- :NirPreview: machine code in a split that follows edits, with the cursor linked both ways.
local Watch = require('nir.watch')
local source = require('nir.source')
local view = require('nir.view')

local M = {}

--- The server takes `amd` for the dump's own generation.
local NAMES = { 'amd', 'agx', 'driver', 'gfx1030', 'gfx1100', 'gfx1201' }
local ALIASES = { agx = 'g13', g13 = 'g13' }

local registers = vim.api.nvim_create_namespace('nir.registers')
vim.api.nvim_set_hl(0, 'NirLinked', { link = 'Visual', default = true })

---@class nir.Preview
---@field listing integer
---@field target string
---@field watch nir.Watch
---@field links integer The namespace of its marks on linked lines
---@field linked integer? The source's buffer when it was last marked, which may have been renamed since
---@field wanted nir.At? What the user asked for, until that is answered
---@field answer table? The latest result
---@field code table? The result that the listing shows, which is an earlier one if the latest has an error

--- By their listings.
---@type table<integer, nir.Preview>
local previews = {}

--- The lines of the listing, if they are the code of the source as it is now.
---@param preview nir.Preview
---@return { line: integer? }[]
local function linked_lines(preview)
  return preview.watch.is_current and preview.code and preview.code == preview.answer and preview.code.lines or {}
end

--- Marks a line of the source (from 0) and the code that it became, and scrolls the side without the cursor to it.
---@param preview nir.Preview
---@param line integer?
local function link(preview, line)
  local rows, opened = {}, preview.watch.buffer
  for row, entry in ipairs(line and opened and linked_lines(preview) or {}) do
    if entry.line == line then
      table.insert(rows, row - 1)
    end
  end
  local sides = { [preview.listing] = rows }
  if preview.linked and vim.api.nvim_buf_is_loaded(preview.linked) then
    sides[preview.linked] = {}
  end
  preview.linked = opened
  if opened then
    sides[opened] = { rows[1] and line }
  end
  for buffer, marked in pairs(sides) do
    vim.api.nvim_buf_clear_namespace(buffer, preview.links, 0, -1)
    for _, row in ipairs(marked) do
      vim.api.nvim_buf_set_extmark(buffer, preview.links, row, 0, { line_hl_group = 'NirLinked' })
    end
    local window = vim.fn.bufwinid(buffer)
    local is_there = window == -1 or vim.list_contains(marked, vim.fn.line('.', window) - 1)
    if marked[1] and not is_there and buffer ~= vim.api.nvim_get_current_buf() then
      vim.api.nvim_win_set_cursor(window, { marked[1] + 1, 0 })
    end
  end
end

---@param preview nir.Preview
---@param result table
local function render(preview, result)
  view.fill(preview.listing, vim.tbl_map(function(entry)
    return entry.text
  end, result.lines))
  vim.api.nvim_buf_clear_namespace(preview.listing, registers, 0, -1)
  for row, entry in ipairs(result.lines) do
    local counts = {}
    for class, name in ipairs(result.registers) do
      counts[class] = entry.live[class] and ('%3d%s'):format(entry.live[class], name:sub(1, 1)) or '    '
    end
    local text = { { table.concat(counts) .. ' ', 'LineNr' } }
    vim.api.nvim_buf_set_extmark(preview.listing, registers, row - 1, 0, { virt_text = text, virt_text_pos = 'inline' })
  end
  local statistics = vim.tbl_map(function(statistic)
    return { { ('%s: %s'):format(statistic.name, statistic.value), 'Comment' } }
  end, result.statistics)
  vim.api.nvim_buf_set_extmark(preview.listing, registers, math.max(#result.lines - 1, 0), 0, { virt_lines = vim.list_extend({ {} }, statistics) })
end

---@param preview nir.Preview
---@param result table?
---@param failure string?
local function show(preview, result, failure)
  preview.wanted, preview.answer = nil, result
  vim.b[preview.listing].nir_shader = result and result.shader
  local problem = result and result.error
  if problem then
    failure = (problem.line and ('line %d: '):format(problem.line + 1) or '') .. problem.message
    -- The last listing stays while the user mends a line, but not one of another shader.
    if preview.code and preview.code.shader ~= result.shader then
      preview.code = nil
      view.fill(preview.listing, {})
      vim.api.nvim_buf_clear_namespace(preview.listing, registers, 0, -1)
    end
  elseif result then
    preview.code = result
    render(preview, result)
  end
  local subject = result and result.name or source.name(preview.watch.uri)
  if failure then
    view.title(preview.listing, (preview.code and '[stale] ' or '') .. subject, 'WarningMsg')
  else
    local heading = ('%s%s · %s'):format(preview.watch:note(), result.headline, subject)
    view.title(preview.listing, heading, result.gaps[1] and 'WarningMsg')
  end
  view.mark_stale(preview.listing, failure)
  link(preview, source.cursor_line(preview.watch.buffer))
end

---@param preview nir.Preview
---@param buffer integer That the cursor moved in
local function follow_cursor(preview, buffer)
  local line = vim.fn.line('.') - 1
  if buffer == preview.listing then
    link(preview, (linked_lines(preview)[line + 1] or {}).line)
  elseif buffer == preview.watch.buffer then
    link(preview, line)
    local answer = preview.watch.is_current and preview.answer
    if answer and (line < answer.startLine or line >= answer.endLine) then
      preview.watch:ask()
    end
  end
end

---@param listing integer
---@param uri string
---@param target string
---@return nir.Preview
local function new(listing, uri, target)
  local preview = { listing = listing, target = target, links = vim.api.nvim_create_namespace('nir.links.' .. target) }
  vim.bo[listing].filetype = 'nirlisting'
  view.title(listing, source.name(uri))
  preview.watch = Watch.new(listing, uri, {
    question = function()
      local line, last = source.cursor_line(preview.watch.buffer), preview.answer or preview.code or {}
      return 'nir.preview', preview.wanted or { uri = uri, line = line, shader = not line and last.shader or nil }, { target = target }
    end,
    on_answer = function(result, failure)
      show(preview, result, failure)
    end,
    on_outdated = function()
      link(preview, nil)
    end,
    on_close = function()
      previews[listing] = nil
      link(preview, nil)
    end,
  })
  vim.api.nvim_create_autocmd({ 'CursorMoved', 'CursorMovedI' }, {
    group = preview.watch.group,
    callback = function(event)
      follow_cursor(preview, event.buf)
    end,
  })
  return preview
end

--- Without a `shader` in `at`, it shows the one at the source's cursor.
---@param at nir.At
---@param target string
function M.open(at, target)
  local listing = view.buffer(at.uri, target)
  view.window(listing, 'right')
  local preview = previews[listing] or new(listing, at.uri, target)
  previews[listing], preview.wanted = preview, at.shader and at
  preview.watch:ask()
end

---@param name string "amd", or "gfx1030"
---@return string?
function M.find_target(name)
  return ALIASES[name] or vim.list_contains(NAMES, name) and name or nil
end

---@return string[]
function M.complete()
  return NAMES
end

---@param name string?
function M.run(name)
  local target = M.find_target(name or 'amd')
  if not target then
    return view.tell('Use :NirPreview with one of ' .. table.concat(NAMES, ', '), vim.log.levels.ERROR)
  end
  M.open(source.at_cursor(), target)
end

return M
