package finder

// ProblemKind says what keeps a module from having names, or puts them in doubt.
// Bundles store these numbers.
type ProblemKind uint8

// The kinds of problem. The first three leave a module without a file; the others are doubts about one that is in use.
const (
	Missing    ProblemKind = iota // no file was found
	WrongBuild                    // a file was found, but of another build
	Unreadable                    // the file is damaged, or may not be read
	Changed                       // the file may not be the one that ran, and no build id can tell
	Reused                        // several functions had the address, at times that are not known
)

// IsDoubt reports whether the kind is one that a file in use can have.
func (k ProblemKind) IsDoubt() bool { return k > Unreadable }

// Problem is the reason that a module has no names or doubtful ones, and the remedy.
// Its texts never point into a mapped file.
type Problem struct {
	Kind   ProblemKind `json:"kind"`
	Cause  string      `json:"cause"`
	Remedy string      `json:"remedy"`
	Cure   Cure        `json:"cure,omitempty"`
}

// Cure names the step that a remedy takes first, so that a command can be made of it.
// It is empty for the usual step of the problem's kind.
type Cure string

// The cures.
const (
	GiveRoot Cure = "symfs"  // name the root that the program ran in
	Unpack   Cure = "unpack" // unpack Finder.Tarball
)

// Remedies that several problems share.
const (
	BinaryRemedy  = "put the recorded build in a folder and name it with --search-path, or give its root with --symfs"
	HiddenRemedy  = "record as root, or after `sudo sysctl kernel.kptr_restrict=0`"
	PerfMapRemedy = "have the runtime name its code (node --perf-basic-prof, java -XX:+DumpPerfMapAtExit, python -X perf_jit, DOTNET_PerfMapEnabled=1), " +
		"and keep the file that it writes in /tmp or beside the recording"

	buildIDRemedy = "record again, with --buildid-mmap if perf cannot add build ids at the end"
	vmlinuxRemedy = "name the recorded kernel's image with --vmlinux, or a copy of its /proc/kallsyms with --kallsyms"
	bundleRemedy  = "export the bundle again"
)
