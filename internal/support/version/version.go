// Package version says which release this is.
package version

// Number is set for a release with -ldflags "-X toolfit/internal/support/version.Number=...".
var Number = "0.1.0"
