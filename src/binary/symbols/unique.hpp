#pragma once

#include <algorithm>
#include <vector>

namespace iptng::symbols {

// Of neighbours with equal keys, drops all but the first. Clang 14 cannot use std::ranges::unique.
template <class Item, class Key>
void keep_first_of_each(std::vector<Item>& items, Key Item::*key) {
  const auto same = [&](const Item& a, const Item& b) { return a.*key == b.*key; };
  items.erase(std::unique(items.begin(), items.end(), same), items.end());
}

}  // namespace iptng::symbols
