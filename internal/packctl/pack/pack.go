// Package pack reads a pack and checks all that can be checked without a target.
package pack

import (
	"toolfit/internal/packctl/platform"
	"toolfit/internal/packctl/value"
	"toolfit/internal/support/lazyregexp"
	"toolfit/internal/support/usererror"
)

// Format is the version of packs. Format 2 adds objects in YAML, and values in files of their own.
const Format = 2

// ManifestFile is the file that makes a folder a pack.
const ManifestFile = "pack.yaml"

// MaxObjects is the most that a pack may hold.
const MaxObjects = 200_000

// A Manifest is pack.yaml.
type Manifest struct {
	Format      int               `json:"format,omitempty"`
	Name        string            `json:"name"`
	Version     string            `json:"version"`
	Platform    string            `json:"platform"`
	Description string            `json:"description,omitempty"`
	Vars        map[string]Var    `json:"vars,omitempty"`
	Requires    []string          `json:"requires,omitempty"` // KIND/ID of what the target must have already
	Needs       map[string]string `json:"needs,omitempty"`    // the packs that the target must have, with ranges of versions
}

// A Pack is a folder of objects, loaded.
type Pack struct {
	Manifest
	Platform *platform.Platform
	Objects  []*Object         // by kind, and then as the files have them
	Files    []string          // that the objects and their values came from
	Outside  []platform.Name   // what the objects refer to and only the target has
	Values   map[string]string // of the variables
	Unset    []string          // the variables without a value
	Secrets  []string          // the texts that no output may show

	byID map[platform.Name]*Object
}

// An Object is one of a pack's, with its variables filled in.
type Object struct {
	Kind   *platform.Kind
	Key    string // its id, or its match if it has none
	Body   value.Object
	Links  []platform.Link
	Secret value.Paths // the places in Body that hold secrets
	Upload *Content    // for a kind with an upload
	File   string
	Line   int
}

// Name returns the object's kind and key.
func (o *Object) Name() platform.Name { return platform.Name{Kind: o.Kind, ID: o.Key} }

// Errorf returns a mistake at the object's place.
func (o *Object) Errorf(format string, args ...any) error {
	return usererror.At(o.File, o.Line, format, args...)
}

// Find returns the object with a key, or nil.
func (p *Pack) Find(name platform.Name) *Object { return p.byID[name] }

// Of returns a pack that is like another but for its manifest and objects, which come from no folder.
func Of(like *Pack, manifest Manifest, objects []*Object) *Pack {
	p := &Pack{Manifest: manifest, Platform: like.Platform, Objects: objects, byID: map[platform.Name]*Object{}}
	p.Values = map[string]string{}
	for _, name := range like.Platform.Vars {
		p.Values[name] = like.Values[name]
	}
	for _, o := range objects {
		p.byID[o.Name()] = o
	}
	return p
}

// Options are what a pack is loaded with.
type Options struct {
	Vars       map[string]string // each must be one of the pack's
	TargetVars map[string]string // may be meant for other packs too
}

// ValidName is the form of a pack's name, which stands in stamps.
var ValidName = lazyregexp.New(`^[a-z0-9][a-z0-9-]{0,47}$`)
