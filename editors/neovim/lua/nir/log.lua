--- :NirLog: the passes of a log, what each changed, and the two searches.
local fault = require('nir.fault')
local job = require('nir.job')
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
    local shown = source.at_copy(at.uri, diff.copy)
    require('nir.diff').open(diff, shown, { 'Before, renumbered to match   q close', 'After ' .. diff.name })
  end)
end

--- Goes to where a shader is now.
---@param at nir.At
function M.go_to(at)
  server.execute('nir.shaderText', at, nil, function(shader)
    source.go_to(at.uri, shader.startLine)
  end)
end

---@param uri string
---@param command string
function M.search(uri, command)
  ---@param search nir.Search
  job.run('Searching ' .. source.name(uri), 'nir.' .. command, { uri = uri }, nil, function(search, is_awaited)
    if not search.found and #search.undecided + #search.assumed == 0 then
      return view.tell(search.headline)
    end
    list.show(uri, search)
    if search.found and is_awaited then
      fault.go_to(uri, search.found)
    end
    -- The list has all of it.
    view.tell_briefly(search.headline)
  end)
end

---@return string[]
function M.complete()
  return { 'diff', 'invalid', 'behaviour', 'values', 'reduce', 'cancel' }
end

---@param what string?
function M.run(what)
  local at = source.at_cursor()
  if not what then
    vim.fn.win_gotoid(list.show(at.uri))
  elseif what == 'diff' then
    M.diff(list.at_cursor() or at)
  elseif what == 'values' or what == 'reduce' then
    fault[what](list.at_cursor() or at)
  elseif what == 'cancel' then
    job.cancel()
  elseif SEARCHES[what] then
    M.search(at.uri, SEARCHES[what])
  else
    view.tell('Use :NirLog, alone or with ' .. table.concat(M.complete(), ', '), vim.log.levels.ERROR)
  end
end

return M
