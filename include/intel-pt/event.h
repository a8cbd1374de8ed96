/* Events and their fields. Part of <intel-pt.h>. */
#ifndef INTEL_PT_EVENT_H
#define INTEL_PT_EVENT_H

#include "base.h"

#ifdef __cplusplus
extern "C" {
#endif

/** Kinds of event. Each uses the member of pt_event.variant that has its name, if there is one. */
enum pt_event_type {
  ptev_enabled,        /**< Tracing started. */
  ptev_disabled,       /**< An instruction stopped tracing. */
  ptev_async_disabled, /**< An interrupt or the like stopped tracing. */
  ptev_async_branch,   /**< An interrupt, a fault or an abort moved control. */
  ptev_paging,         /**< An instruction changed the address space. */
  ptev_async_paging,   /**< An asynchronous branch changed it, or a header restates it. */
  ptev_overflow,       /**< The processor lost packets. */
  ptev_exec_mode,      /**< The code size changed. */
  ptev_tsx,            /**< A transaction began, committed or aborted. */
  ptev_stop,           /**< Execution entered a range that stops tracing. */
  ptev_vmcs,           /**< An instruction selected a virtual machine. */
  ptev_async_vmcs,     /**< An asynchronous branch selected one, or a header restates it. */
  ptev_exstop,         /**< Execution halted. */
  ptev_mwait,          /**< An MWAIT asked for a sleep state. */
  ptev_pwre,           /**< A sleep state was entered. */
  ptev_pwrx,           /**< A sleep state was left. */
  ptev_ptwrite,        /**< A PTWRITE logged a value. */
  ptev_tick,           /**< The time changed. Instruction and block decoders only. */
  ptev_cbr,            /**< The core:bus clock ratio changed. */
  ptev_mnt,            /**< Model-specific data. */
  ptev_tip,            /**< An indirect branch. Event decoder only. */
  ptev_tnt,            /**< Conditional branches. Event decoder only. */
  ptev_iflags,         /**< The interrupt flag changed. */
  ptev_interrupt,      /**< An interrupt or exception was taken. */
  ptev_iret,           /**< A return from an interrupt. */
  ptev_smi,            /**< System management mode was entered. */
  ptev_rsm,            /**< System management mode was left. */
  ptev_sipi,           /**< A start-up signal. */
  ptev_init,           /**< An INIT signal. */
  ptev_vmentry,        /**< A guest was entered. */
  ptev_vmexit,         /**< A guest exited. */
  ptev_shutdown,       /**< The processor shut down. */
  ptev_uintr,          /**< A user-level interrupt. */
  ptev_uiret,          /**< A return from a user-level interrupt. */
  ptev_trig,           /**< A trigger fired. */
  ptev_swintr,         /**< A software interrupt. */
  ptev_syscall         /**< A system call. */
};

/** One event. Whatever its type does not use is zero.
 *
 * Unless noted, `ip` is the address at which the event takes effect.
 */
struct pt_event {
  enum pt_event_type type;
  uint32_t ip_suppressed : 1; /**< The variant's `ip` or `to` is not known. */
  uint32_t status_update : 1; /**< A PSB header restates this; nothing has changed. */
  uint32_t has_tsc : 1;       /**< `tsc` is absolute. Otherwise it counts from the sync call. */
  uint64_t tsc;               /**< The estimated time-stamp counter. */
  uint32_t lost_mtc;          /**< Always 0. */
  uint32_t lost_cyc;          /**< Recent CYC packets that could not be turned into time. */
  uint64_t reserved[2];
  union {
    struct {
      uint64_t ip;
      uint32_t resumed : 1; /**< Tracing goes on where it stopped. Set by the flow decoders. */
    } enabled;
    struct {
      uint64_t ip; /**< Where control went. */
    } disabled;
    struct {
      uint64_t at; /**< The first instruction not executed. */
      uint64_t ip; /**< Where control went. */
    } async_disabled;
    struct {
      uint64_t from; /**< The first instruction not executed. */
      uint64_t to;
    } async_branch;
    struct {
      uint64_t cr3;
      uint32_t non_root : 1; /**< A guest is running. */
    } paging;
    struct {
      uint64_t cr3;
      uint32_t non_root : 1;
      uint64_t ip;
    } async_paging;
    struct {
      uint64_t ip; /**< Where tracing goes on. If suppressed, tracing is off. */
    } overflow;
    struct {
      enum pt_exec_mode mode;
      uint64_t ip;
    } exec_mode;
    struct {
      uint64_t ip;
      uint32_t speculative : 1; /**< Inside a transaction from here on. */
      uint32_t aborted : 1;
    } tsx;
    struct {
      uint64_t base;
    } vmcs;
    struct {
      uint64_t base;
      uint64_t ip;
    } async_vmcs;
    struct {
      uint64_t ip;
    } exstop;
    struct {
      uint64_t ip;
      uint32_t hints; /**< EAX */
      uint32_t ext;   /**< ECX */
    } mwait;
    /** As in pt_packet_pwre. */
    struct {
      uint8_t state;
      uint8_t sub_state;
      uint32_t hw : 1;
    } pwre;
    /** As in pt_packet_pwrx. */
    struct {
      uint8_t last;
      uint8_t deepest;
      uint32_t interrupt : 1;
      uint32_t store : 1;
      uint32_t autonomous : 1;
    } pwrx;
    struct {
      uint64_t ip;
      uint8_t size; /**< Of the payload: 4 or 8 bytes. */
      uint64_t payload;
    } ptwrite;
    struct {
      uint64_t ip; /**< The branch if the time came with a TIP; its destination if with a TNT. */
    } tick;
    struct {
      uint16_t ratio;
    } cbr;
    struct {
      uint64_t payload;
    } mnt;
    struct {
      uint64_t ip; /**< The target. */
    } tip;
    struct {
      uint64_t bits; /**< Bit `size - 1` is the oldest outcome, and 1 means taken. */
      uint8_t size;
    } tnt;
    struct {
      uint32_t iflag : 1;
      uint64_t ip;
    } iflags;
    struct {
      uint32_t has_cr2 : 1;
      uint8_t vector;
      uint64_t cr2; /**< The address of a page fault. */
      uint64_t ip;
    } interrupt;
    struct {
      uint64_t ip;
    } iret;
    struct {
      uint64_t ip;
    } smi;
    struct {
      uint64_t ip; /**< Always suppressed. */
    } rsm;
    struct {
      uint8_t vector;
    } sipi;
    struct {
      uint64_t ip;
    } init;
    struct {
      uint64_t ip;
    } vmentry;
    struct {
      uint32_t has_vector : 1;
      uint32_t has_vmxr : 1;
      uint32_t has_vmxq : 1;
      uint8_t vector;
      uint64_t vmxr; /**< The exit reason. */
      uint64_t vmxq; /**< The exit qualification. */
      uint64_t ip;
    } vmexit;
    struct {
      uint64_t ip;
    } shutdown;
    struct {
      uint8_t vector;
      uint64_t ip;
    } uintr;
    struct {
      uint64_t ip;
    } uiret;
    /** An `ip` of 0 that is not suppressed means `icnt` instructions after the place that the
     * trace last identified. The flow decoders work out that address. */
    struct {
      uint8_t trbv; /**< One bit for each trigger that fired. */
      uint16_t icnt;
      uint64_t ip;
      uint32_t mult : 1; /**< More triggers fired than are reported. */
    } trig;
    struct {
      uint8_t vector;
      uint64_t ip;
    } swintr;
    struct {
      uint64_t ip;
    } syscall;
  } variant;
};

#ifdef __cplusplus
}
#endif

#endif
