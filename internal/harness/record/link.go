package record

import (
	"errors"
	"io/fs"
	"path/filepath"

	"toolfit/internal/support/plainjson"
)

// LinkFile is in the folder of a run that has been started on a cluster.
const LinkFile = "cluster.json"

// A Link ties a run's folder to a cluster. It holds no address, since that may hold a credential.
type Link struct {
	Format int `json:"format"`
	// Run is the name of the workflow, and of the run in the store.
	Run string `json:"run"`
	// Start is the latest of the run's starts that the folder knows of.
	Start int `json:"start"`
	// Concluded is set once the folder has all of that start.
	Concluded bool `json:"concluded"`
}

// ReadLink returns nil for a folder that has none.
func ReadLink(run string) (*Link, error) {
	link := new(Link)
	err := new(Reader).readVersioned(run, LinkFile, link, &link.Format)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return link, err
}

// Write stores the link in a run's folder.
func (l Link) Write(run string) error {
	l.Format = Format
	return Write(filepath.Join(run, LinkFile), plainjson.Indented(l))
}
