/* Prints the fields that libipt 2.0 and 2.2 fill alike, from each kind of structure that they
 * share. If a build with our header prints the same on Intel's library as on ours, the layouts
 * agree. */
#include <intel-pt.h>
#include <inttypes.h>
#include <stdio.h>

/* 1000: nop; ptwrite eax; jne 1007; 1007: jmp rax; 1009: nop; syscall */
static const uint8_t code[] = {0x90, 0xf3, 0x0f, 0xae, 0xe0, 0x75,
                               0x00, 0xff, 0xe0, 0x90, 0x0f, 0x05};

static int read_code(uint8_t* buffer, size_t size, const struct pt_asid* asid, uint64_t ip,
                     void* context) {
  (void)context;
  if (ip - 0x1000 >= sizeof code || asid->size != sizeof *asid || asid->cr3 != 0x123456789000) {
    return -pte_nomap;
  }
  const size_t offset = (size_t)(ip - 0x1000);
  if (size > sizeof code - offset) size = sizeof code - offset;
  for (size_t i = 0; i < size; ++i) buffer[i] = code[offset + i];
  return (int)size;
}

static void encode(struct pt_config* config) {
  static const struct pt_packet packets[] = {
      {.type = ppt_psb},
      {.type = ppt_tsc, .payload.tsc = {0x1122334455}},
      {.type = ppt_cbr, .payload.cbr = {7}},
      {.type = ppt_pip, .payload.pip = {0x123456789000, 1}},
      {.type = ppt_mode, .payload.mode = {pt_mol_exec, {.exec = {.csl = 1}}}},
      {.type = ppt_psbend},
      {.type = ppt_tip_pge, .payload.ip = {pt_ipc_sext_48, 0x1000}},
      {.type = ppt_ptw, .payload.ptw = {0xaabbccdd00112233, 1, 1}},
      {.type = ppt_fup, .payload.ip = {pt_ipc_update_16, 0x1001}},
      {.type = ppt_tnt_8, .payload.tnt = {1, 1}},
      {.type = ppt_tip, .payload.ip = {pt_ipc_update_16, 0x1009}},
      {.type = ppt_mode, .payload.mode = {pt_mol_tsx, {.tsx = {.intx = 1}}}},
      {.type = ppt_fup, .payload.ip = {pt_ipc_update_16, 0x1009}},
      {.type = ppt_fup, .payload.ip = {pt_ipc_update_16, 0x100a}},
      {.type = ppt_tip_pgd, .payload.ip = {pt_ipc_full, 0xffffffff81000000}},
  };
  struct pt_encoder* encoder = pt_alloc_encoder(config);
  for (size_t i = 0; i < sizeof packets / sizeof *packets; ++i) pt_enc_next(encoder, &packets[i]);
  uint64_t size = 0;
  pt_enc_get_offset(encoder, &size);
  pt_free_encoder(encoder);
  config->end = config->begin + size;
  for (const uint8_t* byte = config->begin; byte != config->end; ++byte) printf("%02x", *byte);
  printf("\n");
}

static void print_event(const struct pt_event* event) {
  /* Version 2.0 gives a PTWRITE no time. */
  printf("event %d, suppressed %d, time %" PRIx64 ":", (int)event->type, event->ip_suppressed,
         event->type == ptev_ptwrite ? 0 : event->tsc);
  if (event->type == ptev_enabled) {
    printf(" %" PRIx64, event->variant.enabled.ip);
  } else if (event->type == ptev_ptwrite) {
    printf(" %" PRIx64 " %d %" PRIx64, event->variant.ptwrite.ip, event->variant.ptwrite.size,
           event->variant.ptwrite.payload);
  } else if (event->type == ptev_tsx) {
    printf(" %" PRIx64 " %d", event->variant.tsx.ip, event->variant.tsx.speculative);
  } else if (event->type == ptev_async_disabled) {
    printf(" %" PRIx64 " %" PRIx64, event->variant.async_disabled.at,
           event->variant.async_disabled.ip);
  } else if (event->type == ptev_exec_mode) {
    printf(" %d", (int)event->variant.exec_mode.mode);
  }
  printf("\n");
}

static int print_instructions(const struct pt_config* config) {
  struct pt_insn_decoder* decoder = pt_insn_alloc_decoder(config);
  pt_image_set_callback(pt_insn_get_image(decoder), read_code, NULL);
  int status = pt_insn_sync_forward(decoder);
  int count = 0;
  while (status >= 0) {
    struct pt_event event;
    struct pt_insn insn;
    if (status & pts_event_pending) {
      status = pt_insn_event(decoder, &event, sizeof event);
      if (status >= 0 && !event.status_update) print_event(&event);
    } else if ((status = pt_insn_next(decoder, &insn, sizeof insn)) >= 0) {
      printf("insn %" PRIx64 " %d %d %d %02x %d\n", insn.ip, (int)insn.mode, (int)insn.iclass,
             insn.size, insn.raw[insn.size - 1], insn.speculative);
      ++count;
    }
  }
  const struct pt_config* kept = pt_insn_get_config(decoder);
  printf("config %d %d %d\n", kept->cpu.model, kept->errata.skl014, kept->mtc_freq);
  pt_insn_free_decoder(decoder);
  return count;
}

static int print_blocks(const struct pt_config* config) {
  struct pt_block_decoder* decoder = pt_blk_alloc_decoder(config);
  pt_image_set_callback(pt_blk_get_image(decoder), read_code, NULL);
  int status = pt_blk_sync_forward(decoder);
  int count = 0;
  while (status >= 0) {
    struct pt_event event;
    struct pt_block block;
    if (status & pts_event_pending) {
      status = pt_blk_event(decoder, &event, sizeof event);
    } else if ((status = pt_blk_next(decoder, &block, sizeof block)) >= 0 && block.ninsn != 0) {
      printf("block %" PRIx64 " %" PRIx64 " %d %d %d\n", block.ip, block.end_ip, (int)block.mode,
             block.ninsn, block.speculative);
      count += block.ninsn;
    }
  }
  pt_blk_free_decoder(decoder);
  return count;
}

int main(void) {
  uint8_t trace[128];
  struct pt_config config;
  pt_config_init(&config);
  config.begin = trace;
  config.end = trace + sizeof trace;
  config.cpu = (struct pt_cpu){pcv_intel, 6, 0x5e, 3};
  config.mtc_freq = 9;
  pt_cpu_errata(&config.errata, &config.cpu);
  encode(&config);
  return print_instructions(&config) == 5 && print_blocks(&config) == 5 ? 0 : 1;
}
