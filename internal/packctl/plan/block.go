package plan

import "fmt"

// A Block is a reason why a plan cannot be carried out.
type Block struct {
	Kind     BlockKind
	Subjects []string // the objects, fields and counts that it is about
	Text     string   // the sentence for people, which does not enter the plan's hash
}

// A BlockKind says what is in the way. Its value enters the hash of a blocked plan.
type BlockKind string

// The kinds of block.
const (
	CannotAdopt      BlockKind = "cannot-adopt"      // adopting would change a fixed field, or destroy data
	AdoptedTwice     BlockKind = "adopted-twice"     // two of the pack's objects would adopt the same one
	MissingReference BlockKind = "missing-reference" // neither the pack nor the target has what an object refers to
	UniqueValueKept  BlockKind = "unique-value-kept" // an object keeps a unique value that another needs
	NoRoute          BlockKind = "no-route"          // the transport lacks a request that the plan needs
	DeletesDisabled  BlockKind = "deletes-disabled"  // the MCP server has deletes switched off
	OverLimit        BlockKind = "over-limit"        // the target takes no more objects of a kind
	MissingPack      BlockKind = "missing-pack"      // the target lacks a pack that this one needs
	PacksRestOnIt    BlockKind = "packs-rest-on-it"  // other packs need the one that is to go
	RehearsalFailed  BlockKind = "rehearsal-failed"  // found by package apply, once the hash is made
)

// block adds a block whose sentence has one verb for each subject.
func (p *planner) block(kind BlockKind, format string, subjects ...any) {
	b := Block{Kind: kind, Text: fmt.Sprintf(format, subjects...)}
	for _, subject := range subjects {
		b.Subjects = append(b.Subjects, fmt.Sprint(subject))
	}
	p.Blocks = append(p.Blocks, b)
}
