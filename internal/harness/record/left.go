package record

// Left is what a trial that was not clean has changed in its work folder.
type Left struct {
	Format int         `json:"format"`
	Files  []LeftEntry `json:"files"`
	// Partial is set if there were too many files to list.
	Partial bool `json:"partial,omitempty"`
}

// A LeftEntry is one file.
type LeftEntry struct {
	Path   string `json:"path"`
	Change Change `json:"change"`
	Size   int64  `json:"size"`
	Text   string `json:"text,omitempty"`
	// NotKept says why Text is not all of it.
	NotKept string `json:"not_kept,omitempty"`
}

// A Change is what became of a file.
type Change string

// The kinds.
const (
	Added   Change = "added"
	Changed Change = "changed"
	Deleted Change = "deleted"
)
