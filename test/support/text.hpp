// Results as short text, for tests to compare. Numbers are hex.
#pragma once

#include <intel-pt.h>

#include <string>

namespace iptng::test {

// As "async_branch(1000,2000)". A star marks a status update, and a dash a suppressed address.
std::string text_of(const pt_event& event);

// As "!bad_query".
std::string error_text(int status);

// Appends a word, after a space if it is not the first.
void append(std::string& text, const std::string& word);

}  // namespace iptng::test
