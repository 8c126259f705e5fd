--- :NirGraph: the blocks of a shader with their edges, indented by loop depth.
local server = require('nir.server')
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

---@param at nir.At
function M.open(at)
  server.execute('nir.graph', at, nil, function(result)
    local lines, targets = {}, {}
    for _, graph in ipairs(result.functions) do
      table.insert(lines, graph.name)
      for index, line in ipairs(describe(graph)) do
        table.insert(lines, line)
        targets[#lines] = graph.nodes[index].line
      end
    end
    local buffer = view.scratch('graph')
    view.fill(buffer, lines)
    view.title(view.split(buffer, 'right', true), 'Blocks [instructions]   <CR> go to   q close')
    vim.keymap.set('n', '<CR>', function()
      return targets[vim.fn.line('.')] and view.go_to(at.buffer, targets[vim.fn.line('.')])
    end, { buffer = buffer, desc = 'Go to the block' })
  end)
end

function M.run()
  M.open(server.at_cursor())
end

return M
