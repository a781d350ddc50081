// Package sample is the world of the install experiment: packctl's tenancy in memory.
package sample

import (
	"net/http"

	"toolfit/internal/harness/world"
	"toolfit/internal/harness/world/site"
	"toolfit/internal/packctl"
)

// Start serves an empty tenancy. Only the controller can reach its routes under /control.
func Start(seed uint64) (*world.World, error) {
	tenancy := packctl.NewSample(seed)
	w, err := site.Start(tenancy)

	w.Header = http.Header{packctl.ControlHeader: {tenancy.ControlKey}, "Authorization": {"Bearer " + tenancy.Token}}
	w.Vars["token"] = tenancy.Token
	w.Secrets = []string{tenancy.Token}
	w.Private = []string{tenancy.ControlKey}
	return w, err
}
