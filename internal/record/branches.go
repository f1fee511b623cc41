package record

import (
	"fmt"
	"strings"
)

// The PERF_SAMPLE_BRANCH_* bits.
const (
	branchUser = 1 << iota
	branchKernel
	branchHypervisor
	// AnyBranch is what -b asks for.
	AnyBranch
	branchAnyCall
	branchAnyReturn
	branchIndirectCall
	branchAbort
	branchInTransaction
	branchOutsideTransaction
	branchConditional
	branchCallStack
	branchIndirectJump
	branchDirectCall
	branchNoFlags
	branchNoCycles
	branchSaveType
	branchHardwareIndex
	branchSavePrivilege
	branchCounters

	branchPrivileges = branchUser | branchKernel | branchHypervisor
)

// ParseBranchFilter reads the value of perf's -j.
func ParseBranchFilter(list string) (uint64, error) {
	bits := map[string]uint64{
		"u": branchUser, "k": branchKernel, "hv": branchHypervisor, "any": AnyBranch, "any_call": branchAnyCall, "any_ret": branchAnyReturn,
		"ind_call": branchIndirectCall, "abort_tx": branchAbort, "in_tx": branchInTransaction, "no_tx": branchOutsideTransaction,
		"cond": branchConditional, "stack": branchCallStack, "ind_jmp": branchIndirectJump, "call": branchDirectCall,
		"no_flags": branchNoFlags, "no_cycles": branchNoCycles, "save_type": branchSaveType, "hw_index": branchHardwareIndex,
		"priv": branchSavePrivilege, "counter": branchCounters,
	}
	var filter uint64
	for word := range strings.SplitSeq(list, ",") {
		bit := bits[strings.ToLower(strings.TrimSpace(word))]
		if bit == 0 {
			return 0, fmt.Errorf("%q is no kind of branch; the usual ones are any, any_call, any_ret, ind_call, ind_jmp, call and cond, with u or k", word)
		}
		filter |= bit
	}
	if filter&^branchPrivileges == 0 {
		filter |= AnyBranch
	}
	return filter, nil
}
