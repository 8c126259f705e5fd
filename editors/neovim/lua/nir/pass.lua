--- :NirPass
local server = require('nir.server')
local source = require('nir.source')
local view = require('nir.view')

local M = {}

local LEVELS = { same = vim.log.levels.INFO, undecided = vim.log.levels.WARN, different = vim.log.levels.ERROR }

--- Tells `outcome`, and what was found of one of Mesa's own passes.
---@param outcome string?
---@param result { check: { verdict: string, message: string }?, warnings: string[], assumptions: string[] }
local function tell(outcome, result)
  local sentences = { outcome }
  table.insert(sentences, result.check and result.check.message)
  for _, warning in ipairs(result.warnings) do
    table.insert(sentences, 'Note that ' .. warning)
  end
  for _, assumption in ipairs(result.check and result.assumptions or {}) do
    table.insert(sentences, 'It is assumed that ' .. assumption)
  end
  if #sentences > 0 then
    view.tell(table.concat(sentences, '. '), result.check and LEVELS[result.check.verdict])
  end
end

---@param at nir.At
---@param pass string
local function apply(at, pass)
  -- The source may have been closed while its diff was open.
  source.show(at.uri)
  server.execute('nir.applyPass', at, { pass = pass }, function(result)
    tell((result.applied and '%s applied to %s' or '%s changes nothing in %s'):format(pass, result.name), result)
  end)
end

---@param at nir.At
---@param pass string
local function show(at, pass)
  server.execute('nir.passDiff', at, { pass = pass }, function(diff)
    if diff.unified == '' then
      return tell(('%s changes nothing in %s'):format(pass, diff.name), diff)
    end
    local shown = { uri = at.uri, shader = diff.shader, fingerprint = diff.fingerprint }
    diff.afterLine = diff.check and diff.check.line
    require('nir.diff').open(diff, shown, { diff.name, ('After %s   <CR> apply   q close'):format(pass) }, function()
      apply(shown, pass)
    end)
    tell(nil, diff)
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
