package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hotlens/hotlens/internal/profile"
)

// Key is a property that samples are grouped by.
type Key string

// The sort keys, under the names that JSON gives their fields.
const (
	Comm         Key = "comm"
	Thread       Key = "pid" // perf's name for it
	ThreadByTID  Key = "tid"
	Process      Key = "tgid"
	CPU          Key = "cpu"
	DSO          Key = "dso"
	Symbol       Key = "sym"
	SymbolOffset Key = "symoff"
	SymbolSize   Key = "symbol_size"
	Function     Key = "func"
	SourceLine   Key = "srcline"
	SourceFile   Key = "srcfile"

	Type          Key = "type"
	TypeOffset    Key = "typeoff"
	TypeCacheLine Key = "typecln"
	Field         Key = "field"
)

// The keys whose values are tags.
const (
	MemoryLevel Key = "mem"
	Snoop       Key = "snoop"
	TLB         Key = "tlb"
	Locked      Key = "locked"
	Blocked     Key = "blocked"
	Latency     Key = "local_weight"
	Time        Key = "time"
	Parent      Key = "parent"

	Wait        Key = "wait"
	Lock        Key = "lock"
	Waker       Key = "waker"
	Parallelism Key = "parallelism"

	Variable      Key = "variable"
	DataSymbol    Key = "symbol_daddr"
	DataDSO       Key = "dso_daddr"
	DataCacheLine Key = "dcacheline"
)

// The keys about branch records, whose values are tags too.
const (
	DSOFrom     Key = "dso_from"
	DSOTo       Key = "dso_to"
	SymbolFrom  Key = "symbol_from"
	SymbolTo    Key = "symbol_to"
	LineFrom    Key = "srcline_from"
	LineTo      Key = "srcline_to"
	AddressFrom Key = "addr_from"
	AddressTo   Key = "addr_to"
	Mispredict  Key = "mispredict"
	Block       Key = "block"
	BlockCycles Key = "cycles"
)

// tagKeys lists the keys that are read from each sample. A new one needs a line here and a field in the JSON.
var tagKeys = [...]tagKey{
	dataSourceKey(MemoryLevel, "Memory access", profile.DataSource.Access),
	dataSourceKey(Snoop, "Snoop", profile.DataSource.Snoop),
	dataSourceKey(TLB, "TLB access", profile.DataSource.TLB),
	dataSourceKey(Locked, "Locked", profile.DataSource.Locked),
	dataSourceKey(Blocked, "Blocked", profile.DataSource.Blocked),
	{key: Latency, heading: "Local Weight", isNumber: true, open: openLatency},
	{key: Time, heading: "Time", open: openTime},
	{key: Parent, heading: "Parent symbol", needsNames: true, open: openParent},
	endKey(DSOFrom, "Source Shared Object", DSO, sourceOf),
	endKey(DSOTo, "Target Shared Object", DSO, targetOf),
	endKey(SymbolFrom, "Source Symbol", Symbol, sourceOf),
	endKey(SymbolTo, "Target Symbol", Symbol, targetOf),
	endKey(LineFrom, "From Source:Line", SourceLine, sourceOf),
	endKey(LineTo, "To Source:Line", SourceLine, targetOf),
	endKey(AddressFrom, "Source Address", SymbolOffset, sourceOf),
	endKey(AddressTo, "Target Address", SymbolOffset, targetOf),
	{key: Mispredict, heading: "Branch Mispredicted", ofBranch: predictionTag},
	{key: Block, heading: "Block", needsNames: true, ofBranch: blockTag},
	{key: BlockCycles, heading: "Basic Block Cycles", isNumber: true, ofBranch: func(b *BranchID) Tag { return numberTag(uint64(b.BlockCycles)) }},
	{key: Wait, heading: "Wait", needsNames: true, open: openWaits},
	{key: Lock, heading: "Lock", needsNames: true, open: openWaits},
	{key: Waker, heading: "Waker", open: openWaits},
	{key: Parallelism, heading: "Parallelism", isNumber: true, open: openParallelism},
	{key: Variable, heading: "Variable", needsNames: true, open: openAddresses},
	{key: DataSymbol, heading: "Data Symbol", needsNames: true, open: openAddresses},
	{key: DataDSO, heading: "Data Object", open: openAddresses},
	{key: DataCacheLine, heading: "Data Cacheline", open: openAddresses},
}

// tagKeyOf returns nil for a key whose values are not tags.
func tagKeyOf(key Key) *tagKey {
	if label, ok := key.Label(); ok {
		return &tagKey{key: key, heading: label, open: openLabel}
	}
	for i := range tagKeys {
		if tagKeys[i].key == key {
			return &tagKeys[i]
		}
	}
	return nil
}

// IsTag reports whether the key's values are in Row.Tags.
func (k Key) IsTag() bool { return tagKeyOf(k) != nil }

// IsAboutBranches reports whether the key's values come from branch records.
func (k Key) IsAboutBranches() bool { return k.IsTag() && tagKeyOf(k).ofBranch != nil }

// TagHeading returns the title of the column of a key whose values are tags.
func (k Key) TagHeading() string { return tagKeyOf(k).heading }

// AllKeys returns every key.
func AllKeys() []Key {
	keys := []Key{Comm, Thread, ThreadByTID, Process, CPU, DSO, Symbol, SymbolOffset, SymbolSize, Function, SourceLine, SourceFile, Type, TypeOffset, TypeCacheLine, Field}
	for _, tagged := range tagKeys {
		keys = append(keys, tagged.key)
	}
	return keys
}

// DefaultKeys returns perf's default sort order.
func DefaultKeys() Keys { return Keys{Comm, DSO, Symbol} }

// DefaultKeysFor leaves out the keys that a format has no values for.
func DefaultKeysFor(format profile.Format) Keys {
	switch format {
	case profile.Folded:
		return Keys{Symbol}
	case profile.Pprof:
		return Keys{DSO, Symbol}
	}
	return DefaultKeys()
}

// MemoryKeys returns the sort order of a report of memory samples.
func MemoryKeys() Keys {
	return Keys{MemoryLevel, Symbol, DSO, DataSymbol, DataDSO, Snoop, TLB, Locked}
}

// ParseKey accepts a key by its name or by another that perf has for it.
func ParseKey(name string) (Key, error) {
	if _, ok := Key(strings.TrimSpace(name)).Label(); ok {
		return Key(strings.TrimSpace(name)), nil // a label keeps its case
	}
	key := Key(strings.ToLower(strings.TrimSpace(name)))
	if key == "symbol" {
		return Symbol, nil
	}
	if slices.Contains(AllKeys(), key) {
		return key, nil
	}
	return "", fmt.Errorf("there is no sort key %q; the keys are %s, and label:KEY", name, Keys(AllKeys()))
}

// Keys is a sort order.
type Keys []Key

// Has reports whether any of the wanted keys is present.
func (k Keys) Has(wanted ...Key) bool {
	return slices.ContainsFunc(k, func(key Key) bool { return slices.Contains(wanted, key) })
}

func (k Keys) String() string {
	names := make([]string, len(k))
	for i, key := range k {
		names[i] = string(key)
	}
	return strings.Join(names, ", ")
}

// NeedNames reports whether the keys take opening the binaries.
func (k Keys) NeedNames() bool {
	isNamedTag := func(key Key) bool { return key.IsTag() && tagKeyOf(key).needsNames }
	return k.Has(Symbol, SymbolOffset, SymbolSize) || k.NeedDebugInfo() || slices.ContainsFunc(k, isNamedTag)
}

// NeedDebugInfo reports whether the keys mean little without DWARF.
func (k Keys) NeedDebugInfo() bool {
	return k.Has(Function, SourceLine, SourceFile, LineFrom, LineTo) || k.NeedTypes()
}

// NeedTypes reports whether any key is about the data that samples accessed.
func (k Keys) NeedTypes() bool { return slices.ContainsFunc(k, Key.IsAboutData) }

// IsAboutData reports whether the key's values come from the data that samples accessed.
func (k Key) IsAboutData() bool {
	return k == Type || k == TypeOffset || k == TypeCacheLine || k == Field
}

// IsNumber reports whether the key's values are numbers, and not text from the recording.
func (k Key) IsNumber() bool {
	return k == Thread || k == ThreadByTID || k == Process || k == CPU || k == SymbolSize || k.IsTag() && tagKeyOf(k).isNumber
}

// SuitCallers reports whether rows for callers and call graphs are wanted by default. Data has no callers, nor has a lock.
func (k Keys) SuitCallers() bool {
	return !k.NeedTypes() && !k.AreAboutAddresses() && !k.AreAboutWaits()
}
