/* Writes a small piece of code, and the trace that a processor would record for it.
 *
 *     encode CODE TRACE
 */
#include <intel-pt.h>
#include <stdio.h>

static const uint8_t code[] = {
    0xb9, 0x02, 0x00, 0x00, 0x00, /* 1000  mov ecx, 2 */
    0xe8, 0x06, 0x00, 0x00, 0x00, /* 1005  call 1010  */
    0xff, 0xc9,                   /* 100a  dec ecx    */
    0x75, 0xf7,                   /* 100c  jnz 1005   */
    0x0f, 0x05,                   /* 100e  syscall    */
    0x01, 0xc8,                   /* 1010  add eax, ecx */
    0xc3,                         /* 1012  ret        */
};

static const struct pt_packet packets[] = {
    /* A header: 64-bit code is running at 1000. */
    {.type = ppt_psb},
    {.type = ppt_mode, .payload.mode = {pt_mol_exec, {.exec = {.csl = 1}}}},
    {.type = ppt_fup, .payload.ip = {pt_ipc_sext_48, 0x1000}},
    {.type = ppt_psbend},
    /* One bit for each return and conditional jump: return, taken, return, not taken. */
    {.type = ppt_tnt_8, .payload.tnt = {.bit_size = 4, .payload = 0xe}},
    /* The system call leaves what is being traced. */
    {.type = ppt_tip_pgd, .payload.ip = {pt_ipc_suppressed, 0}},
};

static int save(const char* path, const uint8_t* bytes, size_t size) {
  FILE* file = fopen(path, "wb");
  const int written = file && fwrite(bytes, 1, size, file) == size;
  if (file && fclose(file) == 0 && written) return 1;
  perror(path);
  return 0;
}

int main(int argc, char** argv) {
  if (argc != 3) {
    fprintf(stderr, "usage: %s CODE TRACE\n", argv[0]);
    return 2;
  }
  uint8_t trace[64];
  struct pt_config config;
  pt_config_init(&config);
  config.begin = trace;
  config.end = trace + sizeof trace;

  struct pt_encoder* encoder = pt_alloc_encoder(&config);
  int status = encoder ? 0 : -pte_nomem;
  for (size_t i = 0; status >= 0 && i < sizeof packets / sizeof *packets; ++i) {
    status = pt_enc_next(encoder, &packets[i]);
  }
  uint64_t size = 0;
  pt_enc_get_offset(encoder, &size);
  pt_free_encoder(encoder);
  if (status < 0) {
    fprintf(stderr, "cannot encode: %s\n", pt_errstr(pt_errcode(status)));
    return 1;
  }
  return save(argv[1], code, sizeof code) && save(argv[2], trace, (size_t)size) ? 0 : 1;
}
