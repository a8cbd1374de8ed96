/* The Valgrind tool behind `iptng record`. This file reports threads, processes, signals and
 * mappings, and blocks.c the code that runs. README.md has the licence of the linked program. */
#include <elf.h>

#include "blocks.h"
#include "channel.h"
#include "pub_tool_aspacemgr.h"
#include "pub_tool_clientstate.h"
#include "pub_tool_libcbase.h"
#include "pub_tool_libcfile.h"
#include "pub_tool_libcprint.h"
#include "pub_tool_libcproc.h"
#include "pub_tool_machine.h"
#include "pub_tool_mallocfree.h"
#include "pub_tool_options.h"
#include "pub_tool_threadstate.h"
#include "pub_tool_vki.h"
#include "pub_tool_vkiscnums.h"

/* The option --trace-children, which the core reads at each exec. */
extern Bool VG_(clo_trace_children);

enum { max_name_size = 15, max_path_size = 4096 };

static UInt* tids;              /* The kernel's ids, by Valgrind's. */
static ThreadId subject;        /* The thread that the recorder takes events to be about. */
static ThreadId thread_to_be;   /* While a system call creates it. */
static UInt forking_pid;        /* Ours, as it was before the latest fork. */
static Int birth[2] = {-1, -1}; /* A pipe that a new child closes once it has reported. */

/* An open /proc/self/task/TID/comm, through which pthread_setname_np() names another thread. */
static struct {
  Long descriptor;
  UInt tid;
} name_file = {-1, 0};

/* The linker sends the core's calls here, so it reads no symbols and no debug information. We need
 * neither, and Valgrind gives up on a program whose DWARF is newer than it knows. */
/* NOLINTNEXTLINE(misc-use-internal-linkage) */
ULong __wrap_vgPlain_di_notify_mmap(Addr address, Bool allow_own_files, Int descriptor) {
  return 0;
}

static void report(enum iptng_event_kind kind) { channel_add(kind, NULL, 0, NULL, 0); }

static void report_number(enum iptng_event_kind kind, UInt number) {
  channel_add(kind, &number, sizeof number, NULL, 0);
}

static void report_text(enum iptng_event_kind kind, UInt number, const HChar* text, SizeT size) {
  channel_add(kind, &number, sizeof number, text, size);
}

static void turn_to(ThreadId thread) {
  if (thread != subject) report_number(iptng_event_thread, tids[thread]);
  subject = thread;
}

static void* pointer(UWord argument) {
  return (void*)argument; /* NOLINT(performance-no-int-to-ptr) */
}

/* The length of a string of the program's, as far as it can be read. */
static SizeT length_of(const HChar* text, SizeT most) {
  SizeT size = 0;
  while (size < most && VG_(am_is_valid_for_client)((Addr)text + size, 1, VKI_PROT_READ) &&
         text[size] != '\0') {
    ++size;
  }
  return size;
}

/* Threads */

static void on_start(ThreadId thread, ULong blocks_so_far) { turn_to(thread); }

static void on_stop(ThreadId thread, ULong blocks_so_far) { blocks_stop_at(VG_(get_IP)(thread)); }

static void on_signal(ThreadId thread, Int number, Bool on_other_stack) {
  blocks_stop_at(VG_(get_IP)(thread));
  turn_to(thread);
  report(iptng_event_signal);
}

static void on_thread_creation(ThreadId parent, ThreadId child) {
  if (parent != VG_INVALID_THREADID) thread_to_be = child;
}

static void on_thread_exit(ThreadId thread) {
  if (tids[thread] == 0) return; /* The kernel has refused to create it. */
  blocks_stop_at(VG_(get_IP)(thread));
  turn_to(thread);
  report(iptng_event_thread_exit);
  tids[thread] = 0;
  subject = VG_INVALID_THREADID;
}

static void after_open(const HChar* path, Long descriptor) {
  static const HChar tasks[] = "/proc/self/task/";
  if (VG_(strncmp)(path, tasks, sizeof tasks - 1) != 0) return;
  HChar* rest = NULL;
  const Long tid = VG_(strtoll10)(path + sizeof tasks - 1, &rest);
  if (VG_(strcmp)(rest, "/comm") != 0) return;
  name_file.descriptor = descriptor;
  name_file.tid = (UInt)tid;
}

static void report_name(UInt tid, const HChar* name, SizeT most) {
  report_text(iptng_event_thread_name, tid, name, length_of(name, VG_MIN(most, max_name_size)));
}

/* Mappings */

static void on_unmap(Addr address, SizeT size) {
  const struct iptng_map_event event = {address, size, 0, 0};
  channel_add(iptng_event_unmap, &event, sizeof event, NULL, 0);
}

static void on_protect(Addr address, SizeT size, Bool reads, Bool writes, Bool executes) {
  for (const Addr end = address + size; executes && address < end;) {
    const NSegment* const segment = VG_(am_find_nsegment)(address);
    if (segment == NULL) return;
    const Addr next = VG_MIN(end, segment->end + 1);
    const HChar* const path = segment->kind == SkFileC ? VG_(am_get_filename)(segment) : NULL;
    if (path != NULL) {
      const struct iptng_map_event event = {
          address, VG_PGROUNDUP(next) - address,
          (ULong)segment->offset + (address - segment->start),
          VKI_PROT_EXEC | (reads ? VKI_PROT_READ : 0) | (writes ? VKI_PROT_WRITE : 0)};
      channel_add(iptng_event_map, &event, sizeof event, path, VG_(strnlen)(path, max_path_size));
    }
    address = next;
  }
}

static void on_map(Addr address, SizeT size, Bool reads, Bool writes, Bool executes, ULong debug) {
  on_unmap(address, size);
  on_protect(address, size, reads, writes, executes);
}

/* A page of Valgrind's own, for returns from signals, counts as the program's. It is in no real
 * process, so it is left to be saved like generated code in the rare case that it runs. */
static void on_startup_map(Addr address, SizeT size, Bool reads, Bool writes, Bool executes,
                           ULong debug) {
  const NSegment* const own = VG_(am_find_nsegment)((Addr)on_startup_map);
  const NSegment* const segment = VG_(am_find_nsegment)(address);
  if (own->dev == segment->dev && own->ino == segment->ino) return;
  on_protect(address, size, reads, writes, executes);
}

static void on_remap(Addr from, Addr to, SizeT size) {
  const NSegment* const segment = VG_(am_find_nsegment)(to);
  if (segment != NULL) on_map(to, size, segment->hasR, segment->hasW, segment->hasX, 0);
}

/* Processes */

static void before_fork(ThreadId thread) {
  forking_pid = (UInt)VG_(getpid)();
  report_number(iptng_event_forking, forking_pid);
  channel_send();
  if (VG_(pipe)(birth) != 0) birth[0] = birth[1] = -1;
}

static void in_new_process(ThreadId thread) {
  VG_(memset)(tids, 0, VG_N_THREADS * sizeof *tids);
  tids[thread] = (UInt)VG_(gettid)();
  const struct iptng_forked_event event = {forking_pid, tids[thread]};
  channel_add(iptng_event_forked, &event, sizeof event, NULL, 0);
  channel_send();
}

/* The recorder copies the parent's blocks and mappings when the child first reports. The parent
 * waits for that, so they are still those of the fork. */
static void after_fork(void) {
  HChar nothing = 0;
  VG_(close)(birth[1]);
  if ((UInt)VG_(getpid)() == forking_pid) VG_(read)(birth[0], &nothing, 1);
  VG_(close)(birth[0]);
  birth[0] = birth[1] = -1;
}

static Bool is_for_another_processor(const HChar* path) {
  struct vg_stat status;
  if (sr_isError(VG_(stat)(path, &status)) || !VKI_S_ISREG(status.mode)) return False;
  const Int descriptor = VG_(fd_open)(path, VKI_O_RDONLY, 0);
  if (descriptor < 0) return False;
  Elf32_Ehdr header;
  const Bool is_elf = VG_(read)(descriptor, &header, sizeof header) == sizeof header &&
                      VG_(memcmp)(header.e_ident, ELFMAG, SELFMAG) == 0;
  VG_(close)(descriptor);
  return is_elf && (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_machine != EM_X86_64);
}

/* This tool exists only for x86-64, so any other program runs without Valgrind. */
static void before_exec(const HChar* path) {
  const SizeT size = length_of(path, max_path_size);
  VG_(clo_trace_children) = size == 0 || !is_for_another_processor(path);
  report_text(iptng_event_exec, VG_(clo_trace_children), path, size);
}

static void after_wait(UInt pid, const Int* status) {
  enum { stopped_or_continued = 0x7f };
  if (pid == 0 || status == NULL || (*status & 0x7f) == stopped_or_continued) return;
  const struct iptng_reaped_event event = {pid, *status};
  channel_add(iptng_event_reaped, &event, sizeof event, NULL, 0);
}

/* System calls */

/* All that led to a system call is sent before it can have an effect. So the recorder sees a write
 * before the read that it wakes, and a process that is killed loses nothing that left a mark. */
static void before_system_call(ThreadId thread, UInt number, UWord* arguments, UInt count) {
  turn_to(thread);
  if (number == __NR_execve) before_exec(pointer(arguments[0]));
  if (number == __NR_execveat) before_exec(pointer(arguments[1]));
  if (number == __NR_close && (Int)arguments[0] == name_file.descriptor) name_file.descriptor = -1;
  channel_send();
}

static void after_system_call(ThreadId thread, UInt number, UWord* arguments, UInt count,
                              SysRes result) {
  const ThreadId created = thread_to_be;
  thread_to_be = VG_INVALID_THREADID;
  turn_to(thread);
  if (birth[0] >= 0) after_fork();
  if (number == __NR_execve || number == __NR_execveat) report(iptng_event_exec_failed);
  if (sr_isError(result)) return;

  if (created != VG_INVALID_THREADID) {
    tids[created] = (UInt)sr_Res(result);
    report_number(iptng_event_new_thread, tids[created]);
  } else if (number == __NR_prctl && arguments[0] == VKI_PR_SET_NAME) {
    report_name(tids[thread], pointer(arguments[1]), max_name_size);
  } else if (number == __NR_open || number == __NR_openat) {
    after_open(pointer(arguments[number == __NR_open ? 0 : 1]), (Long)sr_Res(result));
  } else if (number == __NR_write && (Int)arguments[0] == name_file.descriptor) {
    report_name(name_file.tid, pointer(arguments[1]), sr_Res(result));
  } else if (number == __NR_wait4) {
    after_wait((UInt)sr_Res(result), pointer(arguments[1]));
  }
}

/* The tool's life */

static Bool take_option(const HChar* option) {
  Int descriptor = -1;
  if (!VG_INT_CLO(option, "--recorder-fd", descriptor)) return False;
  channel_open(descriptor);
  return True;
}

static void print_options(void) {
  VG_(printf)("    --recorder-fd=<number>    the socket of iptng record, which runs this tool\n");
}

static void print_debug_options(void) {}

static void start(void) {
  const ThreadId first = 1;
  const HChar* const name = VG_(basename)(VG_(args_the_exename));
  blocks_init();
  tids = VG_(calloc)("iptng.tids", VG_N_THREADS, sizeof *tids);
  tids[first] = (UInt)VG_(gettid)();
  report_text(iptng_event_program, tids[first], name, VG_(strnlen)(name, max_name_size));
  channel_send();
}

static void finish(Int status) {
  report(iptng_event_process_exit);
  channel_send();
}

static void introduce(void) {
  VG_(details_name)("iptng");
  VG_(details_version)(NULL);
  VG_(details_description)("the tool behind iptng record");
  VG_(details_copyright_author)("Copyright (C) the libipt-ng authors. GNU GPL, as Valgrind is.");
  VG_(details_bug_reports_to)("the libipt-ng authors");
  VG_(details_avg_translation_sizeB)(240);

  VG_(basic_tool_funcs)(start, blocks_instrument, finish);
  VG_(needs_command_line_options)(take_option, print_options, print_debug_options);
  VG_(needs_syscall_wrapper)(before_system_call, after_system_call);
  VG_(atfork)(before_fork, NULL, in_new_process);
  VG_(track_start_client_code)(on_start);
  VG_(track_stop_client_code)(on_stop);
  VG_(track_pre_deliver_signal)(on_signal);
  VG_(track_pre_thread_ll_create)(on_thread_creation);
  VG_(track_pre_thread_ll_exit)(on_thread_exit);
  VG_(track_new_mem_startup)(on_startup_map);
  VG_(track_new_mem_mmap)(on_map);
  VG_(track_change_mem_mprotect)(on_protect);
  VG_(track_copy_mem_remap)(on_remap);
  VG_(track_die_mem_munmap)(on_unmap);
}

VG_DETERMINE_INTERFACE_VERSION(introduce)
