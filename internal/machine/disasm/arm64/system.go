package arm64

import "fmt"

// systemRegisters names the registers that programs and Linux's hot paths use, by op0:op1:CRn:CRm:op2.
var systemRegisters = [...]struct {
	number uint32
	name   string
}{
	{0x8012, "mdscr_el1"}, {0xc000, "midr_el1"}, {0xc005, "mpidr_el1"}, {0xc006, "revidr_el1"},
	{0xc020, "id_aa64pfr0_el1"}, {0xc021, "id_aa64pfr1_el1"}, {0xc024, "id_aa64zfr0_el1"}, {0xc028, "id_aa64dfr0_el1"},
	{0xc030, "id_aa64isar0_el1"}, {0xc031, "id_aa64isar1_el1"}, {0xc032, "id_aa64isar2_el1"}, {0xc038, "id_aa64mmfr0_el1"},
	{0xc039, "id_aa64mmfr1_el1"}, {0xc03a, "id_aa64mmfr2_el1"}, {0xc080, "sctlr_el1"}, {0xc082, "cpacr_el1"},
	{0xc100, "ttbr0_el1"}, {0xc101, "ttbr1_el1"}, {0xc102, "tcr_el1"}, {0xc200, "spsr_el1"},
	{0xc201, "elr_el1"}, {0xc208, "sp_el0"}, {0xc210, "spsel"}, {0xc212, "currentel"},
	{0xc213, "pan"}, {0xc214, "uao"}, {0xc230, "icc_pmr_el1"}, {0xc290, "esr_el1"},
	{0xc300, "far_el1"}, {0xc3a0, "par_el1"}, {0xc510, "mair_el1"}, {0xc600, "vbar_el1"},
	{0xc660, "icc_iar1_el1"}, {0xc661, "icc_eoir1_el1"}, {0xc681, "contextidr_el1"}, {0xc684, "tpidr_el1"},
	{0xc708, "cntkctl_el1"}, {0xd801, "ctr_el0"}, {0xd807, "dczid_el0"}, {0xd920, "rndr"},
	{0xd921, "rndrrs"}, {0xda10, "nzcv"}, {0xda11, "daif"}, {0xda12, "svcr"},
	{0xda15, "dit"}, {0xda16, "ssbs"}, {0xda17, "tco"}, {0xda20, "fpcr"},
	{0xda21, "fpsr"}, {0xdce0, "pmcr_el0"}, {0xdce8, "pmccntr_el0"}, {0xde82, "tpidr_el0"},
	{0xde83, "tpidrro_el0"}, {0xde85, "tpidr2_el0"}, {0xdf00, "cntfrq_el0"}, {0xdf01, "cntpct_el0"},
	{0xdf02, "cntvct_el0"}, {0xdf05, "cntpctss_el0"}, {0xdf06, "cntvctss_el0"}, {0xdf11, "cntp_ctl_el0"},
	{0xdf12, "cntp_cval_el0"}, {0xdf19, "cntv_ctl_el0"}, {0xdf1a, "cntv_cval_el0"}, {0xe088, "hcr_el2"},
	{0xe200, "spsr_el2"}, {0xe201, "elr_el2"}, {0xe208, "sp_el1"}, {0xe290, "esr_el2"},
	{0xe300, "far_el2"}, {0xe682, "tpidr_el2"},
}

func appendSystemRegister(dst []byte, w word) []byte {
	for _, register := range &systemRegisters {
		if register.number == w.bits(5, 16) {
			return append(dst, register.name...)
		}
	}
	return fmt.Appendf(dst, "s%d_%d_c%d_c%d_%d", w.bits(19, 2), w.bits(16, 3), w.bits(12, 4), w.bits(8, 4), w.bits(5, 3))
}
