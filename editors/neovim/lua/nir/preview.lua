--- :NirPreview: machine code in a split that follows edits, with the cursor linked both ways.
local server = require('nir.server')
local view = require('nir.view')

local M = {}

local TARGETS = { amd = 'gfx1030', agx = 'g13' }
local TYPING_PAUSE_MS = 80

local registers = vim.api.nvim_create_namespace('nir.registers')
vim.api.nvim_set_hl(0, 'NirLinked', { link = 'Visual', default = true })

---@class nir.Preview
---@field source integer
---@field listing integer
---@field target string
---@field links integer The namespace of its marks on linked lines
---@field result table? The latest that compiled
---@field shown { startLine: integer, endLine: integer }? The shader of the latest answer
---@field requests integer

--- By source buffer and target.
---@type table<string, nir.Preview>
local previews = {}

--- Marks a line of the source (from 0) and the code that it became, and scrolls the other side to it.
---@param preview nir.Preview
---@param line integer?
---@param scrolled integer The buffer that the cursor is not in
local function link(preview, line, scrolled)
  local rows = { [preview.source] = {}, [preview.listing] = {} }
  for row, entry in ipairs(line and preview.result and preview.result.lines or {}) do
    if entry.line == line and line < vim.api.nvim_buf_line_count(preview.source) then
      table.insert(rows[preview.listing], row - 1)
      rows[preview.source] = { line }
    end
  end
  for buffer, marked in pairs(rows) do
    vim.api.nvim_buf_clear_namespace(buffer, preview.links, 0, -1)
    for _, row in ipairs(marked) do
      vim.api.nvim_buf_set_extmark(buffer, preview.links, row, 0, { line_hl_group = 'NirLinked' })
    end
  end
  local window = vim.fn.bufwinid(scrolled)
  if window ~= -1 and rows[scrolled][1] then
    vim.api.nvim_win_set_cursor(window, { rows[scrolled][1] + 1, 0 })
  end
end

---@param preview nir.Preview
---@param text string
---@param highlight string?
local function set_title(preview, text, highlight)
  for _, window in ipairs(vim.fn.win_findbuf(preview.listing)) do
    vim.wo[window][0].wrap = not preview.result
    view.title(window, ('%s: %s'):format(preview.target, text), highlight)
  end
end

---@param preview nir.Preview
---@param result table
local function render(preview, result)
  preview.result = result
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
  local headline = vim.iter(result.statistics):filter(function(statistic)
    local name = statistic.name:lower()
    return name == 'instructions' or name:find('^.gprs$') or name == 'half registers' or name:find(' per ')
  end)
  set_title(preview, headline:map(function(statistic)
    return ('%s %s'):format(statistic.value, statistic.name)
  end):join(', '))
end

---@param preview nir.Preview
---@param at nir.At
local function refresh(preview, at)
  preview.requests = preview.requests + 1
  local request = preview.requests
  local function is_wanted()
    return request == preview.requests and vim.api.nvim_buf_is_loaded(preview.listing)
  end
  local function on_failure(message)
    return is_wanted() and set_title(preview, message, 'ErrorMsg')
  end
  server.execute('nir.preview', at, { target = preview.target }, function(result)
    if not is_wanted() then
      return
    end
    preview.shown = result
    if result.error then
      local place = result.error.line and ('line %d: '):format(result.error.line + 1) or ''
      -- The last listing stays while the user mends a line. With none, there is room for the whole message.
      if not preview.result then
        view.fill(preview.listing, vim.tbl_map(function(part)
          return '; ' .. part
        end, vim.split(place .. result.error.message, '\n')))
      end
      return on_failure(place .. result.error.message)
    end
    render(preview, result)
    link(preview, at.line, preview.listing)
  end, on_failure)
end

---@param preview nir.Preview
---@param key string
local function follow(preview, key)
  local group = vim.api.nvim_create_augroup('nir.preview.' .. key, {})
  local timer = assert(vim.uv.new_timer())
  local function on(events, buffer, callback)
    vim.api.nvim_create_autocmd(events, { group = group, buffer = buffer, callback = callback })
  end
  local function refresh_soon()
    timer:start(TYPING_PAUSE_MS, 0, vim.schedule_wrap(function()
      local window = vim.fn.win_findbuf(preview.source)[1]
      return window and previews[key] and refresh(preview, { buffer = preview.source, line = vim.fn.line('.', window) - 1 })
    end))
  end
  local function is_closed()
    return previews[key] ~= preview
  end

  -- Unlike TextChanged, this also sees a pass that is applied from another window.
  local function on_change()
    return is_closed() or refresh_soon()
  end
  vim.api.nvim_buf_attach(preview.source, false, { on_lines = on_change, on_reload = on_change })
  on({ 'CursorMoved', 'CursorMovedI' }, preview.source, function()
    local line = vim.fn.line('.') - 1
    if preview.shown and (line < preview.shown.startLine or line >= preview.shown.endLine) then
      preview.result = nil
      refresh_soon()
    end
    link(preview, line, preview.listing)
  end)
  on('CursorMoved', preview.listing, function()
    local entry = preview.result and preview.result.lines[vim.fn.line('.')]
    link(preview, entry and entry.line, preview.source)
  end)
  for _, buffer in ipairs({ preview.listing, preview.source }) do
    on('BufWipeout', buffer, function()
      previews[key] = nil
      timer:close()
      vim.api.nvim_del_augroup_by_id(group)
      vim.api.nvim_buf_clear_namespace(preview.source, preview.links, 0, -1)
    end)
  end
end

---@param at nir.At
---@param target string
function M.open(at, target)
  local key = ('%d.%s'):format(at.buffer, target)
  if not previews[key] then
    local listing = view.scratch(target)
    local links = vim.api.nvim_create_namespace('nir.links.' .. target)
    previews[key] = { source = at.buffer, listing = listing, target = target, links = links, requests = 0 }
    view.split(listing, 'right', false)
    vim.bo[listing].filetype = 'nirlisting'
    follow(previews[key], key)
  end
  refresh(previews[key], at)
end

---@return string[]
function M.complete()
  return { 'amd', 'agx' }
end

---@param name string?
function M.run(name)
  local target = TARGETS[name or 'amd'] or vim.list_contains(vim.tbl_values(TARGETS), name) and name
  if not target then
    return vim.notify('Use :NirPreview amd or :NirPreview agx', vim.log.levels.ERROR)
  end
  M.open(server.at_cursor(), target)
end

return M
