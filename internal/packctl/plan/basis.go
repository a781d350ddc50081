package plan

import (
	"strconv"
	"strings"

	"toolfit/internal/packctl/target"
	"toolfit/internal/packctl/value"
	"toolfit/internal/support/fingerprint"
)

// A basis is saved in each report as a JSON object, so its keys are a stored format and
// must not change. The words that people read are in package review.

// A Basis has a fingerprint of each thing that a plan rests on.
type Basis map[Part]string

// A Part is one thing that a plan rests on.
type Part struct {
	Kind   PartKind
	Object string // KIND/ID or KIND/KEY, for the kinds that are about one object
}

// A PartKind says what a part is.
type PartKind int

// The kinds of part. The first three are about one object.
const (
	ObjectPart    PartKind = iota // an object on the target: its values, owner and stamp
	DataPart                      // whether an object on the target holds data
	ChoicePart                    // the answer to the question about an object
	PackPart                      // the pack's name, version, requirements and objects
	VariablesPart                 // the variables' values, salted with the pack's name and the target's identity
	PlatformPart                  // the platform file
	TargetPart                    // the target's identity
	CommandPart                   // whether it is an uninstall or a rollback
	BlocksPart                    // what keeps the plan from being carried out
	InstalledPart                 // the version that the target has
)

// storedKeys has the key of each kind of part, which Part.Object follows. They
// look like English, but are identifiers: with a new wording, stored reports would not compare.
var storedKeys = [...]string{
	ObjectPart:    "",
	DataPart:      "the data in ",
	ChoicePart:    "the choice for ",
	PackPart:      "the pack",
	VariablesPart: "the variables",
	PlatformPart:  "the platform file",
	TargetPart:    "the target file",
	CommandPart:   "the command",
	BlocksPart:    "what stands in the way",
	InstalledPart: "the installed version",
}

// Key returns the key under which the part is stored.
func (p Part) Key() string { return storedKeys[p.Kind] + p.Object }

// MarshalText returns the part's key.
func (p Part) MarshalText() ([]byte, error) { return []byte(p.Key()), nil }

// UnmarshalText reads a key. No object's name is taken for another kind's key,
// since it starts with a kind of object, which has no space in it.
func (p *Part) UnmarshalText(text []byte) error {
	*p = Part{Kind: ObjectPart, Object: string(text)}
	for kind, key := range storedKeys {
		object, found := strings.CutPrefix(string(text), key)
		if found && PartKind(kind) != ObjectPart {
			*p = Part{Kind: PartKind(kind), Object: object}
		}
	}
	return nil
}

// restOn records that the plan rests on an object being as it is.
func (p *planner) restOn(o *target.Object) {
	part := Part{Kind: ObjectPart, Object: o.Name().String()}
	normal := o.Normal
	if o.Kind.Rows != nil { // a row's values are the customer's, and no plan writes over them
		normal = nil
	}
	if o.Kind.Single {
		normal = p.fieldsInUse(o)
	}
	p.Basis[part] = fingerprint.Of([]any{value.Canonical(normal), p.owner[o], o.Stamp})
}

// fieldsInUse returns those of a single object's fields that differ from the pack's, or that refer to other objects.
func (p *planner) fieldsInUse(o *target.Object) value.Object {
	var paths value.Paths
	for _, link := range o.Kind.Links(o.Body) {
		paths = append(paths, link.Path)
	}
	if s := p.holders[o]; s != nil {
		for _, change := range s.Changes {
			paths = append(paths, change.Path)
		}
	}

	used := value.Object{}
	for _, path := range paths {
		used[path.String()] = path.Get(o.Normal)
	}
	return used
}

// restOnData records that the plan rests on whether an object holds data.
func (p *planner) restOnData(o *target.Object, holds bool) {
	p.Basis[Part{Kind: DataPart, Object: o.Name().String()}] = strconv.FormatBool(holds)
}

// completeBasis adds the plan's inputs, and the objects and choices of its steps.
func (p *planner) completeBasis() {
	contents := []any{p.Pack.Name, p.Pack.Version, p.Pack.Requires}
	if len(p.Pack.Needs) > 0 {
		contents = append(contents, p.Pack.Needs)
	}
	for _, o := range p.Pack.Objects {
		contents = append(contents, o.Kind.Name, fingerprint.Of(o.Body))
	}

	p.Basis[Part{Kind: PackPart}] = fingerprint.Of(contents)
	p.Basis[Part{Kind: VariablesPart}] = fingerprint.Of([]any{p.Pack.Name, p.Identity, p.Pack.Values})
	p.Basis[Part{Kind: PlatformPart}] = p.Pack.Platform.Fingerprint
	p.Basis[Part{Kind: TargetPart}] = fingerprint.Of(p.Identity)
	p.Basis[Part{Kind: CommandPart}] = strconv.FormatBool(p.Uninstall)
	if p.Back != nil {
		p.Basis[Part{Kind: CommandPart}] = "rollback"
	}
	if installed := p.Installed(); installed != "" {
		p.Basis[Part{Kind: InstalledPart}] = installed
	}
	p.Basis[Part{Kind: BlocksPart}] = fingerprintBlocks(p.Blocks)

	for _, s := range p.Steps {
		if s.Have != nil {
			p.restOn(s.Have)
		}

		choices := s.fieldChoices
		if s.Question != nil && s.Question.Choice != Undecided {
			choices = append([]string{string(s.Question.Choice)}, choices...)
		}
		if len(choices) > 0 {
			p.Basis[Part{Kind: ChoicePart, Object: s.Name().String()}] = strings.Join(choices, " ")
		}
	}
}

// fingerprintBlocks leaves out the blocks' wording. For no blocks, it is the fingerprint of null.
func fingerprintBlocks(blocks []Block) string {
	var facts []any
	for _, b := range blocks {
		facts = append(facts, b.Kind, b.Subjects)
	}
	return fingerprint.Of(facts)
}

// hash covers the actions too, though they follow from the basis, so that a
// release of packctl that would plan otherwise refuses the plan.
func hash(basis Basis, steps []*Step) string {
	var actions []any
	for _, s := range steps {
		actions = append(actions, s.Name().String(), s.Action)
		if len(s.Held) > 0 || s.Restamp {
			actions = append(actions, s.Held, s.Restamp)
		}
	}
	return fingerprint.Of([]any{basis, actions})
}
