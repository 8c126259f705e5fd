--- :NirPass
local server = require('nir.server')
local source = require('nir.source')
local view = require('nir.view')

local M = {}

---@param at nir.At
---@param pass string
local function apply(at, pass)
  -- The source may have been closed while its diff was open.
  source.show(at.uri)
  server.execute('nir.applyPass', at, { pass = pass }, function(result)
    view.tell((result.applied and '%s applied to %s' or '%s changes nothing in %s'):format(pass, result.name))
  end)
end

---@param at nir.At
---@param pass string
local function show(at, pass)
  server.execute('nir.passDiff', at, { pass = pass }, function(diff)
    if diff.unified == '' then
      return view.tell(('%s changes nothing in %s'):format(pass, diff.name))
    end
    local shown = { uri = at.uri, shader = diff.shader, fingerprint = diff.fingerprint }
    require('nir.diff').open(diff, shown, { diff.name, ('After %s   <CR> apply   q close'):format(pass) }, function()
      apply(shown, pass)
    end)
  end)
end

---@param passes { name: string, effect: string? }[]
local function effective(passes)
  return vim.tbl_filter(function(pass)
    return pass.effect ~= nil
  end, passes)
end

--- The passes that change the shader, and then the others.
---@return string[]
function M.complete()
  local names = { [true] = {}, [false] = {} }
  for _, pass in ipairs((server.execute_now('nir.passes', source.at_cursor()) or {}).passes or {}) do
    table.insert(names[pass.effect ~= nil], pass.name)
  end
  return vim.list_extend(names[true], names[false])
end

---@param pass string?
---@param at_once boolean
function M.run(pass, at_once)
  local at, act = source.at_cursor(), at_once and apply or show
  if pass then
    return act(at, pass)
  end
  server.execute('nir.passes', at, nil, function(result)
    local choices = effective(result.passes)
    if #choices == 0 then
      local refusal = result.passes[1].refusal
      return view.tell(refusal and refusal.message or 'No pass changes this shader')
    end
    local function describe(choice)
      return ('%s: %s'):format(choice.name, choice.effect)
    end
    vim.ui.select(choices, { prompt = 'Pass', format_item = describe }, function(choice)
      return choice and act({ uri = at.uri, shader = result.shader, fingerprint = result.fingerprint }, choice.name)
    end)
  end)
end

return M
