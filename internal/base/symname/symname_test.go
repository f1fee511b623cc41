package symname_test

import (
	"debug/elf"
	"slices"
	"strings"
	"testing"

	"github.com/hotlens/hotlens/internal/base/symname"
	"github.com/hotlens/hotlens/internal/testenv"
)

func check(t *testing.T, convert func(string) string, cases map[string]string) {
	t.Helper()
	for input, want := range cases {
		if got := convert(input); got != want {
			t.Errorf("%s gives %s, want %s", input, got, want)
		}
	}
}

// The names are those of c++filt -p and llvm-cxxfilt, with the suffix kept and Rust's hash dropped.
func TestDemangle(t *testing.T) {
	check(t, symname.Demangle, map[string]string{
		"rx":                                     "rx",
		"_Zero":                                  "_Zero",
		"_Run":                                   "_Run",
		"_ZNSt6vectorIiSaIiEE9push_backERKi":     "std::vector<int, std::allocator<int> >::push_back",
		"_Z3fooi.constprop.0":                    "foo.constprop.0",
		"_Z3fooi@plt":                            "foo@plt",
		"_ZN4core3fmt5write17h0123456789abcdefE": "core::fmt::write",
		"_ZN4core3fmt5write17h0123456789abcdefE.llvm.123":                    "core::fmt::write",
		"_ZN34_$LT$T$u20$as$u20$core..Borrow$GT$6borrow17h0123456789abcdefE": "<T as core::Borrow>::borrow",
		"_ZN3std2io5stdio6_print17h0123456789abcdefE":                        "std::io::stdio::_print",
		"_ZN3std6__rust28_$u7b$$u7b$closure$u7d$$u7d$17h0123456789abcdefE":   "std::__rust::{{closure}}",
		"_RNvCs15kBYyAo9fc_7mycrate7example":                                 "mycrate::example",
	})
	check(t, symname.Signature, map[string]string{"_Z3fooiPKc": "foo(int, char const*)"})
}

func TestWithoutClone(t *testing.T) {
	check(t, symname.WithoutClone, map[string]string{
		"runtime.futex.abi0":   "runtime.futex",
		"f.constprop.0.isra.0": "f", "f.part.3.cold": "f", "f.cold": "f", "f.lto_priv.12": "f",
		"main.partition": "main.partition", "pkg.coldStart": "pkg.coldStart", "main.f.func1": "main.f.func1",
	})
}

func TestUnqualified(t *testing.T) {
	check(t, symname.Unqualified, map[string]string{
		"std::vector<a::b>::push_back": "push_back", "ns::max<a::b>": "max", "(anonymous namespace)::f": "f",
		"ns::T::operator<<": "operator<<", "core::ptr::drop_in_place::<a::B>": "drop_in_place", "<T as a::B>::f": "f",
		"internal/sync.(*Mutex).Lock": "Lock", "a.org/b.Sort[go.shape.int]": "Sort", "main.f.func1.2": "f.func1.2", "ns::f<int>.isra.0": "f",
	})
}

func TestShortenDropsTheDeepestArgumentsFirst(t *testing.T) {
	const name = "map<string<char, traits<char> >, vector<int> >::node"
	for limit, want := range map[int]string{99: name, 51: "map<string<char, traits<...> >, vector<int> >::node", 40: "map<string<...>, vector<...> >::node", 5: "map<...>::node"} {
		if got := symname.Shorten(name, limit); got != want {
			t.Errorf("within %d: %s, want %s", limit, got, want)
		}
	}
	check(t, func(name string) string { return symname.Shorten(name, 1) }, map[string]string{
		"A<fn() -> B>::operator<":       "A<...>::operator<",
		"<Vec<T> as Extend<T>>::extend": "<Vec<...> as Extend<...>>::extend",
	})
}

func TestNearest(t *testing.T) {
	known := []string{"parse_line", "parse", "json::Parser::parse", "print", "main", "parse"}
	if got, want := symname.Nearest("prase", known, 5), []string{"json::Parser::parse", "parse"}; !slices.Equal(got, want) {
		t.Errorf("near prase: %v, want %v", got, want)
	}
	if got, want := symname.Nearest("LINE", known, 5), []string{"parse_line"}; !slices.Equal(got, want) {
		t.Errorf("near LINE: %v, want %v", got, want)
	}
}

func TestTypedNames(t *testing.T) {
	const closure = "_ZN4task6handle28_$u7b$$u7b$closure$u7d$$u7d$17h0123456789abcdefE"
	for symbol, c := range map[string]struct{ full, part, short, no []string }{
		"parse": {full: []string{"parse+0x1c", "[.] parse", "parse (inlined)", "parse_[k]", "::parse"}, short: []string{"parse()"}, no: []string{"pars", "parse(int)"}},
		"_ZNSt6vectorIS_IiSaIiEESaIS1_EE9push_backERKi": {
			full:  []string{"std::vector<...>::push_back", "std::vector<std::vector<...>, std::allocator<...>>::push_back"},
			short: []string{"push_back", "vector::push_back", "push_back(int const&)", "std::vector::push_back()"},
			no:    []string{"back", "push_back(long)", "std::list<...>::push_back"},
		},
		"_ZN2ns12_GLOBAL__N_14nameB5cxx11Ev": {full: []string{"ns::(anonymous namespace)::name", "ns::(anonymous namespace)::name[abi:cxx11]()"}, short: []string{"ns::name"}},
		"_ZNSt7__cxx114listIiE4sortEv":       {short: []string{"std::list<int>::sort", "std::list::sort"}},
		"_ZNK1AclEi":                         {full: []string{"A::operator()", "A::operator ()", "A::operator()(int) const"}, short: []string{"operator()"}, no: []string{"A"}},
		"std::map<a::K, V>::operator[]":      {short: []string{"map::operator[]", "operator[]"}, no: []string{"operator", "K"}},
		"ns::T<int>::operator<<":             {short: []string{"T::operator<<"}, no: []string{"operator<"}},

		"_Z4vsuml.avx2":      {full: []string{"vsum.avx2"}, part: []string{"vsum", "vsum(long)", "_Z4vsuml"}, no: []string{"_Z4vsumi"}},
		"_Z4taskv.resume":    {part: []string{"task"}},
		"_Z4taskv@plt":       {full: []string{"task@plt"}, no: []string{"task"}},
		"work._omp_fn.0":     {part: []string{"work"}},
		"sum.arch_x86_64_v3": {part: []string{"sum"}},

		closure: {full: []string{"task::handle::{{closure}}", "task::handle::{{closure}}::h0123456789abcdef"}, part: []string{"task::handle"},
			short: []string{"handle", "crate::handle"}, no: []string{"task", "task::handle::{{closure}}::h0123456789abcde0"}},
		"<md::Parser<T> as core::Iter>::next": {
			short: []string{"next", "Parser::next", "md::Parser::next", "Iter::next", "<Parser<T> as Iter>::next"}, no: []string{"Parser", "<Parser as Seq>::next", "<Lexer as Iter>::next"},
		},
		"_ZN2md5parse17h0123456789abcdefE": {short: []string{"parse::<u32>", "md::parse<u32>"}, no: []string{"html::parse::<u32>"}},
		"core::ptr::drop_in_place::<a::B>": {short: []string{"ptr::drop_in_place"}, no: []string{"B", "a::B"}},

		"go/printer.(*Config).Fprint":           {short: []string{"Fprint", "(*Config).Fprint", "printer.Config.Fprint"}, no: []string{"print", "printer.Fprint"}},
		"slices.Sort[go.shape.[]int,shape.int]": {full: []string{"slices.Sort[...]"}, short: []string{"Sort", "slices.Sort"}, no: []string{"int", "slices"}},
		"gopkg.in/yaml%2ev3.Unmarshal":          {full: []string{"gopkg.in/yaml.v3.Unmarshal"}, short: []string{"yaml.Unmarshal", "yaml.v3.Unmarshal"}},
		"math/rand/v2.Int":                      {short: []string{"rand.Int", "v2.Int"}},
		"main.walk-range1":                      {part: []string{"main.walk"}, short: []string{"walk"}, no: []string{"main"}},
		"main.walk.func1":                       {short: []string{"walk.func1"}, no: []string{"main.walk"}},
	} {
		isGo := strings.Contains(symbol, "/") || strings.HasPrefix(symbol, "main.") || strings.HasPrefix(symbol, "slices.")
		for _, typed := range slices.Concat([]string{symbol}, c.full, c.part, c.short, c.no) {
			got := symname.ParseTyped(typed).Match(symbol, isGo)
			want := symname.Match{Found: !slices.Contains(c.no, typed), IsShort: slices.Contains(c.short, typed), IsPart: slices.Contains(c.part, typed)}
			if got.IsShort {
				got.IsPart = false
			}
			if got != want {
				t.Errorf("%s for %s: %+v, want %+v", typed, symbol, got, want)
			}
		}
	}
}

// The symbols are those of the C++ library, which has every sort of name.
func TestEveryPrintedNameIsAccepted(t *testing.T) {
	library := strings.TrimSpace(testenv.Run(t, ".", "g++", "-print-file-name=libstdc++.so.6"))
	file, err := elf.Open(library)
	if err != nil {
		testenv.Unavailable(t, "there is no libstdc++")
	}
	defer file.Close()
	symbols, _ := file.DynamicSymbols()
	symbols = slices.DeleteFunc(symbols, func(s elf.Symbol) bool { return elf.ST_TYPE(s.Info) != elf.STT_FUNC })
	if len(symbols) < 1000 {
		t.Fatalf("%s has only %d functions", library, len(symbols))
	}
	for i := 0; i < len(symbols); i += 3 {
		symbol := symbols[i].Name
		name := symname.Demangle(symbol)
		for _, printed := range []string{name, name + "+0x10", symname.Signature(symbol), symname.Shorten(name, 0), symname.Shorten(name, 100)} {
			if match := symname.ParseTyped(printed).Match(symbol, false); !match.Found || match.IsShort {
				t.Errorf("%s for %s: %+v", printed, symbol, match)
			}
		}
	}
}

func FuzzNames(f *testing.F) {
	for _, seed := range []string{
		"_ZNSt6vectorIiSaIiEE9push_backERKi.isra.0", "_ZN3std2io5stdio6_print17h0123456789abcdefE", "_RINvNtCs1234_4core3ptr13drop_in_placeNtC3foo3BarEB4_",
		"sync.(*Mutex).Lock", "main.F[go.shape.int].func1", "<T as a::B>::operator<<",
	} {
		f.Add(seed, "sort")
	}
	f.Fuzz(func(t *testing.T, symbol, typed string) {
		name := symname.Demangle(symbol)
		if !symname.IsMangled(symbol) && name != symbol {
			t.Errorf("%q became %q", symbol, name)
		}
		symname.Shorten(symname.Signature(symbol), 20)
		symname.Unqualified(symname.WithoutClone(name))
		symname.ParseTyped(typed).Match(symbol, false)
		if !symname.ParseTyped(symbol).Match(symbol, true).Found {
			t.Errorf("%q does not match itself", symbol)
		}
		symname.Nearest(typed, []string{name}, 1)
	})
}
