package symname_test

import (
	"slices"
	"testing"

	"github.com/hotlens/hotlens/internal/base/symname"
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
	check(t, func(name string) string { return symname.Shorten(name, 1) }, map[string]string{"A<fn() -> B>::operator<": "A<...>::operator<"})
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

func TestCanMean(t *testing.T) {
	for name, c := range map[string]struct{ yes, no []string }{
		"std::sort<it<double*> >":               {[]string{"sort", "std::sort", "sort<it<double*> >"}, []string{"ort", "it", "td::sort"}},
		"std::map<a::K, V>::operator[]":         {[]string{"map::operator[]", "operator[]"}, []string{"operator", "K"}},
		"ns::T<int>::operator<<":                {[]string{"T::operator<<"}, []string{"operator<"}},
		"<md::Parser<T> as core::Iter>::next":   {[]string{"next", "Parser::next", "md::Parser::next"}, []string{"Iter::next", "Parser"}},
		"core::ptr::drop_in_place::<a::B>":      {[]string{"ptr::drop_in_place"}, []string{"B", "a::B"}},
		"go/printer.(*Config).Fprint":           {[]string{"Fprint", "(*Config).Fprint", "Config.Fprint", "printer.Config.Fprint"}, []string{"print", "printer.Fprint"}},
		"slices.Sort[go.shape.[]int,shape.int]": {[]string{"Sort", "slices.Sort"}, []string{"int"}},
	} {
		for _, typed := range slices.Concat(c.yes, c.no) {
			if got := symname.CanMean(typed, name); got != slices.Contains(c.yes, typed) {
				t.Errorf("%s can mean %s: %v", typed, name, got)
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
		symname.CanMean(typed, name)
		symname.Nearest(typed, []string{name}, 1)
	})
}
