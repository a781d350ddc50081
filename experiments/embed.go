// Package experiments holds the built-in experiments. They are ordinary
// folders, and use nothing that a user's cannot.
package experiments

import "embed"

// Files holds a folder for each.
//
//go:embed all:browser all:git all:github all:install all:starter
var Files embed.FS

// Starter is the one that a new experiment starts as.
const Starter = "starter"

// Names lists those that can be run by name.
var Names = []string{"browser", "git", "github", "install"}

// Reserved lists the names that never stand for a user's folder. Any other
// gives way to one, so that a new built-in experiment breaks nobody's command.
var Reserved = []string{"browser", "github", "install"}
