// Package usererror marks an error as bad usage or bad input, on which the
// commands exit 2. Such an error names its file and line and, where it can, the fix.
package usererror

import (
	"errors"
	"fmt"
	"io/fs"
)

// An Error is bad usage or bad input. File and Line are zero where unknown.
type Error struct {
	File    string
	Line    int
	Message string
}

func (e *Error) Error() string {
	switch {
	case e.File == "":
		return e.Message
	case e.Line == 0:
		return e.File + ": " + e.Message
	}
	return fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Message)
}

// Errorf returns an Error that belongs to no file.
func Errorf(format string, args ...any) error { return At("", 0, format, args...) }

// At returns an Error at a line of a file.
func At(file string, line int, format string, args ...any) error {
	return &Error{File: file, Line: line, Message: fmt.Sprintf(format, args...)}
}

// Unreadable turns the failure to read a user's file into an Error.
func Unreadable(path string, err error) error {
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		err = inner.Err
	}
	return At(path, 0, "%v", err)
}

// Is reports whether err is, or wraps, an Error.
func Is(err error) bool {
	_, ok := errors.AsType[*Error](err)
	return ok
}
