package symname

import "testing"

func TestWithoutArguments(t *testing.T) {
	for name, want := range map[string]string{
		"main": "main",
		"std::map<long, std::pair<int, int> >::operator[]":        "std::map<...>::operator[]",
		"std::operator<< <std::char_traits<char> >":               "std::operator<< <...>",
		"Shop<int>::operator->":                                   "Shop<...>::operator->",
		"Shop<int>::operator<":                                    "Shop<...>::operator<",
		"<alloc::vec::Vec<T, A> as core::ops::drop::Drop>::drop":  "<alloc::vec::Vec<...> as core::ops::drop::Drop>::drop",
		"<&mut <I as Into<u8>>::Item as Fn<(fn() -> u8,)>>::call": "<&mut <I as Into<...>>::Item as Fn<...>>::call",
		"core::slice::<impl [T]>::sort::<u32>":                    "core::slice::<impl [T]>::sort::<...>",
		"slices.SortFunc[go.shape.[]int,go.shape.int].func1":      "slices.SortFunc[...].func1",
		"main.(*List[go.shape.struct { a [4]int }]).Push":         "main.(*List[...]).Push",
	} {
		if got := WithoutArguments(name); got != want {
			t.Errorf("%s becomes %s, not %s", name, got, want)
		}
	}
}
