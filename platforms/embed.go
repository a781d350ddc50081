// Package platforms holds the platform files that are built into packctl.
package platforms

import "embed"

// Names are the built-in platforms.
var Names = []string{"directus", "gitea", "rabbitmq", "sample"}

// Files has NAME.yaml for each.
//
//go:embed *.yaml
var Files embed.FS
