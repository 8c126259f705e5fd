--- :NirPass
local server = require('nir.server')
local view = require('nir.view')

local M = {}

---@param at nir.At
---@param pass string
---@param version integer? Of the diff that the user saw
local function apply(at, pass, version)
  server.execute('nir.applyPass', at, { pass = pass, version = version }, function(result)
    vim.notify(pass .. (result.applied and ' applied' or ' changes nothing here'))
  end)
end

---@param at nir.At
---@param pass string
local function show(at, pass)
  server.execute('nir.passDiff', at, { pass = pass }, function(diff)
    if diff.unified == '' then
      return vim.notify(pass .. ' changes nothing here')
    end
    view.diff(diff, { 'Now', ('After %s   <CR> apply   q close'):format(pass) }, function()
      apply({ buffer = at.buffer, shader = diff.shader }, pass, diff.version)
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
  for _, pass in ipairs((server.execute_now('nir.passes', server.at_cursor()) or {}).passes or {}) do
    table.insert(names[pass.effect ~= nil], pass.name)
  end
  return vim.list_extend(names[true], names[false])
end

---@param pass string?
---@param at_once boolean
function M.run(pass, at_once)
  local at, act = server.at_cursor(), at_once and apply or show
  if pass then
    return act(at, pass)
  end
  server.execute('nir.passes', at, nil, function(result)
    local choices = effective(result.passes)
    if #choices == 0 then
      local refusal = result.passes[1].refusal
      return vim.notify(refusal and refusal.message or 'No pass changes this shader')
    end
    local function describe(choice)
      return ('%s: %s'):format(choice.name, choice.effect)
    end
    vim.ui.select(choices, { prompt = 'Pass', format_item = describe }, function(choice)
      return choice and act(at, choice.name)
    end)
  end)
end

return M
