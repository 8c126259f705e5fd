--- :NirPressure: a bar before each line of the shader at the cursor. It follows edits, and the cursor to another shader.
local Watch = require('nir.watch')
local highlight = require('nir.highlight')
local server = require('nir.server')
local source = require('nir.source')
local view = require('nir.view')

local M = {}

--- As wide as a bar with its figures.
local BLANK = (' '):rep(16)

vim.api.nvim_set_hl(0, 'NirPressure', { link = 'Comment', default = true })
vim.api.nvim_set_hl(0, 'NirPeak', { link = 'DiagnosticError', default = true })

--- The 32-bit registers that are live after a line.
---@alias nir.Level { line: integer, vector: integer, scalar: integer }

---@class nir.Pressure
---@field startLine integer
---@field endLine integer
---@field lines { line: integer, text: string }[]
---@field peak nir.Level?
---@field error { message: string }?

--- By the buffers that have bars.
---@type table<integer, nir.Watch>
local watches = {}

--- A shader with an error keeps an empty column, or its text would jump while the user types.
---@param buffer integer
---@param pressure nir.Pressure
local function draw(buffer, pressure)
  local namespace, bars = highlight.clear('pressure', buffer), {}
  for _, bar in ipairs(pressure.lines) do
    bars[bar.line] = { { bar.text .. ' ', bar.line == pressure.peak.line and 'NirPeak' or 'NirPressure' } }
  end
  for line = pressure.startLine, math.min(pressure.endLine, vim.api.nvim_buf_line_count(buffer)) - 1 do
    -- The bar stays before what is typed at the line's start, and goes with a line that is deleted.
    local look = { virt_text = bars[line] or { { BLANK } }, virt_text_pos = 'inline', right_gravity = false, invalidate = true }
    vim.api.nvim_buf_set_extmark(buffer, namespace, line, 0, look)
  end
end

---@param pressure nir.Pressure
---@return string
local function summary_of(pressure)
  local peak = pressure.peak
  return peak and ('The peak is %dv %ds, on line %d. :NirPressure peak goes there'):format(peak.vector, peak.scalar, peak.line + 1)
    or 'The register pressure is not known: ' .. pressure.error.message
end

---@param buffer integer
---@return nir.Watch
local function new(buffer)
  local watch, shown, is_told
  watch = Watch.new(buffer, vim.uri_from_bufnr(buffer), {
    question = function()
      return 'nir.pressure', { uri = watch.uri, line = source.cursor_line(buffer) }
    end,
    on_answer = function(pressure, failure)
      shown = pressure
      if pressure then
        draw(buffer, pressure)
      else
        highlight.clear('pressure', buffer)
      end
      if not is_told then
        is_told = true
        view.tell(pressure and summary_of(pressure) or tostring(failure))
      end
    end,
    on_close = function()
      watches[buffer] = nil
      highlight.clear('pressure', buffer)
    end,
  })
  vim.api.nvim_create_autocmd({ 'CursorMoved', 'CursorMovedI' }, {
    group = watch.group,
    buffer = buffer,
    callback = function()
      local line = vim.fn.line('.') - 1
      if watch.is_current and shown and (line < shown.startLine or line >= shown.endLine) then
        watch:outdate()
      end
    end,
  })
  -- A watch stays with the name that it was given.
  vim.api.nvim_create_autocmd('BufFilePost', {
    group = watch.group,
    buffer = buffer,
    callback = function()
      watch:close()
    end,
  })
  return watch
end

---@param buffer integer
function M.show(buffer)
  watches[buffer] = watches[buffer] or new(buffer)
  watches[buffer]:ask()
end

--- Goes there, and highlights what is live.
---@param at nir.At
local function go_to_peak(at)
  ---@param pressure nir.Pressure
  server.execute('nir.pressure', at, nil, function(pressure)
    if not pressure.peak then
      return view.tell(summary_of(pressure), vim.log.levels.ERROR)
    end
    source.go_to(at.uri, pressure.peak.line)
    require('nir.live').show({ uri = at.uri, line = pressure.peak.line })
  end)
end

---@return string[]
function M.complete()
  return { 'peak' }
end

---@param what string?
function M.run(what)
  local at, buffer = source.at_cursor(), vim.api.nvim_get_current_buf()
  if what == 'peak' then
    go_to_peak(at)
  elseif what then
    view.tell('Use :NirPressure, alone or with peak', vim.log.levels.ERROR)
  elseif not at.line then
    view.tell('Use :NirPressure in the file itself', vim.log.levels.ERROR)
  elseif watches[buffer] then
    watches[buffer]:close()
  else
    M.show(buffer)
  end
end

return M
