--- :NirLog: the passes of a log, what each changed, and the two searches.
local list = require('nir.list')
local server = require('nir.server')
local source = require('nir.source')
local view = require('nir.view')

local M = {}

local SEARCHES = { invalid = 'firstInvalid', behaviour = 'firstBehaviourChange' }

--- What the pass that made a shader changed.
---@param at nir.At
function M.diff(at)
  server.execute('nir.logDiff', at, nil, function(diff)
    if diff.unified == '' then
      return view.tell(diff.name .. ' changed nothing but numbers')
    end
    local shown = { uri = at.uri, shader = diff.shader, fingerprint = diff.copy.fingerprint }
    require('nir.diff').open(diff, shown, { 'Before, renumbered to match   q close', 'After ' .. diff.name })
  end)
end

--- Goes to where a shader is now.
---@param at nir.At
---@param offset integer? In lines from its start
function M.go_to(at, offset)
  server.execute('nir.shaderText', at, nil, function(shader)
    source.go_to(at.uri, shader.startLine + (offset or 0))
  end)
end

---@param message string
local function tell_briefly(message)
  view.tell(vim.fn.printf('%.*S', vim.v.echospace, message))
end

---@param uri string
---@param command string
function M.search(uri, command)
  local window, buffer = vim.api.nvim_get_current_win(), vim.api.nvim_get_current_buf()
  tell_briefly(('Searching %s…'):format(source.name(uri)))
  ---@param search nir.Search
  server.execute('nir.' .. command, { uri = uri }, nil, function(search)
    local found = search.found
    -- A long search must not pull the user away from what they have turned to since.
    local is_awaited = window == vim.api.nvim_get_current_win() and buffer == vim.api.nvim_get_current_buf()
    if not found and #search.undecided == 0 then
      return view.tell(search.headline)
    end
    list.show(uri, search)
    if found and is_awaited then
      M.go_to({ uri = uri, shader = found.copy.shader, fingerprint = found.copy.fingerprint }, found.line - found.copy.line)
    end
    -- The list has all of it.
    tell_briefly(search.headline)
  end)
end

---@return string[]
function M.complete()
  return { 'diff', 'invalid', 'behaviour' }
end

---@param what string?
function M.run(what)
  local at = source.at_cursor()
  if not what then
    vim.fn.win_gotoid(list.show(at.uri))
  elseif what == 'diff' then
    M.diff(at)
  elseif SEARCHES[what] then
    M.search(at.uri, SEARCHES[what])
  else
    view.tell('Use :NirLog, alone or with diff, invalid or behaviour', vim.log.levels.ERROR)
  end
end

return M
