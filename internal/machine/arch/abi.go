package arch

// ABI is a calling convention.
type ABI struct {
	StackPointer, FramePointer Reg
	IndirectResult             Reg // points to a result that is returned in memory, or NoReg
	CallerSaved                RegSet
	Arguments, Results         []Reg // for integers and pointers
	EntryCFAOffset             int64 // the canonical frame address less the stack pointer, at a function's entry
	Aggregates                 AggregateRule
}

// AggregateRule says how a struct is passed by value.
type AggregateRule uint8

// The rules.
const (
	// AsSystemV copies a struct of more than two words to the stack. Each word of a
	// smaller one goes to a vector register if it holds only floats, else to a general one.
	AsSystemV AggregateRule = iota + 1
	// AsAAPCS passes up to four floats in vector registers, any other struct of up to
	// two words in general registers, and a larger one by the address of a copy.
	AsAAPCS
	// FieldByField gives each field the next free register, as Go does.
	FieldByField
)

// GoRegisters are the registers to which Go's compiler and runtime give a fixed role.
type GoRegisters struct {
	Goroutine          Reg // points to the running runtime.g
	Closure            Reg // points to the captured variables when a closure is entered
	WriteBarrierBuffer Reg // is returned by runtime.gcWriteBarrier
	Scratch            Reg // receives the load that checks a pointer for nil, or NoReg
}
