-- The workload of bench/feedback: calls, tables, strings, sorting and garbage. The argument is the
-- number of rounds.
local function fibonacci(n) return n < 2 and n or fibonacci(n - 1) + fibonacci(n - 2) end

local function tree(depth) return depth == 0 and {} or {tree(depth - 1), tree(depth - 1)} end
local function size(node) return node[1] and 1 + size(node[1]) + size(node[2]) or 1 end

local function words(round)
  local list, counts = {}, {}
  for index = 1, 2000 do list[index] = string.format("w%x", (index * 7919 + round) % 701) end
  for word in table.concat(list, " "):gmatch("%w+") do counts[word] = (counts[word] or 0) + 1 end
  table.sort(list, function(a, b) return counts[a] > counts[b] or counts[a] == counts[b] and a < b end)
  return #list[1]
end

local function sieve(limit)
  local composite, count = {}, 0
  for number = 2, limit do
    if not composite[number] then
      count = count + 1
      for multiple = number * number, limit, number do composite[multiple] = true end
    end
  end
  return count
end

local sum = 0
for round = 1, tonumber(arg[1]) do
  sum = sum + fibonacci(20) + size(tree(11)) + words(round) + sieve(20000)
end
print(sum)
