package packages

// Parts shows the tests what was parsed. They are in a package of their own, since testkit imports this one.
func (l *Launch) Parts() (specs []string, program, python string, flags []string) {
	return l.specs, l.program, l.python, l.flags
}
