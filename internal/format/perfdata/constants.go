package perfdata

// Record types, from perf_event.h below 64 and from perf itself above.
const (
	recordMmap              = 1
	recordLost              = 2
	recordComm              = 3
	recordExit              = 4
	recordThrottle          = 5
	recordFork              = 7
	recordSample            = 9
	recordMmap2             = 10
	recordLostSamples       = 13
	recordSwitch            = 14
	recordSwitchCPUWide     = 15
	recordKsymbol           = 17
	recordCallchainDeferred = 22
	lastKernelRecord        = recordCallchainDeferred

	recordAttr          = 64
	recordEventType     = 65
	recordTracingData   = 66
	recordBuildID       = 67
	recordFinishedRound = 68
	recordAuxtrace      = 71
	recordEventUpdate   = 78
	recordFeature       = 80
	recordCompressed    = 81
	recordCompressed2   = 83
	lastToolRecord      = 86

	// No writer uses a type this high, so such a header is not a record at all.
	firstImplausibleRecord = 1 << 16

	recordHeaderSize = 8
)

// Bits of a record header's misc field. Their meaning depends on the record type.
const (
	miscModeMask       = 7
	miscMmapData       = 1 << 13
	miscCommExec       = 1 << 13
	miscForkExec       = 1 << 13
	miscSwitchOut      = 1 << 13
	miscPreempted      = 1 << 14
	miscExactIP        = 1 << 14
	miscMmapBuildID    = 1 << 14
	miscBuildIDSize    = 1 << 15
	miscLostByBPFilter = 1 << 15
)

// SampleType is the set of fields in each sample of an event.
type SampleType uint64

// The PERF_SAMPLE_* bits.
const (
	SampleIP SampleType = 1 << iota
	SampleTID
	SampleTime
	SampleAddr
	SampleRead
	SampleCallchain
	SampleID
	SampleCPU
	SamplePeriod
	SampleStreamID
	SampleRaw
	SampleBranchStack
	SampleRegsUser
	SampleStackUser
	SampleWeight
	SampleDataSource
	SampleIdentifier
	SampleWeightStruct SampleType = 1 << 24
)

// Has reports whether any of the fields is present.
func (t SampleType) Has(fields SampleType) bool { return t&fields != 0 }

// The PERF_FORMAT_* bits of Attr.ReadFormat.
const (
	ReadTimeEnabled = 1 << iota
	ReadTimeRunning
	ReadID
	ReadGroup
	ReadLost
)

// The PERF_SAMPLE_BRANCH_* bits that change a sample's layout or meaning.
const (
	BranchAny       = 1 << 3
	BranchCallStack = 1 << 11
	BranchHWIndex   = 1 << 17
	BranchCounters  = 1 << 19
)

// Flags are the one-bit fields of perf_event_attr, in little-endian positions.
type Flags uint64

// The flags that matter to a reader or a recorder.
const (
	FlagDisabled               Flags = 1 << 0
	FlagInherit                Flags = 1 << 1
	FlagPinned                 Flags = 1 << 2
	FlagExcludeUser            Flags = 1 << 4
	FlagExcludeKernel          Flags = 1 << 5
	FlagExcludeHypervisor      Flags = 1 << 6
	FlagExcludeIdle            Flags = 1 << 7
	FlagMmap                   Flags = 1 << 8
	FlagComm                   Flags = 1 << 9
	FlagFrequency              Flags = 1 << 10
	FlagInheritStat            Flags = 1 << 11
	FlagEnableOnExec           Flags = 1 << 12
	FlagTask                   Flags = 1 << 13
	FlagWatermark              Flags = 1 << 14
	FlagMmapData               Flags = 1 << 17
	FlagSampleIDAll            Flags = 1 << 18
	FlagExcludeHost            Flags = 1 << 19
	FlagExcludeGuest           Flags = 1 << 20
	FlagExcludeKernelCallchain Flags = 1 << 21
	FlagExcludeUserCallchain   Flags = 1 << 22
	FlagMmap2                  Flags = 1 << 23
	FlagCommExec               Flags = 1 << 24
	FlagUseClock               Flags = 1 << 25
	FlagContextSwitch          Flags = 1 << 26
	FlagKernelSymbols          Flags = 1 << 29
	FlagBuildID                Flags = 1 << 34

	preciseShift = 15
)

// Has reports whether any of the flags is set.
func (f Flags) Has(flags Flags) bool { return f&flags != 0 }

// The PERF_TYPE_* values of Attr.Type. Higher ones are assigned to PMUs at boot.
const (
	TypeHardware = iota
	TypeSoftware
	TypeTracepoint
	TypeCache
	TypeRaw
	TypeBreakpoint
)

// Markers in a call chain, which say whose addresses follow.
const (
	ContextHypervisor   uint64 = 1<<64 - 32
	ContextKernel       uint64 = 1<<64 - 128
	ContextUser         uint64 = 1<<64 - 512
	ContextUserDeferred uint64 = 1<<64 - 640
	ContextGuestKernel  uint64 = 1<<64 - 2176
	ContextGuestUser    uint64 = 1<<64 - 2560
	FirstContext        uint64 = 1<<64 - 4095
)

// Feature sections.
const (
	featureTracingData   = 1
	featureBuildID       = 2
	featureHostname      = 3
	featureOSRelease     = 4
	featureVersion       = 5
	featureArch          = 6
	featureCPUCount      = 7
	featureCPUName       = 8
	featureCPUID         = 9
	featureTotalMemory   = 10
	featureCommandLine   = 11
	featureEventDesc     = 12
	featurePMUs          = 16
	featureGroupDesc     = 17
	featureStat          = 19
	featureCache         = 20
	featureDirectory     = 24
	featureCompressed    = 27
	featureClockData     = 29
	featureMachine       = 33
	featureCacheLineSize = 34
	featureBits          = 256
)

// The flags of a mapping, as in mmap(2).
const (
	mapShared  = 1
	mapPrivate = 2
)
