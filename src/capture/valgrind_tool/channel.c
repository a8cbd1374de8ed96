#include "channel.h"

#include "pub_tool_libcassert.h"
#include "pub_tool_libcbase.h"
#include "pub_tool_libcproc.h"
#include "pub_tool_vki.h"
#include "pub_tool_vkiscnums.h"

/* The room above the limit holds the numbers of a superblock and the largest event. */
enum { capacity = IPTNG_MAX_MESSAGE_SIZE / sizeof(UInt), reserve = (8 << 10) / sizeof(UInt) };

static UInt message[capacity] = {IPTNG_MESSAGE_MARK};
static UInt* const first_word = message + 1;
static UInt* end_of_last_event = message + 1;
static Int recorder = -1;

UInt* channel_cursor = message + 1;
UInt* const channel_limit = message + capacity - reserve;

/* Valgrind offers its tools neither send() nor kill(). */
static Long call_kernel(Long number, Long first, Long second, Long third, Long fourth) {
  Long result;
  __asm__ volatile("mov %5, %%r10; xor %%r8d, %%r8d; xor %%r9d, %%r9d; syscall"
                   : "=a"(result)
                   : "a"(number), "D"(first), "S"(second), "d"(third), "r"(fourth)
                   : "rcx", "r8", "r9", "r10", "r11", "memory", "cc");
  return result;
}

void channel_open(Int descriptor) { recorder = descriptor; }

void channel_add(enum iptng_event_kind kind, const void* head, SizeT head_size, const void* tail,
                 SizeT tail_size) {
  const SizeT size = head_size + tail_size;
  UChar* const body = (UChar*)(channel_cursor + 1);
  tl_assert(body + size < (UChar*)(message + capacity));
  *channel_cursor = IPTNG_EVENT_BIT | (UInt)kind << IPTNG_EVENT_KIND_SHIFT | (UInt)size;
  VG_(memcpy)(body, head, head_size);
  VG_(memcpy)(body + head_size, tail, tail_size);
  channel_cursor += 1 + (size + sizeof(UInt) - 1) / sizeof(UInt);
  end_of_last_event = channel_cursor;
  if (channel_cursor >= channel_limit) channel_send();
}

Bool channel_ends_in_block(void) { return channel_cursor != end_of_last_event; }

void channel_send(void) {
  if (channel_cursor == first_word) return;
  const Long size = (UChar*)channel_cursor - (UChar*)message;
  while (recorder >= 0) {
    const Long sent = call_kernel(__NR_sendto, recorder, (Long)message, size, VKI_MSG_NOSIGNAL);
    if (sent >= 0) break;
    if (sent == -VKI_EINTR) continue;
    /* The recorder is gone. The program learns of it as the writer of a pipe would. */
    recorder = -1;
    call_kernel(__NR_kill, VG_(getpid)(), VKI_SIGPIPE, 0, 0);
  }
  VG_(memset)(first_word, 0, (SizeT)size - sizeof *message);
  channel_cursor = end_of_last_event = first_word;
}
