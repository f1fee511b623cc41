package explain

import "testing"

// The symbols are as g++, clang++, rustc, Go and glibc spell them.
func TestSpellingsOfALibraryFunctionAreOne(t *testing.T) {
	for linked, want := range map[string]string{
		"__GI___libc_malloc":           "malloc",
		"memcpy@plt":                   "memcpy",
		"_Znwm":                        "operator_new",
		"runtime.memmove.abi0":         "runtime.memmove",
		"_int_free.part.0":             "int_free",
		"_ZNSt3__15mutex4lockEv":       "std::mutex::lock",
		"sync.(*Mutex).Lock":           "sync.(*Mutex).Lock",
		"_ZNSolsEi":                    "std::ostream::operator<<",
		"<a::B<T> as d::E<U>>::c":      "a::B::c",
		"core::ptr::drop::<fn() -> T>": "core::ptr::drop",
		"_ZNSt6vectorIiSaIiEE17_M_realloc_insertIJRKiEEEvN9__gnu_cxx17__normal_iteratorIPiS1_EEDpOT_": "std::vector::_M_realloc_insert",
		"_ZNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEE9_M_mutateEmmPKcm":                      "std::basic_string::_M_mutate",
	} {
		if got := plainName(linked); got != want {
			t.Errorf("%s is %q, want %q", linked, got, want)
		}
	}
}

func TestNoFunctionIsOfTwoKinds(t *testing.T) {
	kinds := allKinds()
	for i, one := range kinds {
		for _, other := range kinds[i+1:] {
			for _, name := range other.library {
				if one.library.has(name) {
					t.Errorf("%s is both %s and %s", name, one.name, other.name)
				}
			}
		}
	}
}
