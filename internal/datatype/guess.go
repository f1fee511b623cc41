package datatype

func (a *analysis) guess() bool { return false }
