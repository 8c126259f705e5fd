--- :NirGraph: the blocks of a shader with their edges, indented by loop depth.
local Watch = require('nir.watch')
local server = require('nir.server')
local source = require('nir.source')
local view = require('nir.view')

local M = {}

---@param graph { nodes: table[], edges: table[] }
---@return string[] lines A line for each node
local function describe(graph)
  local edges = vim.defaulttable(function()
    return {}
  end)
  for _, edge in ipairs(graph.edges) do
    local kind = edge.kind == 'next' and '' or edge.kind .. ' '
    table.insert(edges[edge.from + 1], kind .. graph.nodes[edge.to + 1].label)
  end
  local lines = {}
  for index, node in ipairs(graph.nodes) do
    local note = not node.reachable and '  (unreachable)' or node.divergent and '  (divergent)' or ''
    local targets = #edges[index] > 0 and ' -> ' .. table.concat(edges[index], ', ') or ''
    lines[index] = ('%s%s [%d]%s%s'):format(('  '):rep(node.loopDepth + 1), node.label, node.instructions, targets, note)
  end
  return lines
end

--- Fills the view, and returns the source line of each of its lines.
---@param buffer integer
---@param graphs { name: string, nodes: table[], edges: table[] }[]
---@return table<integer, integer>
local function render(buffer, graphs)
  local lines, targets = {}, {}
  for _, graph in ipairs(graphs) do
    table.insert(lines, graph.name)
    for index, line in ipairs(describe(graph)) do
      table.insert(lines, line)
      targets[#lines] = graph.nodes[index].line
    end
  end
  view.fill(buffer, lines)
  return targets
end

--- By the buffer of the view.
---@type table<integer, nir.Watch>
local watches = {}

--- Shows the graph of a shader that is known by its number, and follows its source.
---@param at nir.At
---@return integer window
function M.show(at)
  local buffer, targets, name = view.buffer(at.uri, 'graph-' .. at.shader), {}, source.name(at.uri)
  local window = view.window(buffer, 'right')
  if not watches[buffer] then
    vim.b[buffer].nir_shader = at.shader
    watches[buffer] = Watch.new(buffer, at.uri, {
      question = function()
        return 'nir.graph', at
      end,
      on_answer = function(result, failure)
        targets = {}
        if result then
          targets, name = render(buffer, result.functions), result.name
        end
        local note = failure and '[stale] ' or watches[buffer]:note()
        view.title(buffer, ('%s%s: blocks [instructions]   <CR> go to   q close'):format(note, name))
        view.mark_stale(buffer, failure)
      end,
      on_close = function()
        watches[buffer] = nil
      end,
    })
    vim.keymap.set('n', '<CR>', function()
      local line = watches[buffer].is_current and targets[vim.fn.line('.')]
      return line and source.go_to(at.uri, line)
    end, { buffer = buffer, desc = 'Go to the block' })
  end
  watches[buffer]:ask()
  return window
end

---@param at nir.At
function M.open(at)
  server.execute('nir.shaderText', at, nil, function(found)
    vim.fn.win_gotoid(M.show({ uri = at.uri, shader = found.shader }))
  end)
end

function M.run()
  M.open(source.at_cursor())
end

return M
