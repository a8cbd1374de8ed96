/* What the Valgrind tool tells the recorder. Both come from one build, and nothing stores this.
 *
 * All processes of a recording write to one socket, which keeps their messages whole and in order,
 * and labels each with its sender. Valgrind's own text goes there too. A message of the tool's
 * starts with IPTNG_MESSAGE_MARK, and goes on with 32-bit words:
 *
 *     mark | thread 70 | block 1 is at... | 1 | position | block 2 is at... | 2 1 2 1 | position
 *
 * A word below IPTNG_EVENT_BIT says that the block of that number has run. Any other word starts an
 * event, and holds its kind and the size of its body in bytes. The body is padded to whole words.
 * How a block ended shows in where the next one starts, so a position follows each row of blocks.
 */
#pragma once

#include <stdint.h>

#define IPTNG_MESSAGE_MARK 0x01747000U /* A NUL, which no text starts with, "pt" and a version. */
#define IPTNG_MAX_MESSAGE_SIZE (72U << 10)
#define IPTNG_EVENT_BIT 0x80000000U
#define IPTNG_EVENT_KIND_SHIFT 24

/* With the body of each. "Text" and "code" are bytes that fill the rest of it. */
enum iptng_event_kind {
  iptng_event_program,       /* uint32_t tid, text: the process starts a program of this name. */
  iptng_event_block,         /* iptng_block_event, code. It replaces any block of that number. */
  iptng_event_position,      /* uint64_t: the address that the thread has reached. */
  iptng_event_partial_block, /* uint32_t number, code: only this much ran, as before a fault. */
  iptng_event_thread,        /* uint32_t tid: what follows is about this thread. */
  iptng_event_new_thread,    /* uint32_t tid */
  iptng_event_thread_name,   /* uint32_t tid, text */
  iptng_event_thread_exit,   /* Empty. */
  iptng_event_signal,        /* Empty: the thread is taken to a handler. */
  iptng_event_map,           /* iptng_map_event, text: the path of a file that can be executed. */
  iptng_event_unmap,         /* iptng_map_event, of which only the range counts. */
  iptng_event_forking,       /* uint32_t: the sender's pid, as it sees it. */
  iptng_event_forked,        /* iptng_forked_event: a child's first event. Its parent waits. */
  iptng_event_exec,          /* uint32_t is_traced, text: the path of the program. */
  iptng_event_exec_failed,   /* Empty. */
  iptng_event_reaped,        /* iptng_reaped_event: a child of the sender has ended. */
  iptng_event_process_exit,  /* Empty. It is missing if the process is killed or Valgrind quits. */
};

struct iptng_block_event {
  uint64_t address;
  uint64_t perf_map_size; /* Of /tmp/perf-PID.map just then, for code that is in no file. */
  uint64_t number;
};

struct iptng_map_event {
  uint64_t address;
  uint64_t size;
  uint64_t offset;
  uint64_t protection; /* As for mmap(). */
};

struct iptng_forked_event {
  uint32_t parent; /* As in its iptng_event_forking. */
  uint32_t tid;
};

struct iptng_reaped_event {
  uint32_t pid;
  int32_t status; /* As from wait(). */
};
