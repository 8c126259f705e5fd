--- :NirTrace: starting and steering traces. The server shows their values, as inlay hints and in hover.
local server = require('nir.server')
local source = require('nir.source')
local view = require('nir.view')

local M = {}

--- What to show from now on. All else stays as it is.
---@class nir.TraceChange
---@field thread integer?
---@field iteration integer?
---@field loop integer?

---@alias nir.Loop { line: integer, endLine: integer, iteration: integer, iterations: integer }

---@class nir.Trace
---@field shader integer
---@field fingerprint string
---@field thread integer
---@field threads integer
---@field loops nir.Loop[]
---@field summary string

--- Of the loops that the thread runs, the innermost around the line, or else the first.
---@param trace nir.Trace
---@param line integer?
---@return nir.Loop?, integer? place
local function loop_near(trace, line)
  local near
  for place, loop in ipairs(trace.loops) do
    if loop.iterations > 0 and (not near or line and loop.line <= line and line < loop.endLine) then
      near = place
    end
  end
  return trace.loops[near], near
end

--- Turns inlay hints on. They go off first, because Neovim draws new ones only for new text.
---@param uri string
local function draw_hints(uri)
  local filter = { bufnr = source.buffer(uri) }
  if filter.bufnr then
    vim.b[filter.bufnr].nir_lent_hints = vim.b[filter.bufnr].nir_lent_hints or not vim.lsp.inlay_hint.is_enabled(filter)
    vim.lsp.inlay_hint.enable(false, filter)
    vim.lsp.inlay_hint.enable(true, filter)
  end
end

--- Starts the trace or changes it, and says what it shows.
---@param at nir.At
---@param change nir.TraceChange?
function M.show(at, change)
  ---@param trace nir.Trace
  server.execute('nir.trace', at, change, function(trace)
    draw_hints(at.uri)
    local loop = trace.loops[change and change.loop] or loop_near(trace, at.line)
    local when = loop and (' Line %d: iteration %d of %d.'):format(loop.line + 1, loop.iteration, loop.iterations)
    view.tell(trace.summary .. (when or ''))
  end)
end

--- Without a shader, ends all of the source's traces. With the last, inlay hints go off again if they were before.
---@param at nir.At
function M.stop(at)
  server.execute('nir.stopTrace', at, nil, function(result)
    view.tell(result.stopped > 0 and 'Stopped tracing' or 'Nothing is traced here')
    server.execute('nir.traces', { uri = at.uri }, nil, function(left)
      draw_hints(at.uri)
      local buffer = source.buffer(at.uri)
      if buffer and #left.traces == 0 and vim.b[buffer].nir_lent_hints then
        vim.b[buffer].nir_lent_hints = nil
        vim.lsp.inlay_hint.enable(false, { bufnr = buffer })
      end
    end)
  end)
end

--- A number, or `+` or `-` for the next or the previous, if it is within the range.
---@param text string
---@param range { now: integer, least: integer, most: integer }
---@return integer?
local function read_number(text, range)
  local number = ({ ['+'] = range.now + 1, ['-'] = range.now - 1 })[text] or tonumber(text:match('^%d+$') or '')
  return number and range.least <= number and number <= range.most and number or nil
end

--- With nothing typed, it asks.
---@param at nir.At
---@param what 'thread'|'iteration'
---@param typed string
local function choose(at, what, typed)
  ---@param trace nir.Trace
  server.execute('nir.trace', at, nil, function(trace)
    local loop, place = loop_near(trace, at.line)
    local range = what == 'thread' and { now = trace.thread, least = 0, most = trace.threads - 1 }
      or loop and { now = loop.iteration, least = 1, most = loop.iterations }
    local function show(number)
      local seen = { uri = at.uri, line = at.line, shader = trace.shader, fingerprint = trace.fingerprint }
      M.show(seen, { [what] = number, loop = place })
    end
    if range and read_number(typed, range) then
      return show(read_number(typed, range))
    end
    draw_hints(at.uri)
    if not range then
      return view.tell(('Thread %d runs no loop'):format(trace.thread), vim.log.levels.ERROR)
    end
    local bounds = ('%s, from %d to %d'):format(what, range.least, range.most)
    local function take(text)
      local number = read_number(vim.trim(text), range)
      if not number then
        return view.tell('Choose the ' .. bounds, vim.log.levels.ERROR)
      end
      show(number)
    end
    if typed ~= '' then
      return take(typed)
    end
    vim.ui.input({ prompt = ('Which %s? '):format(bounds), default = tostring(range.now) }, function(text)
      return text and take(text)
    end)
  end)
end

---@return string[]
function M.complete()
  return { 'thread', 'iteration', 'stop' }
end

---@param words string?
function M.run(words)
  local at, what, typed = source.at_cursor(), (words or ''):match('^(%S*)%s*(.-)%s*$')
  if what == '' then
    M.show(at)
  elseif what == 'stop' then
    M.stop({ uri = at.uri })
  elseif what == 'thread' or what == 'iteration' then
    choose(at, what, typed)
  else
    view.tell('Use :NirTrace, alone or with thread, iteration or stop', vim.log.levels.ERROR)
  end
end

return M
