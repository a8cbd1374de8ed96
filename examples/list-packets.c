/* Lists the packets of a raw trace, and spells out those that steer the flow.
 *
 *     list-packets TRACE
 */
#include <inttypes.h>

#include "read-trace.h"

static const char* const names[] = {
    "invalid", "unknown", "pad",    "psb",   "psbend", "fup",  "tip", "tip.pge", "tip.pgd", "tnt.8",
    "tnt.64",  "mode",    "pip",    "vmcs",  "cbr",    "tsc",  "tma", "mtc",     "cyc",     "stop",
    "ovf",     "mnt",     "exstop", "mwait", "pwre",   "pwrx", "ptw", "cfe",     "evd",     "trig"};

static void print_packet(const struct pt_packet* packet) {
  printf("%s", names[packet->type]);
  switch (packet->type) {
    case ppt_tnt_8:
    case ppt_tnt_64:
      for (int bit = packet->payload.tnt.bit_size - 1; bit >= 0; --bit) {
        printf(" %c", packet->payload.tnt.payload >> bit & 1 ? 't' : 'n');
      }
      break;
    case ppt_fup:
    case ppt_tip:
    case ppt_tip_pge:
    case ppt_tip_pgd:
      /* These are the low bits only. The event decoder works out whole addresses. */
      if (packet->payload.ip.ipc != pt_ipc_suppressed) printf(" %" PRIx64, packet->payload.ip.ip);
      break;
    default: break;
  }
  printf("\n");
}

int main(int argc, char** argv) {
  if (argc != 2) {
    fprintf(stderr, "usage: %s TRACE\n", argv[0]);
    return 2;
  }
  struct pt_config config;
  read_trace(argv[1], &config);
  struct pt_packet_decoder* decoder = pt_pkt_alloc_decoder(&config);

  /* After an error, go on from the next PSB. */
  while (pt_pkt_sync_forward(decoder) >= 0) {
    for (;;) {
      uint64_t offset = 0;
      struct pt_packet packet;
      pt_pkt_get_offset(decoder, &offset);
      const int status = pt_pkt_next(decoder, &packet, sizeof packet);
      if (status == -pte_eos) break;
      printf("%6" PRIx64 "  ", offset);
      if (status < 0) {
        printf("error: %s\n", pt_errstr(pt_errcode(status)));
        break;
      }
      print_packet(&packet);
    }
  }
  pt_pkt_free_decoder(decoder);
  free(config.begin);
  return 0;
}
