package timing

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/hotlens/hotlens/internal/machine/arch"
)

// Core is a kind of core that has a model.
type Core struct {
	Name string
	Like string // see Model
	Arch *arch.Arch
}

// Cores lists the models. The generator checks that LLVM gives each the same figures as the one that it is like.
func Cores() []Core {
	var cores []Core
	add := func(a *arch.Arch, like string, others ...string) {
		for _, name := range append([]string{like}, others...) {
			cores = append(cores, Core{Name: name, Like: like, Arch: a})
		}
	}
	add(arch.AMD64, "haswell")
	add(arch.AMD64, "broadwell")
	add(arch.AMD64, "skylake")
	add(arch.AMD64, "skylake-avx512", "cascadelake", "cooperlake")
	add(arch.AMD64, "icelake-server", "icelake-client", "tigerlake", "rocketlake")
	add(arch.AMD64, "alderlake", "raptorlake", "meteorlake", "arrowlake", "lunarlake")
	add(arch.AMD64, "sapphirerapids", "emeraldrapids", "graniterapids")
	add(arch.AMD64, "znver1")
	add(arch.AMD64, "znver2")
	add(arch.AMD64, "znver3")
	add(arch.AMD64, "znver4", "znver5")
	add(arch.ARM64, "neoverse-n1")
	add(arch.ARM64, "neoverse-n2", "neoverse-n3")
	add(arch.ARM64, "neoverse-v1")
	add(arch.ARM64, "neoverse-v2", "neoverse-v3")
	add(arch.ARM64, "ampere1")
	return cores
}

// Names returns the names of the models of an architecture, or with nil, of all.
func Names(of *arch.Arch) []string {
	var names []string
	for _, core := range Cores() {
		if of == nil || core.Arch == of {
			names = append(names, core.Name)
		}
	}
	return names
}

// Choice is the model for a recording.
type Choice struct {
	Name string // empty if the architecture has no models
	// Fallback is empty if the CPU was recognised. Otherwise it says why Name is only a stand-in.
	Fallback string
}

// Choose finds the model for a CPU. id is as perf records it, such as "GenuineIntel,6,106,6" or
// "0x00000000410fd0c0", and name is the maker's, such as "AMD EPYC 7763". Either may be empty.
func Choose(a *arch.Arch, id, name string) Choice {
	var recognised, standIn string
	switch a {
	case arch.AMD64:
		recognised, standIn = x86Core(id), "icelake-server"
		if strings.Contains(id+name, "AMD") {
			standIn = "znver4"
		}
		if recognised == "" {
			recognised = x86CoreNamed(name)
		}
	case arch.ARM64:
		recognised, standIn = arm64Core(id), "neoverse-n2"
	default:
		return Choice{}
	}
	switch cpu := strings.TrimSpace(name + " " + id); {
	case recognised != "":
		return Choice{Name: recognised}
	case cpu == "":
		return Choice{Name: standIn, Fallback: "the recording does not say which CPU it was made on"}
	default:
		return Choice{Name: standIn, Fallback: fmt.Sprintf("the recording's CPU (%s) is not one that hotlens recognises", cpu)}
	}
}

func x86Core(id string) string {
	fields := strings.Split(id, ",")
	if len(fields) < 3 {
		return ""
	}
	var numbers [3]int // family, model and stepping
	for i, field := range fields[1:min(len(fields), 4)] {
		numbers[i], _ = strconv.Atoi(field)
	}
	switch family, model := numbers[0], numbers[1]; {
	case fields[0] == "GenuineIntel" && family == 6:
		return intelCore(model, numbers[2])
	case fields[0] == "AuthenticAMD":
		return amdCore(family, model)
	}
	return ""
}

// intelCore knows the models of family 6. A hybrid CPU is taken for its performance cores.
func intelCore(model, stepping int) string {
	switch model {
	case 0x3c, 0x3f, 0x45, 0x46:
		return "haswell"
	case 0x3d, 0x47, 0x4f, 0x56:
		return "broadwell"
	case 0x4e, 0x5e, 0x8e, 0x9e, 0xa5, 0xa6: // also Kaby Lake, Coffee Lake and Comet Lake
		return "skylake"
	case 0x55:
		const firstCascadeLake, firstCooperLake = 5, 10
		if stepping >= firstCooperLake {
			return "cooperlake"
		} else if stepping >= firstCascadeLake {
			return "cascadelake"
		}
		return "skylake-avx512"
	case 0x6a, 0x6c:
		return "icelake-server"
	case 0x7d, 0x7e:
		return "icelake-client"
	case 0x8c, 0x8d:
		return "tigerlake"
	case 0xa7:
		return "rocketlake"
	case 0x97, 0x9a:
		return "alderlake"
	case 0xb7, 0xba, 0xbf:
		return "raptorlake"
	case 0xaa, 0xac:
		return "meteorlake"
	case 0xb5, 0xc5, 0xc6:
		return "arrowlake"
	case 0xbd:
		return "lunarlake"
	case 0x8f:
		return "sapphirerapids"
	case 0xcf:
		return "emeraldrapids"
	case 0xad, 0xae:
		return "graniterapids"
	}
	return ""
}

func amdCore(family, model int) string {
	switch {
	case family == 0x17 && (model < 0x30 || model >= 0x50 && model < 0x60):
		return "znver1"
	case family == 0x17:
		return "znver2"
	case family == 0x19 && (model < 0x10 || model >= 0x20 && model < 0x60):
		return "znver3"
	case family == 0x19:
		return "znver4"
	case family == 0x1a:
		return "znver5"
	}
	return ""
}

// x86CoreNamed knows the product numbers that give a generation away.
func x86CoreNamed(name string) string {
	for _, product := range [...]struct{ pattern, core string }{
		{`EPYC 7\d\d1`, "znver1"}, {`EPYC 7\w\d2`, "znver2"}, {`EPYC 7\w\w3`, "znver3"}, {`EPYC [89]\w\d4`, "znver4"}, {`EPYC 9\w\d5`, "znver5"},
		{`E[57]-\d{4}\w? v3`, "haswell"}, {`E[57]-\d{4}\w? v4`, "broadwell"},
		{`(Platinum|Gold|Silver) \d1\d\d`, "skylake-avx512"}, {`(Platinum|Gold|Silver) \d2\d\d`, "cascadelake"},
		{`(Platinum|Gold|Silver) \d3\d\dHL?\b`, "cooperlake"}, {`(Platinum|Gold|Silver) \d3\d\d`, "icelake-server"},
		{`(Platinum|Gold|Silver) \d4\d\d`, "sapphirerapids"}, {`(Platinum|Gold|Silver) \d5\d\d`, "emeraldrapids"},
		{`11th Gen Intel`, "tigerlake"}, {`12th Gen Intel`, "alderlake"}, {`13th Gen Intel`, "raptorlake"},
	} {
		if matched, _ := regexp.MatchString("(?i)"+product.pattern, name); matched {
			return product.core
		}
	}
	return ""
}

// arm64Core reads the register MIDR_EL1.
func arm64Core(id string) string {
	midr, _ := strconv.ParseUint(strings.TrimSpace(id), 0, 64)
	const arm, microsoft, ampere = 0x41, 0x6d, 0xc0
	type core struct{ implementer, part uint64 }
	switch (core{midr >> 24 & 0xff, midr >> 4 & 0xfff}) {
	case core{arm, 0xd0c}:
		return "neoverse-n1"
	case core{arm, 0xd49}, core{microsoft, 0xd49}:
		return "neoverse-n2"
	case core{arm, 0xd8e}:
		return "neoverse-n3"
	case core{arm, 0xd40}:
		return "neoverse-v1"
	case core{arm, 0xd4f}:
		return "neoverse-v2"
	case core{arm, 0xd84}:
		return "neoverse-v3"
	case core{ampere, 0xac3}:
		return "ampere1"
	}
	return ""
}
