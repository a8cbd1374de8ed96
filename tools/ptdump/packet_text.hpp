// What a packet says by itself.
#pragma once

#include <intel-pt.h>

#include <string_view>

namespace iptng::tools::ptdump {

std::string_view packet_name(const pt_packet& packet);

// Writes the packet's fields at `at`, perhaps none, and returns where it stopped.
char* put_payload(char* at, const pt_packet& packet);

std::string_view type_name(const pt_packet_cfe& cfe);
std::string_view type_name(const pt_packet_evd& evd);

}  // namespace iptng::tools::ptdump
